// A large literal is assigned without a copy on the stack, yet only after all its parts have been read.
package main

import (
	"fmt"
	"runtime/debug"
)

type large struct {
	pad   [1 << 20]byte
	a, b  string
	inner [2]struct{ n int }
}

func swap(p *large, s []string) {
	defer func() { fmt.Println(p.a, p.b, p.inner, p.pad[7], recover()) }()
	*p = large{a: p.b, b: p.a + s[0], inner: [2]struct{ n int }{1: p.inner[0]}}
}

func main() {
	// gc does make the copy, so want.txt is what it prints without this limit.
	debug.SetMaxStack(1 << 19)
	p := &large{a: "a", b: "b"}
	p.pad[7], p.inner[0].n = 1, 2
	swap(p, nil)
	swap(p, []string{"c"})
}
