package main

type pair struct{ left, right *int }

var sink *int

//go:noinline
func first(p *pair) *int { return p.left }

//go:noinline
func leak(p *int) { sink = p }

// The pair stays, and what it points to is returned.
// show content
func content() *int {
	x := 1
	return first(&pair{left: &x})
}

// show global
func global() int {
	x, y := 1, 2
	leak(&x)
	return *first(&pair{left: &y})
}

func main() {}
