package empty

import (
	"testing"
	"unsafe"
)

var (
	first  [0]byte
	filled int64
	second struct{}
	third  [0]*int
)

//go:noinline
func address(pointer unsafe.Pointer) uintptr { return uintptr(pointer) }

var made = new([0]int)

// Package internal/fuzz, which every test has, takes the distance between two such variables for a length.
func TestEmptyVariablesShareAnAddress(t *testing.T) {
	want := address(unsafe.Pointer(made))
	for index, empty := range []unsafe.Pointer{unsafe.Pointer(&first), unsafe.Pointer(&second), unsafe.Pointer(&third)} {
		if got := address(empty); got != want {
			t.Errorf("variable %d is at %#x, and a new one at %#x", index, got, want)
		}
	}
	if address(unsafe.Pointer(&filled)) == want {
		t.Error("a variable that is not empty has that address too")
	}
}
