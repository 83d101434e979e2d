// Command service sends one request through a JSON handler, without opening a socket.
package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"example.com/service/store"
)

func main() {
	notes := store.New()
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /notes/{key}", func(w http.ResponseWriter, r *http.Request) {
		var note store.Note
		if err := json.NewDecoder(r.Body).Decode(&note); err != nil || len(note.Text) > store.LongestText {
			http.Error(w, "bad note", http.StatusBadRequest)
			return
		}
		notes.Put(r.PathValue("key"), note)
		json.NewEncoder(w).Encode(notes.Keys())
	})
	if len(os.Args) > 1 {
		fmt.Println(http.ListenAndServe(os.Args[1], mux))
		return
	}
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest("PUT", "/notes/a", strings.NewReader(`{"Text":"first"}`)))
	fmt.Print(response.Body)
}
