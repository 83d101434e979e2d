// A cache, and counts by keys of several kinds.
package main

import (
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"pinned/sample"
)

type pair struct{ first, second string }

type cell struct{ x, y, z int }

func main() {
	words, cache := sample.Words(200000), sample.Must(lru.New[string, int](4096))
	hits, distinct := 0, 0
	for range 8 {
		counts, pairs, cells, seen := map[string]int{}, map[pair]int{}, map[cell]float64{}, map[int]bool{}
		for i, word := range words[1:] {
			if _, ok := cache.Get(word); ok {
				hits++
			} else {
				cache.Add(word, i)
			}
			counts[word]++
			pairs[pair{words[i][:1], word}]++
			cells[cell{i % 31, i % 37, len(word)}] += 0.5
			seen[i*i%50021] = true
		}
		for word, count := range counts {
			if count == 1 {
				delete(counts, word)
			}
		}
		distinct += len(counts) + len(pairs) + len(cells) + len(seen)
	}
	fmt.Println(hits, distinct)
}
