// Generic methods, in every place where a method can stand.
package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"example/box"
)

type Outer struct {
	name string
	*box.Counter
	box.Box[int]
}

type Number int

func (n Number) As[T ~int8 | ~float64]() T { return T(n) }

func (n Number) Send[T any](c chan<- string, t T) { c <- fmt.Sprint(n, " sends ", t) }

func (n Number) Say[T any](t T) { fmt.Println(n, "says", t) }

func (Number) Recover[T any]() { fmt.Println("recovered", recover().(T)) }

type Large struct{ words [40]int }

func (l Large) At[I ~uint8](i I) (Large, int) { return l, l.words[i] }

type Plain struct{}

func (Plain) M() string { return "Plain.M" }

// Its method hides the promoted one from the compiler, but not from the running program.
type Hiding struct{ Plain }

func (Hiding) M[T any]() string { return "Hiding.M" }

var (
	expression = Number.As[float64]
	value      = Number(300).As[int8]
	table      = []func(Number, string){inferred, Number.Say[string]}
	early      = Number(0).late[int]()
	later      = len(strconv.Itoa(12345))
)

var inferred func(Number, string) = Number.Say

func (Number) late[T ~int]() T { return T(later) }

func apply[A, B any](f func(A) B, a A) B { return f(a) }

func (Number) id[T any](t T) T { return t }

func within[T any](b box.Box[T]) {
	f := b.Map[string]
	g := box.Box[T].Map[[]T]
	fmt.Println(f(func(t T) string { return fmt.Sprint(t, "!") }), g(b, func(t T) []T { return []T{t, t} }))
}

func try(f func()) {
	defer func() { fmt.Println("left", recover()) }()
	f()
}

func next(n *Number) Number {
	*n++
	return *n
}

func main() {
	b := box.Box[int]{7}
	fmt.Println(b.Map(strconv.Itoa).Map(func(s string) []byte { return []byte(s) }))
	fmt.Println(b.Swap("s", 2), "/", b.Swap(1.5, 3))
	b.Load(new(8))
	for i, v := range b.Repeat(uint8(2)) {
		fmt.Printf("%T %v %v\n", i, i, v)
	}
	within(b)
	within(box.Box[string]{"x"})

	o := Outer{Counter: new(box.Counter), Box: b}
	o.Load(new(9))
	fmt.Println(o.Add([]int{1}), o.Add[[]bool](nil), Outer.Add(o, []string{"", ""}), box.Bound(o.Counter)("a"))
	fmt.Println((*Outer).Map(&o, strconv.Itoa), struct{ *Outer }{&o}.Map[string](strconv.Itoa))
	fmt.Printf("%T %v %v\n", o.Local[int](), o.Local[int]() == o.Local[int](), o.Local[int]() == o.Local[uint]())

	fmt.Println(expression(2), value(), early, apply(Number(0).id, "inferred"))
	table[0](1, "a")
	table[1](2, "b")

	n := Number(1)
	bound, load := n.Say[int], b.Load[*int]
	n = 2
	bound(0)
	load(new(10))
	fmt.Println(b)
	next(&n).Say(next(&n))
	func(f func(int), _ Number) { f(0) }(n.Say[int], next(&n))
	var large Large
	large.words[39] = 1
	at := large.At[uint8]
	large.words[39] = 2
	_, word := at(39)
	fmt.Println(word)

	c := make(chan string)
	go n.Send(c, 'x')
	fmt.Println(<-c)
	go Number.Send[bool](3, c, true)
	fmt.Println(<-c)
	func() {
		for i := range Number(2) {
			defer i.Say("deferred")
		}
	}()
	try(func() { defer n.Recover[int](); panic(1) })
	try(func() { f := n.Recover[int]; defer f(); panic(2) })
	try(func() { defer (*Number).Recover[int](&n); panic(3) })
	try(func() { var p *Number; _ = p.Say[int] })
	try(func() { (*Number).Say(nil, 1) })
	try(func() { f := Outer{}.Add[[]int]; fmt.Println("bound to nil"); f(nil) })

	for _, x := range []any{n, &o, Hiding{}, &struct{ Hiding }{}} {
		m, ok := x.(interface{ M() string })
		fmt.Println(reflect.TypeOf(x).NumMethod(), ok, ok && m.M() == "Plain.M")
	}
	_, ok := any(Hiding{}).(interface{ M() string })
	fmt.Println(ok, Hiding{}.M[int](), reflect.ValueOf(Hiding{}).MethodByName("M").Call(nil)[0])

	fmt.Println(rand.New(rand.NewPCG(1, 2)).N(time.Hour))
}
