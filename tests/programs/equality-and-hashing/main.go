// Equality skips padding and blank fields, stops at the first difference, and agrees with hashing.
package main

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

type padded struct {
	a int8
	_ int16
	b int64
}

type mixed struct {
	n     int
	value any
	names [3]string
	f     [2]float32
	c     complex128
}

type table map[mixed]int

func equal[T comparable](x, y T) (outcome any) {
	defer func() {
		if problem := recover(); problem != nil {
			outcome = problem
		}
	}()
	direct := x == y
	return fmt.Sprint(direct, any(x) == any(y), map[T]bool{x: true}[y])
}

func main() {
	x, y := padded{a: 1, b: 2}, padded{a: 1, b: 2}
	(*[8]byte)(unsafe.Pointer(&y))[1], (*[8]byte)(unsafe.Pointer(&y))[2] = 7, 7
	fmt.Println(equal(x, y), equal([2]padded{x, y}, [2]padded{y, x}))

	m := mixed{1, "v", [3]string{"a", "bb", "ccc"}, [2]float32{0, 1}, 2i}
	other := m
	other.f[0] = float32(math.Copysign(0, -1))
	fmt.Println(equal(m, other))
	other.names[2] = "ccd"
	fmt.Println(equal(m, other))
	other = m
	other.c = complex(math.NaN(), 0)
	fmt.Println(equal(other, other))
	fmt.Println(mixed{n: 1, value: []int{}} == mixed{n: 2, value: []int{}}, equal(mixed{value: main}, mixed{value: main}))
	fmt.Println(equal([7]byte{6: 1}, [7]byte{}), equal([33]byte{32: 1}, [33]byte{32: 1}), equal([0]any{}, [0]any{}))

	made := reflect.MakeMap(reflect.MapOf(reflect.TypeFor[mixed](), reflect.TypeFor[int]()))
	for n := range 50 {
		m.n = n
		made.SetMapIndex(reflect.ValueOf(m), reflect.ValueOf(n))
	}
	m.n = 41
	fmt.Println(made.Convert(reflect.TypeFor[table]()).Interface().(table)[m])

	for _, s := range []string{"", "a", "abc", "abd", "abcdefghi", "abcdefghj", "abcdefghijklmnopq"} {
		fmt.Println(s == "", s == "a", s != "abc", s == "abcdefghi", s == "abcdefghijklmnopq", s < "abd")
	}
}
