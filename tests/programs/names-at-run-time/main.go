// Reflection finds the methods and the names that a program works out while it runs.
package main

import (
	"reflect"
	"runtime"
)

type Embedded struct{ n int }

func (Embedded) Éa() { println("called") }

func (e *Embedded) get() int { return e.n }

func handler(e *Embedded) int { return e.get() }

var start, end = "\xc3", "\x89a"

func main() {
	entry := reflect.ValueOf(handler).Pointer()
	_, line := runtime.FuncForPC(entry).FileLine(entry)
	println(runtime.FuncForPC(entry).Name(), line)

	reflect.ValueOf(Embedded{}).MethodByName(start + end).Call(nil)
}
