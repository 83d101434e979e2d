// The names of generic methods, and of the functions that stand for them as values.
package main

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
)

type Box[T any] struct{}

func (Box[T]) Map[U any]() { where() }

func (*Box[T]) Each[U, V any]() {
	type local struct{}
	fmt.Printf("%T\n", local{})
	defer func() { where() }()
}

type Plain struct{}

//go:noinline
func (Plain) Get[U any]() { where() }

var global = Plain.Get[int]

func where() {
	pcs := make([]uintptr, 10)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for frame, _ := frames.Next(); frame.Function != "runtime.main"; frame, _ = frames.Next() {
		fmt.Print(frame.Function, ":", frame.Line, " ")
	}
	fmt.Println()
}

//go:noinline
func call(f func()) { f() }

func name(f any) { fmt.Println(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()) }

func generic[T any]() { name(Box[T].Map[T]) }

func main() {
	var b Box[[]map[int]int]
	b.Map[Box[[1]int]]()
	b.Each[int, string]()
	Plain{}.Get[[]int]()
	f := b.Map[int]
	call(f)
	global(Plain{})
	name(f)
	name(global)
	name((*Plain).Get[int])
	name(func() {})
	generic[int]()
	fmt.Println(located[int]())
}

func located[T any]() string {
//line sub/../grammar.y:7
	_, file, line, _ := runtime.Caller(0)
	_, caller, _, _ := runtime.Caller(1)
	return fmt.Sprint(path.Base(file), " ", line, " ", path.Dir(file) == path.Dir(caller))
}
