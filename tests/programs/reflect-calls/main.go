// Reflect-calls passes each shape of argument and result through reflect.Call, MakeFunc and a method value.
package main

import (
	"fmt"
	"reflect"
	"runtime"
)

type (
	mixed struct {
		a int8
		f float32
		s string
		c complex128
	}
	block struct {
		words [5]*int
		tail  string
	}
	receiver struct{ base int }
)

func (r receiver) Add(a, b, c, d, e, f, g int, x float64) (int, float64) {
	return r.base + a + b + c + d + e + f + g, x * 2
}

func (receiver) Rescue() { fmt.Println("recovered:", recover()) }

func number(n int) *int { return &n }

// through returns f behind a made function that calls it reflectively.
func through[F any](f F) F {
	target := reflect.ValueOf(f)
	return reflect.MakeFunc(target.Type(), func(args []reflect.Value) []reflect.Value {
		runtime.GC()
		return target.Call(args)
	}).Interface().(F)
}

func main() {
	captured := 100
	fmt.Println(through(func() int { return captured })())
	fmt.Println(through(func(a int8, b uint16, c bool) (int8, uint16, bool) { return -a, b + 1, !c })(3, 65535, true))
	fmt.Println(through(func(a, b, c []int) int { return len(a) + len(b) + c[0] + captured })(nil, []int{1}, []int{7}))
	fmt.Println(through(func(a, b, c, d, e complex128, f float32) (float32, complex128) {
		return f + float32(captured), a + b + c + d + e
	})(1, 2i, 3, 4i, 5, 0.5))
	fmt.Println(through(func(_ struct{}, m mixed, _ [0]int) (mixed, error) {
		m.s += "!"
		return m, nil
	})(struct{}{}, mixed{-1, 1.5, "text", 2i}, [0]int{}))

	before := block{[5]*int{number(1), 4: number(5)}, "tail"}
	flag, after := through(func(b block) (bool, block) {
		b.words[0] = number(*b.words[4] * 2)
		return true, b
	})(before)
	fmt.Println(flag, *before.words[0], *after.words[0], after.tail)

	methods := reflect.ValueOf(receiver{1000})
	add := methods.MethodByName("Add").Interface().(func(a, b, c, d, e, f, g int, x float64) (int, float64))
	fmt.Println(add(1, 2, 3, 4, 5, 6, 7, 0.25))
	made := reflect.ValueOf(through(number))
	fmt.Println(reflect.ValueOf(add).Pointer() == methods.MethodByName("Rescue").Pointer(),
		made.UnsafePointer() == reflect.ValueOf(through(add)).UnsafePointer(), made.Pointer() == methods.Method(0).Pointer())
	defer methods.MethodByName("Rescue").Interface().(func())()
	panic("through a method value")
}
