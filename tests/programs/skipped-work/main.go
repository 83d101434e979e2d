// What the compiler leaves out or joins must make no difference.
package main

type (
	a int
	b int
)

func try(f func()) {
	defer func() {
		if err, ok := recover().(error); ok {
			println(err.Error())
		}
	}()
	f()
	println("no panic")
}

func countElement[T ~[3]int](s []T) (n int) {
	for range s[5] {
		n++
	}
	return n
}

func (n a) show(int) { println(n) }

var huge = 1 << 60

func main() {
	nested := map[any]map[int][]int{a(0): {1: {1}}, b(0): {1: {7, 8, 9}}}
	nested[a(0)][1] = append(nested[b(0)][1], 5)
	println(len(nested[a(0)][1]))

	var shown interface{ show(int) } = a(1)
	shown.show(func() int { shown = a(2); return 0 }())

	try(func() {
		var array *[4]int
		for _, _ = range *array {
		}
	})
	try(func() { countElement[[3]int](nil) })
	try(func() {
		zeros := make([]int, huge)
		println("made")
		_ = append([]int{1}, zeros...)
	})
	try(func() { _ = append([]int{1}, make([]int, huge)...) })
}
