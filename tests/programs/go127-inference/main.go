// Go 1.27 infers a generic function in more places, and has the letters of Unicode 17.
package main

import (
	"fmt"
	"reflect"
)

func show[T any](t T) string { return fmt.Sprintf("%T", t) }

func pair[A, B any](A, B) string { return show(*new(A)) + " " + show(*new(B)) }

type Show func(int8) string

func (s Show) String() string { return s(0) }

type Pair func(uint, error) string

var table = map[string]Pair{"whole": pair, "partial": Pair(pair[uint])}

func core[F ~func(T) string, T any]() F {
	var f F = show
	c := make(chan F, 1)
	c <- show
	fmt.Println(f(*new(T)), (<-c)(*new(T)), F(show)(*new(T)))
	return show
}

type Ɤ struct{ Ɤ, ꟍ int }

func main() {
	fmt.Println(Show(show), []Show{show}, [...]Show{1: show, 0: show}, struct{ S Show }{show})
	fmt.Println(table["whole"](0, nil), table["partial"](0, nil), core[Show]())
	c := make(chan func([]int) string, 1)
	select {
	case c <- show:
		fmt.Println((<-c)(nil))
	}
	for field := range reflect.TypeFor[Ɤ]().Fields() {
		fmt.Println(field.Name, field.IsExported())
	}
}
