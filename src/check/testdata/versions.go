// language 17
package p

func generic[T int]() {} // ERROR type parameter requires go1.18 or later (-lang was set to go1.17; check go.mod)

func newer(s []int) {
	_ = (*[1]int)(s)
	_ = [1]int(s) // ERROR conversion of slice to array requires go1.20 or later
	clear(s)      // ERROR clear requires go1.21 or later
	_ = new(1)    // ERROR new(1) requires go1.26 or later
	for range 3 { // ERROR requires go1.22 or later
	}
}
