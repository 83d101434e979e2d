// Initialisers that inline to constants keep their meaning: distinct objects, later stores and side effects.
package main

import (
	"errors"
	"fmt"
)

type config struct {
	name  string
	ratio float32
	next  *config
	tags  []string
	any   any
}

var calls int

func plain(name string) *config {
	return &config{name: name + "!", ratio: 0.5, tags: []string{"a", name}}
}

func chained() *config { return &config{next: plain("inner"), any: int16(-3)} }

func rewritten() *config {
	c := &config{name: "first"}
	c.name = "second"
	return c
}

func cyclic() *config {
	c := &config{name: "loop"}
	c.next = c
	return c
}

//go:noinline
func peek(c *config) string { return c.name }

func observed() *config {
	c := new(config)
	seen = "[" + peek(c) + "]"
	c.name = "late"
	return c
}

func counted() int {
	calls = 5
	calls++
	return calls
}

func repeated() (list *config) {
	for range 2 {
		list = &config{next: list}
	}
	return list
}

var (
	seen       string
	one, other = errors.New("same"), errors.New("same")
	before     = calls
	all        = []*config{plain("x"), chained(), rewritten(), cyclic(), observed(), repeated()}
	count      = counted()
	looked     = table["b"]
	table      = map[string]int{"a": 1, "b": 2}
)

func init() {}

func main() {
	fmt.Println(one, one == other, before, count, seen, looked)
	fmt.Println(*all[0], *all[1].next, all[1].any)
	fmt.Println(all[2].name, all[3].next == all[3], all[4].name, all[5].next != all[5], all[5].next.next)
}
