// An assignment evaluates all operands first, and then checks and stores each target in turn.
package main

import "fmt"

func try(name string, f func()) {
	defer func() { fmt.Println(name, recover()) }()
	f()
}

type pair struct {
	a, b  int
	inner struct{ c string }
}

func two() (int, error) { return 7, nil }

func main() {
	s, i := []int{0, 0, 0}, 0
	i, s[i] = 2, 5
	s[0], s[i], i = s[i], s[0], 0
	fmt.Println(s, i)

	var p *pair
	try("second target", func() { s[1], p.a = 9, 1 })
	fmt.Println(s)

	m, zero := map[string]int{}, 0
	try("value first", func() { m["a"] = s[len(s)] })
	try("division", func() { m["b"] /= zero })
	m["c"]++
	m["c"] <<= 3
	fmt.Println(m)

	var v pair
	v.a, v.inner.c = 1, "x"
	v.inner.c += "y" + string([]byte("z"))
	v = pair{a: v.b, b: v.a, inner: v.inner}
	fmt.Println(v)

	big := [4]pair{1: v}
	big = [4]pair{big[1], big[0]}
	big[2], big[0] = big[0], big[2]
	fmt.Println(big)

	var x, y any
	x, y = two()
	fmt.Println(x, y)
	x, y = m["c"]
	fmt.Println(x, y)

	for i, s[i] = range []int{4, 5, 6} {
	}
	fmt.Println(s, i)

	n := 1
	bump := func() int { n *= 10; return 0 }
	n += bump()
	fmt.Println(n, []int{n, bump(), n}, len(s[:n/100])+bump(), string(rune('a'+n/1000)))

	s = append(s[:1], make([]int, 2)...)
	fmt.Println(s, len(append(s, make([]int, 40)...)))
	try("negative make", func() { _ = append(s, make([]int, zero-1)...) })
}
