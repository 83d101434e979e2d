// Calls through an interface that two types implement, and through one that only a profile can narrow.
package main

import "runtime"

type corner interface {
	split(n int) (int, string)
	where()
}

type even struct{ step int }
type odd[T any] struct{ _ T }

func (e *even) split(n int) (int, string) { return n / e.step, "even" }
func (odd[T]) split(n int) (int, string)  { return n + 1, "odd" }
func (*even) where()                      { printCallers() }
func (odd[T]) where()                     { printCallers() }

func printCallers() {
	for skip := 1; skip <= 2; skip++ {
		_, _, line, _ := runtime.Caller(skip)
		println("line", line)
	}
}

//go:noinline
func visit(c corner) {
	defer func() {
		if failure := recover(); failure != nil {
			println(failure.(error).Error())
		}
	}()
	println(c.split(10))
	c.where()
}

type mixer interface{ mix(uint32) uint32 }

type (
	busy   struct{}
	first  struct{}
	second struct{}
	third  struct{}
)

func (busy) mix(x uint32) uint32 {
	for range 100 {
		x = x*31 + x>>7 + 1
	}
	return x
}

func (first) mix(x uint32) uint32  { return x + 1 }
func (second) mix(x uint32) uint32 { return x + 2 }
func (third) mix(x uint32) uint32  { return x + 3 }

//go:noinline
func repeat(m mixer, times int) (x uint32) {
	for range times {
		x = m.mix(x)
	}
	return x
}

func main() {
	for _, c := range []corner{&even{2}, odd[int]{}, &even{0}, (*even)(nil), nil} {
		visit(c)
	}
	for _, m := range []mixer{busy{}, first{}, second{}, third{}} {
		println(repeat(m, 3))
	}
}
