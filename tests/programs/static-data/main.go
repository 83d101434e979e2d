// Package-level variables have the right values however much of them is laid out at compile time.
package main

import (
	"errors"
	"fmt"
	"unsafe"
)

type node struct {
	id   int
	next *node
	_    int
	data any
}

type stringer interface{ String() string }

type name string

func (n name) String() string { return "<" + string(n) + ">" }

func log(n int) int {
	fmt.Println("log", n)
	base.id++
	return n
}

var (
	base     = node{1, nil, 5, complex64(1 - 2i)}
	before   = base
	chain    = &node{id: log(2), next: &node{3, &base, 4, []byte("bytes")}}
	after    = base
	grid     = [3][2]float32{1: {1: 0.1}}
	cell     = &grid[1][1]
	row      = grid[1][:]
	raw      = (*uint32)(unsafe.Pointer(cell))
	named    = fmt.Stringer(stringer(name("n")))
	boxed    = []any{nil, struct{}{}, [1]*int{}, before.id, name.String, errors.New("e"), &[]int{2: 1}}
	quot, ok = squares[3]
	squares  = map[int][]int{
		0: {0}, 1: {1}, 2: {4}, 3: {9}, 4: {16}, 5: {25}, 6: {36}, 7: {49}, 8: {64}, 9: {81}, 10: {100},
		11: {121}, 12: nil, log(13): {169},
	}
)

func table(x int) *[14]any {
	return &[...]any{1, "a", 2.5, true, name("b"), 'c', 7, 8, 9, 10, 11, node{id: 12}, x, &node{}}
}

func main() {
	fmt.Println(before, after, chain.id, chain.next.data, chain.next.next == &base)
	fmt.Println(*cell, row, *raw, named, quot, ok, squares)
	fmt.Println(boxed[:4], boxed[4].(func(name) string)("m"), boxed[5], boxed[6])
	a, b := table(1), table(2)
	a[0] = 0
	fmt.Println(a[:13], b[:13], a[13] != b[13])
}
