// Command tour serves JSON on loopback and calls itself from several goroutines.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
)

type Word struct {
	Text   string `json:"text"`
	Length int    `json:"length"`
}

func (w Word) Shout() string { return strings.ToUpper(w.Text) }

// concurrently applies f to each item in a goroutine of its own.
func concurrently[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { results[i] = f(item) })
	}
	group.Wait()
	return results
}

func main() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /words/{text}", func(w http.ResponseWriter, r *http.Request) {
		text := r.PathValue("text")
		if err := json.NewEncoder(w).Encode(Word{text, len(text)}); err != nil {
			log.Print(err)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	words := concurrently([]string{"gantry", "compiles", "go"}, func(text string) (word Word) {
		response, err := http.Get(server.URL + "/words/" + text)
		if err != nil {
			log.Fatal(err)
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(&word); err != nil {
			log.Fatal(err)
		}
		return word
	})
	slices.SortFunc(words, func(a, b Word) int { return cmp.Compare(a.Length, b.Length) })
	for _, word := range words {
		fmt.Printf("%+v %v\n", word, reflect.ValueOf(word).MethodByName("Shout").Call(nil)[0])
	}
}
