// Requests through a router and its middleware, without a network.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"pinned/sample"
)

func main() {
	orders, router := sample.Orders(1000), chi.NewRouter()
	router.Use(middleware.RequestID, middleware.Recoverer, middleware.NoCache)
	router.Route("/shops/{shop}/orders", func(router chi.Router) {
		router.Get("/{id:[0-9]+}", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Shop", chi.URLParam(r, "shop")+r.URL.Query().Get("view"))
			sample.Check(json.NewEncoder(w).Encode(orders[sample.Must(strconv.Atoi(chi.URLParam(r, "id")))]))
		})
	})
	sent, reader := 0, bufio.NewReader(nil)
	for range 120000 {
		target := fmt.Sprintf("/shops/%s/orders/%d?view=%s", sample.Word(), sample.Below(len(orders)), sample.Word())
		reader.Reset(strings.NewReader("GET " + target + " HTTP/1.1\r\nHost: shop\r\nAccept: */*\r\nCookie: a=b\r\n\r\n"))
		response := httptest.NewRecorder()
		router.ServeHTTP(response, sample.Must(http.ReadRequest(reader)))
		sent += response.Body.Len() + len(response.Header().Get("X-Shop"))
	}
	fmt.Println(sent)
}
