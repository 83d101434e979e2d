package runtime

import "unsafe"

// Stack checks read the goroutine's own stackguard0, so the thread has no copy to keep up.

const limitInGoroutine = unsafe.Offsetof(g{}.stackguard0)

// calleeSaved holds x19 to x28, without x21.
type calleeSaved [9]uintptr

// savedFloats holds d8 to d15.
type savedFloats [8]uint64

//go:nosplit
func setStackLimit(uintptr) {}

//go:nosplit
func stopChecks() { getg().stackguard0 = 0 }

//go:nosplit
func (*m) raiseOwnLimit() {}

func (*m) raiseLimit() {}

//gantry:rename unminit uninitThread

// Upstream's calls of the vDSO use the lowest word of the signal stack, which is about to be freed.
//
//go:nosplit
func unminit() {
	uninitThread()
	*(*uintptr)(unsafe.Pointer(getg().m.gsignal.stack.lo)) = stackCanary
}
