// A word is read through a choice between addresses, one of which is a variable with less alignment.
package main

import (
	"os"
	"unsafe"
)

//go:noinline
func show(word uint64) { println(word) }

//go:noinline
func assertOther(small uint32, other any, takesSmall bool) {
	if takesSmall {
		other = small
	}
	word, _ := other.(uint64)
	show(word)
}

//go:noinline
func readBytes(fill byte, whole uint64, takesBytes bool) {
	bytes := [12]byte{4: fill, 5: fill}
	from := &whole
	if takesBytes {
		from = (*uint64)(unsafe.Pointer(&bytes[4]))
	}
	show(*from)
}

func main() {
	for _, choice := range []bool{len(os.Args) > 0, len(os.Args) == 0} {
		assertOther(7, uint64(1000), choice)
		readBytes(1, 2000, choice)
	}
}
