// A generic method as a value is a function literal of its own. Here it stands where code is moved, repeated or dropped.
package main

import (
	"fmt"
	"unsafe"

	"example/lib"
)

type N int

type Alias = *N

func (n N) Is[T ~int](t T) bool { return int(n) == int(t) }

func (n Alias) Next[T ~int]() T {
	*n++
	return T(*n)
}

func (n N) Upto[T ~int](yield func(T) bool) {
	for i := range n {
		if !yield(T(i)) {
			return
		}
	}
}

func (n N) Count[T any](all ...T) int { return int(n) + len(all) }

func (N) init[T any]() string { return fmt.Sprintf("%T", *new(T)) }

func (N) _[T any]() {}

func (n N) Even[T any]() bool { return n == 0 || (n - 1).Odd[T]() }

func (n N) Odd[T any]() bool { return n != 0 && (n - 1).Even[T]() }

type Test = func(N, int) bool

func formula() Test { return N.Is[int] }

func bound(n N) func(int) bool { return n.Is[int] }

func two() (string, string) { return "a", "b" }

var (
	_               = N.Is[int]
	_               = N(1).Is[int]
	folded          = formula()
	foldedBound     = bound(4)
	copied          = static
	static          = N.Is[int]
	boxed       any = N.Is[N]
	byName          = map[string]Test{"is": N.Is[int]}
	counter     N
	next        = counter.Next[int]
)

func generic[T ~int](n N) (found int) {
	for t := range n.Upto[T] {
		defer func(f func(T) bool) {
			if f(t) {
				found++
			}
		}(N(1).Is)
	}
	return
}

func main() {
	fmt.Println(folded(1, 1), foldedBound(4), copied(1, 2), boxed.(func(N, N) bool)(2, 2), byName["is"](3, 3), next(), counter)
	var n N
	for i := 0; (n.Is[int])(i) && bound(n)(i) && []Test{N.Is[int]}[0](n, i) && i < 3; i = [1]func() int{n.Next[int]}[0]() {
		fmt.Print(i, " ")
	}
	for i := range 2 {
		table := [...]Test{N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int], N.Is[int]}
		fmt.Println(table[11](1, i), any(N.Is[int]) != nil)
	}
	if false {
		_ = n.Is[int]
	}
	const size = unsafe.Sizeof(n.Is[int]) + uintptr(len([1]Test{N.Is[int]}))
	array := [2]N{5, 6}
	step := array[1].Next[int]
	fmt.Println(size, step(), array, generic[int](3), generic[N](1))
	fmt.Println(n.Count(two()), N.Count[int](1), N.Count(1, []bool{true}...), n.init[[]N](), N(7).Odd[int]())
	c := make(chan func(int) bool, 1)
	select {
	case c <- func() N { return 8 }().Is[int]:
		fmt.Println((<-c)(8))
	}
	switch f := any(n.Next[N]).(type) {
	case func() N:
		fmt.Println(f())
	}
	fmt.Println(lib.Open{}.Promoted("text"), lib.Open.Promoted[int](lib.Open{}, 1), lib.Open{}.File[int]())
}
