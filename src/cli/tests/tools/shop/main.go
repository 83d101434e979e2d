package main

import (
	"fmt"
	"os"
	"runtime"
)

// gdb steps a thread, so the goroutine must stay on one.
func init() { runtime.LockOSThread() }

type Point struct{ X, Y int32 }

type Item struct {
	Name  string
	Price float64
	At    Point
	Tags  []string
	Next  *Item
}

var shopName = "corner shop"

//go:noinline
func total(label string, prices []int, at Point, rate float64) int { // declares-total
	sum := 0 // total-start
	for i, price := range prices {
		sum += price * (i + 1) // in-loop
	}
	fmt.Println(label, len(prices), at.X, at.Y, rate, sum) // after-loop
	return sum
}

func twice(n int) int {
	return report(n*2) + n // in-twice
}

//go:noinline
func report(n int) int {
	a, b, c := len(os.Args), len(os.Environ()), os.Getpid() // in-report
	fmt.Sprint(a, b, c)
	return n + a + b + c - a - b - c // end-report
}

//go:noinline
func describe(item *Item, value any) string {
	name := item.Name
	switch v := value.(type) {
	case int:
		name := fmt.Sprint(v)
		return fmt.Sprint(name, v) // shadowed
	case string:
		return name + v // string-case
	}
	return name
}

//go:noinline
func apply(f func(int) int) int { return f(5) }

//go:noinline
func deep(depth int) int {
	var padding [512]int
	padding[depth%512] = depth
	if depth == 0 {
		return report(0)
	}
	return deep(depth-1) + padding[1]
}

func main() {
	prices := []int{3, 5, 7}
	item := &Item{Name: "lamp", Price: 9.5, At: Point{1, 2}, Tags: []string{"red", "small"}}
	sum := total("basket", prices, Point{4, -6}, 0.25) // call-total
	doubled := twice(sum)                              // call-twice
	fmt.Println(describe(item, 42), describe(item, "shade"))
	offset := doubled + 1
	fmt.Println(apply(func(n int) int {
		offset += n // in-closure
		return offset
	}))
	fmt.Println(deep(400), shopName, sum, prices) // main-end
}
