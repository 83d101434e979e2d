// Values too large for registers keep value semantics where their copies are left out.
package main

import (
	"fmt"
	"slices"
)

type pair struct{ a, b [3]int }

type wide struct {
	name       string
	p          *int
	x, y       []int
	inner      pair
	err        error
	flag, mark bool
}

//go:noinline
func scribble(p pair) pair {
	p.a[0]++
	return p
}

//go:noinline
func change(p *pair) int {
	p.a[0] = 100
	return 0
}

//go:noinline
func two(p, q pair) (pair, string, pair) { return q, "and", p }

//go:noinline
func recovered(p pair) (result pair, note string, err error) {
	defer func() { result.b[2], err = 9, fmt.Errorf("%v", recover()) }()
	result, note = p, "set"
	panic("stop")
}

// Together these would not fit in any frame.
func hugeVariables(i int) byte {
	var a, b [600 << 20]byte
	a[i], b[i+1] = 1, 2
	return a[i] + b[i] + b[i+1]
}

func main() {
	fmt.Println(hugeVariables(5))

	p := &pair{[3]int{1, 2, 3}, [3]int{4, 5, 6}}
	saved := *p
	change(p)
	fmt.Println(saved, *p, scribble(saved), saved)

	p.a, p.b = p.b, p.a
	*p = pair{p.b, p.a}
	fmt.Println(*p)

	x, y := saved, *p
	for range 3 {
		x, _, y = two(scribble(x), y)
		x, y = y, x
	}
	fmt.Println(x, y)

	list := []pair{x, y, saved}
	fmt.Println(append(list[:0], list[1], list[0]))

	channel := make(chan pair)
	done := make(chan bool)
	go func() { channel <- *p; done <- true }()
	fmt.Println(<-channel, <-done)

	var boxed any = *p
	table := map[pair]wide{*p: {name: "w", inner: *p, mark: true}}
	key := *p
	p.b[1] = -1
	fmt.Println(boxed, table[key], table[*p])
	_, isWide := boxed.(wide)
	fmt.Println(boxed.(pair), isWide)

	large := map[int][200]int{1: {199: 7}}
	fmt.Println(large[1][199], large[2][199])
	fmt.Println(recovered(saved))

	bytes := []byte("key")
	text := string(bytes)
	counts := map[string]int{string(bytes): 1}
	bytes[0] = 'h'
	fmt.Println(text == "key", counts[text], counts[string(bytes)], string(bytes) == "hey")

	dirty := []int{1, 2, 3, 4}
	fmt.Println(append(dirty[:1], make([]int, 2)...), dirty, cap(slices.Grow(dirty, 10)) >= 14)
}
