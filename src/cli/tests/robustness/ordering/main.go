// Has a function for each way in which compiled code or the runtime hands memory to another thread.
package main

import (
	"reflect"
	"sync/atomic"
)

type node struct{ next *node }

func (*node) Visit() {}

var (
	word  atomic.Int64
	kept  *node
	bytes *[40]byte
)

//go:noinline
func load() int64 { return word.Load() }

//go:noinline
func store(value int64) { word.Store(value) }

//go:noinline
func add() int64 { return word.Add(1) }

//go:noinline
func swap(value int64) bool { return word.CompareAndSwap(1, value) }

//go:noinline
func allocate() { kept, bytes = &node{kept}, new([40]byte) }

//go:noinline
func assert(value any) bool {
	_, visits := value.(interface{ Visit() })
	return visits
}

func main() {
	store(add())
	allocate()
	reflect.ValueOf(allocate).Call(nil)
	println(load(), swap(load()+1), assert(kept), assert(bytes))
}
