// A call with more stack arguments than the guard holds, from goroutines whose stacks are small and lie side by side.
package main

import "runtime/debug"

type eight struct{ a, b, c, d, e, f, g, h int }

//go:noinline
func wide(
	_, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,
	_, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,
	_, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,
	_, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,
	last eight,
) int {
	return last.h
}

//go:noinline
func caller(in chan int, out chan int) {
	x := eight{h: <-in}
	out <- wide(
		x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x,
		x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x,
		x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x,
		x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x,
		x,
	)
}

func main() {
	debug.SetMemoryLimit(1 << 20)
	const count = 200
	in, out := make(chan int), make(chan int)
	for range count {
		go caller(in, out)
	}
	sum := 0
	for i := range count {
		in <- i
		sum += <-out
	}
	println(sum)
}
