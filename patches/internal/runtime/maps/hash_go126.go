//go:build !go1.27

package maps

import "unsafe"

//go:linkname hashOfLong runtime.memhash
//go:noescape
func hashOfLong(data unsafe.Pointer, seed, length uintptr) uintptr
