//go:build go1.22

// language 17
package p

func upgraded() {
	for range 3 {
	}
	_ = new(1) // ERROR requires go1.26 or later (file declares //go:build go1.22)
}
