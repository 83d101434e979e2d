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

// wordKeys fills, searches and empties a map, in compiled code and through reflection.
func wordKeys[K comparable, V int8 | int64](key func(n int) K) (found [3]int) {
	m := map[K]V{}
	for n := range 100 {
		if n%2 == 0 {
			m[key(n)] = V(n)
		} else {
			reflect.ValueOf(m).SetMapIndex(reflect.ValueOf(key(n)), reflect.ValueOf(V(n)))
		}
	}
	for n := range 120 {
		if value, ok := m[key(n)]; ok && value == V(n) {
			found[0]++
		}
		if reflect.ValueOf(m).MapIndex(reflect.ValueOf(key(n))).IsValid() {
			found[1]++
		}
		if n%3 == 0 {
			delete(m, key(n))
		}
	}
	found[2] = len(m)
	return found
}

type (
	halves struct{ low, high int32 }
	shorts struct{ low, high int16 }
	gapped struct {
		low  int8
		high int32
	}
)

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

	fmt.Println(wordKeys[halves, int8](func(n int) halves { return halves{int32(n % 7), int32(-n / 7)} }),
		wordKeys[shorts, int64](func(n int) shorts { return shorts{int16(-n % 7), int16(n / 7)} }),
		wordKeys[gapped, int64](func(n int) gapped { return gapped{int8(n % 7), int32(n / 7)} }),
		wordKeys[[4]byte, int8](func(n int) [4]byte { return [4]byte{3: byte(n)} }),
		wordKeys[[8]byte, int64](func(n int) [8]byte { return [8]byte{7: byte(n)} }),
		wordKeys[int32, int64](func(n int) int32 { return int32(-n) }))

	for _, s := range []string{"", "a", "abc", "abd", "abcdefghi", "abcdefghj", "abcdefghijklmnopq"} {
		fmt.Println(s == "", s == "a", s != "abc", s == "abcdefghi", s == "abcdefghijklmnopq", s < "abd")
	}
}
