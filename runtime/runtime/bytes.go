package runtime

import "unsafe"

// Compiled code calls these in place of upstream's. They do short lengths themselves.

//go:noescape
func clearBytes(data unsafe.Pointer, size uintptr)

//go:noescape
func equalBytes(x, y unsafe.Pointer, size uintptr) bool

//go:noescape
func compareBytes(x, y string) int

//go:noescape
func compareSlices(x, y []byte) int

//go:noescape
func indexInSlice(data []byte, wanted byte) int

//go:noescape
func indexInString(text string, wanted byte) int

// countOnes exists only on amd64.
func countOnes(bits uint64) uint64
