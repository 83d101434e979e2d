package p

import "unsafe"

type node struct {
	id   uint16
	next *node
	data any
}

func compute() uint16

var (
	last    = node{id: 2, data: "end"}
	copied  = last
	first   = &node{id: compute(), next: &last}
	field   = unsafe.Pointer(&last.next)
	sparse  = []int8{2: -1, 7}
	handler = func() {}
	unset   int
	_       = any(last)
)

func table(x byte) [16]byte {
	return [16]byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, x}
}
