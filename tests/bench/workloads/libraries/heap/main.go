// A large index that stays in memory while its entries are replaced.
package main

import (
	"fmt"
	"strings"

	"github.com/google/btree"

	"pinned/sample"
)

type entry struct {
	id    int
	title string
	tags  []string
}

func main() {
	const size = 400000
	index := btree.NewG(16, func(a, b *entry) bool { return a.id < b.id })
	length := 0
	for round := range 2 * size {
		index.ReplaceOrInsert(&entry{sample.Below(size), sample.Word(), sample.Words(2)})
		if round%8 == 0 {
			first := sample.Below(size)
			index.AscendRange(&entry{id: first}, &entry{id: first + 10}, func(found *entry) bool {
				length += len(strings.ToUpper(found.title + strings.Join(found.tags, ",")))
				return true
			})
		}
	}
	fmt.Println(index.Len(), length)
}
