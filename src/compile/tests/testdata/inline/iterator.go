package main

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// The iterator and the body both go, and the total becomes a value.
// show sum
func sum(n int) (total int) {
	for i := range upTo(n) {
		total += i
	}
	return
}

func main() {}
