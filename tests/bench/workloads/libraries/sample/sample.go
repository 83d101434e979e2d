// Package sample makes the same inputs for every run.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var random = rand.New(rand.NewPCG(1, 2))

var syllables = strings.Fields("ba ren to mi sul ka dor e li vash un pre ti on gra mel so ri tan u")

func Below(limit int) int { return random.IntN(limit) }

func Word() string {
	var word strings.Builder
	for range 1 + Below(4) {
		word.WriteString(syllables[Below(len(syllables))])
	}
	return word.String()
}

func Words(count int) []string {
	words := make([]string, count)
	for i := range words {
		words[i] = Word()
	}
	return words
}

func Sentence() string { return strings.Join(Words(4+Below(10)), " ") }

type Line struct {
	Product string  `json:"product"`
	Count   int     `json:"count"`
	Price   float64 `json:"price"`
}

type Order struct {
	ID       int               `json:"id"`
	Customer string            `json:"customer"`
	Note     string            `json:"note"`
	Paid     bool              `json:"paid"`
	Labels   map[string]string `json:"labels"`
	Lines    []Line            `json:"lines"`
}

func Orders(count int) []Order {
	orders := make([]Order, count)
	for i := range orders {
		lines := make([]Line, 1+Below(6))
		for j := range lines {
			lines[j] = Line{Word(), 1 + Below(9), float64(Below(10000)) / 100}
		}
		labels := map[string]string{"region": Word(), "channel": fmt.Sprint("c", Below(5))}
		orders[i] = Order{i, Word(), Sentence(), Below(3) != 0, labels, lines}
	}
	return orders
}

func Check(err error) {
	if err != nil {
		panic(err)
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}
