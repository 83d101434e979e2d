package main

//go:noinline
func read(p *int) int { return *p }

// A variable that outlives its round needs the heap.
// show outlives
func outlives(n int) int {
	var last *int
	for i := 0; i < n; i++ {
		x := i
		last = &x
	}
	return read(last)
}

//go:noinline
func call(f func() int) int { return f() }

// show captured
func captured(n int) int {
	return call(func() int { n++; return n })
}

func main() {}
