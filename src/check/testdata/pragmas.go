package p

import _ "unsafe"

//go:linkname external runtime.nanotime
func external() int64

func bodiless() // ERROR missing function body

//go:noescape
func escapes(*int) {} // ERROR can only use //go:noescape with external func implementations

type Huge [1 << 50]int // ERROR larger than address space

var _ chan [1 << 16]byte // ERROR channel element type too large
