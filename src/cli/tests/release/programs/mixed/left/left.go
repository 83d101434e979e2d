// Package left and package right are built by different backends.
package left

import "runtime"

type Node struct {
	Next  *Node
	Value [4]int
}

type Wide struct {
	A, B, C int
	X, Y, Z float64
	Text    string
}

// Descend holds a list only in its frame while the other side runs.
//
//go:noinline
func Descend(depth int, other func(int, Wide) Wide, wide Wide) Wide {
	node := &Node{Next: &Node{Value: [4]int{depth}}}
	sink, sink = node, nil
	wide.A++
	wide.Z += 0.5
	wide = other(depth, wide)
	wide.B += node.Next.Value[0]
	return wide
}

var sink *Node

// Collect reuses whatever the collector has freed.
func Collect() {
	runtime.GC()
	for range 100000 {
		sink = &Node{Value: [4]int{-1}}
	}
}

// Catch returns what f panics with.
//
//go:noinline
func Catch(f func()) (caught any) {
	defer func() { caught = recover() }()
	f()
	return nil
}

// Offset indexes so that an optimiser would keep only an address before the slice.
//
//go:noinline
func Offset(from, to int) (sum int) {
	values := make([]int, to-from)
	for i := range values {
		values[i] = i
	}
	for i := from; i < to; i++ {
		if i%500 == 0 {
			runtime.GC()
			for range 20 {
				filler = make([]int, to-from)
			}
		}
		sum += values[i-from]
	}
	return sum
}

var filler []int
