// The Data of a reflect header that overlays a real string is a pointer: what it points to outlives the frame.
package main

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

//go:noinline
func fromArray(c byte) (s string) {
	array := [4]byte{c, c, c, c}
	header := (*reflect.StringHeader)(unsafe.Pointer(&s))
	header.Data, header.Len = uintptr(unsafe.Pointer(&array)), len(array)
	return s
}

//go:noinline
func asString(b []byte) (s string) {
	from, to := (*reflect.SliceHeader)(unsafe.Pointer(&b)), (*reflect.StringHeader)(unsafe.Pointer(&s))
	to.Data = from.Data + 1
	to.Len = from.Len - 1
	return s
}

//go:noinline
func fromSlice(c byte) string { return asString([]byte{c, c, c}) }

func main() {
	all := []string{fromArray('a'), fromArray('b'), fromSlice('c'), fromSlice('d')}
	runtime.GC()
	fmt.Println(all)
}
