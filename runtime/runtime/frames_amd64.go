package runtime

import (
	"internal/goarch"
	"unsafe"
)

// Where return addresses point in three frames of our assembly. See unwind.go.
const (
	afterCrossing = 2
	afterFault    = 13
	inStackSwitch = 1
)

// Below its link, the frame that __morestack makes for a crossing has the address of a return instruction.
const crossingBytes = goarch.PtrSize

// The bytes between the link of sigpanic0 and the stack pointer of the frame that faulted.
const faultGap = 0

// Upstream passes a link register to initAt, and amd64 has none, so it carries the interrupted frame pointer.
func (c *sigctxt) siglr() uintptr { return uintptr(c.rbp()) }

// callerAtEntry returns the return address and the caller's stack pointer of a function that has yet to start.
func callerAtEntry(_ *g, sp uintptr) (pc, callerSP uintptr) {
	return *(*uintptr)(unsafe.Pointer(sp)), sp + goarch.PtrSize
}
