// Promoted fields as the keys of struct literals.
package main

import (
	"fmt"
	"image"
)

type Inner struct {
	a, b int
	s    string
}

type Middle struct {
	m any
	Inner
}

type Flat struct {
	x int8
	Middle
}

type Large struct {
	rest [3]int
	Flat
	image.Config
	b bool
}

type Row struct {
	c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12 int16
	next                                                  *Table
	f                                                     func() int
}

type Table struct {
	first byte
	Row
}

type Cell[T any] struct{ value T }

type Labelled[T any] struct {
	label string
	Cell[T]
}

var (
	static   = Large{s: "static", Height: 2, a: 1, m: 1.5, b: true}
	pointer  = &Table{c12: 12, next: &Table{c0: 1}, f: func() int { return 3 }}
	computed = []Flat{{b: step(1), x: 2, a: step(3)}, {Inner: Inner{a: 4}}}
	keyed    = map[Flat]*Large{{a: 1}: {Width: 5}}
)

func step(n int) int {
	fmt.Print(n, " ")
	return n
}

func label[T any](t T) Labelled[T] { return Labelled[T]{value: t} }

func core[P Flat](n int) (P, []*P) { return P{b: n}, []*P{{s: "elided"}} }

//go:noinline
func overwrite(l *Large) { *l = Large{a: l.Width, Width: l.a} }

func main() {
	fmt.Println(static, pointer.c12, pointer.next.c0, pointer.f(), computed, *keyed[Flat{a: 1}])
	fmt.Println(Flat{b: step(1), x: int8(step(2)), a: step(3), m: step(4)})
	fmt.Println(Large{Height: step(1), a: step(2), Width: step(3), rest: [3]int{step(4)}})
	fmt.Println(&Large{Middle: Middle{s: "nested"}, x: 1})
	for i := range 2 {
		t := Table{c0: 1, c1: 2, c2: 3, c3: 4, c4: 5, c5: 6, c6: 7, c7: 8, c8: 9, c9: 10, c10: 11, c11: 12, c12: int16(step(i))}
		t.c0++
		fmt.Println(t)
	}
	l := Large{a: 1, Width: 2, s: "lost"}
	overwrite(&l)
	fmt.Println(l, label("text"), label([9]int{8: 1}), Flat{a: 1} == Flat{Inner: Inner{a: 1}})
	one, many := core[Flat](6)
	fmt.Println(one, *many[0])
}
