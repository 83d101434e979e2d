// What an operation needs of every type in a type set.
package p

func _[C chan int | <-chan int | chan<- int]() {
	_ = make(C) // ERROR channels <-chan int and chan<- int have conflicting directions
}

func _[S []int | int, D []int | []string, M map[int]int | map[string]int](s S, d D, m M) {
	_ = append(s) // ERROR argument must be a slice
	_ = append(d) // ERROR mismatched slice element types int and string
	delete(m, 0)  // ERROR must have identical key types
	_ = d[0]      // ERROR cannot index d
	_ = len(d) + len(m)
	clear(m)
}

func _[A [2]int | [4]int | []int, T string | []byte](a A, t T, b []byte) {
	a[1] = 0
	_ = a[2] // ERROR index 2 out of bounds [0:2]
	t[0] = 0 // ERROR cannot assign to t[0]
	copy(b, t)
	copy(t, b) // ERROR argument must be a slice
	_ = append(b, t[1:]...)
}

func _[R chan int | <-chan int, E chan int | chan string](r R, e E) {
	_ = <-r
	r <- 0   // ERROR receive-only channel <-chan int
	close(r) // ERROR cannot close receive-only channel
	<-e      // ERROR channels chan int and chan string have different element types
	close(e)
}
