// Maps with each kind of key agree with a plain model under random changes, while the collector runs.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

var random = rand.New(rand.NewPCG(5, 6))

// The model has the element of each key by its number, or 0.
func check[Key comparable](keyOf func(int) Key) {
	for _, size := range []int{5, 9, 70, 3000} {
		// One that reflection made hashes in its own way.
		made := reflect.MakeMap(reflect.MapOf(reflect.TypeFor[Key](), reflect.TypeFor[*int]()))
		m, model, count := made.Interface().(map[Key]*int), make([]int, size), 0
		for step := 1; step < 12*size+200; step++ {
			number := random.IntN(size)
			key := keyOf(number)
			found, ok := m[key]
			if ok != (model[number] != 0) || ok && *found != model[number] || ok != made.MapIndex(reflect.ValueOf(key)).IsValid() {
				panic(fmt.Sprintf("%T: key %d", key, number))
			}
			if ok {
				count--
			}
			if step/size%3 == 2 == (random.IntN(4) != 0) {
				delete(m, key)
				model[number] = 0
			} else {
				m[key] = new(step)
				model[number] = step
				count++
			}
			if step%size == 0 {
				compare(m, model, count)
			}
		}
	}
	fmt.Printf("%T\n", keyOf(0))
}

func compare[Key comparable](m map[Key]*int, model []int, count int) {
	sum, seen := 0, 0
	for _, element := range m {
		sum, seen = sum+*element, seen+1
	}
	for _, element := range model {
		sum -= element
	}
	if sum != 0 || seen != count || len(m) != count {
		panic("the map has other entries")
	}
}

// Each entry that stays is seen once, and none that was deleted before its turn.
func changeWhileRanging(size, added int) {
	m, seen := map[int]bool{}, map[int]int{}
	for key := range size {
		m[key] = true
	}
	for key := range m {
		if !m[key] {
			panic("a deleted entry")
		}
		if seen[key]++; key < size {
			delete(m, key^1)
			for more := range added {
				m[size+2+more] = true
			}
		}
	}
	for key := range size {
		if seen[key]+seen[key^1] != 1 {
			panic("not one of a pair")
		}
	}
}

type linked struct {
	place  *int
	number int
}

func (*linked) String() string { return "linked" }

type label string

func (l label) String() string { return string(l) }

func oddKeysInInterfaces() {
	var notANumber any = math.NaN()
	m := map[any]int{notANumber: 1, nil: 2, (*int)(nil): 3, 0.0: 4}
	m[notANumber]++
	m[math.Copysign(0, -1)]++
	fmt.Println(len(m), m[notANumber], m[nil], m[(*int)(nil)], m[(*label)(nil)], m[0.0])
	for _, unhashable := range []any{func() {}, map[int]int{}, struct{ f func() }{}} {
		for _, m := range []map[any]int{nil, {}, m} {
			fmt.Println(failure(func() { _ = m[unhashable] }), failure(func() { m[unhashable] = 1 }))
		}
	}
	fmt.Println(failure(func() { map[any]int(nil)[1] = 1 }))
}

func failure(try func()) (cause any) {
	defer func() { cause = recover() }()
	try()
	return nil
}

func assignToNil() {
	defer func() {
		fmt.Println(recover())
		stack := make([]uintptr, 10)
		frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack)])
		frame, _ := frames.Next()
		for strings.HasPrefix(frame.Function, "runtime.") {
			frame, _ = frames.Next()
		}
		fmt.Println(frame.Function)
	}()
	var none map[string]int
	none["key"] = 1
}

func main() {
	debug.SetGCPercent(3)
	places, links := make([]int, 3000), make([]linked, 3000)
	check(func(n int) int32 { return int32(n) })
	check(func(n int) int { return n << 40 })
	check(func(n int) *int { return &places[n] })
	check(func(n int) string { return strings.Repeat("k", n%90) + fmt.Sprint(n/90) + strings.Repeat("e", n%7) })
	check(func(n int) [16]byte { return [16]byte{15: byte(n), 3: byte(n >> 8)} })
	check(func(n int) [16]int { return [16]int{15: n} })
	check(func(n int) [17]int { return [17]int{16: n} })
	check(func(n int) [3]int32 { return [3]int32{2: int32(n)} })
	check(func(n int) linked { return linked{&places[n/2], n % 2} })
	check(func(n int) any { return [3]int{1: n} })
	// Keys of several types have the same bits.
	check(func(n int) any {
		at := n / 9
		return []any{at, uint(at), time.Duration(at), fmt.Sprint(at), label(fmt.Sprint(at)), &places[at],
			struct{ *int }{&places[at]}, [2]int32{1: int32(at)}, float64(at)}[n%9]
	})
	check(func(n int) fmt.Stringer {
		at := n / 4
		return []fmt.Stringer{time.Duration(at), time.Month(at), label(fmt.Sprint(at)), &links[at]}[n%4]
	})
	oddKeysInInterfaces()
	for range 50 {
		for _, size := range []int{2, 6, 8, 40} {
			changeWhileRanging(size, 0)
			changeWhileRanging(size, 30)
		}
	}
	assignToNil()
}
