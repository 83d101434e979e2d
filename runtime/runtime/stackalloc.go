package runtime

import "unsafe"

// malg makes a goroutine, or the g of a thread's system stack or signal stack.
func malg(size int32) *g {
	gp := new(g)
	switch {
	case size == stackMin:
		gp.stack = placeholderStack(gp)
		*(*uintptr)(unsafe.Pointer(gp.stack.lo)) = stackCanary
	case size >= 0:
		// Unoptimised frames are larger than gc's.
		systemstack(func() { gp.stack = stackalloc(uint32(2 * size)) })
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
	return gp
}

// withStackArea calls fn with size zeroed bytes of stack, which the collector scans and which need no barriers.
//
//go:noescape
func withStackArea(size uintptr, fn func(state, area unsafe.Pointer), state unsafe.Pointer)

// Upstream's looks only at the segment in use.
func stringDataOnStack(s string) bool {
	return isOnStack(getg(), uintptr(unsafe.Pointer(unsafe.StringData(s))))
}

// shrinkstack frees most of a first stack that is far too large, and the spare segments that have not been entered
// for a whole collection cycle.
func shrinkstack(gp *g) {
	if debug.gcshrinkstackoff != 0 {
		return
	}
	trimFirstStack(gp)
	if gp.segment == 0 {
		return
	}
	kept := gp.segment.ptr()
	for kept.inner != 0 && kept.inner.ptr().entered {
		kept = kept.inner.ptr()
		kept.entered = false
	}
	kept.freeInner()
}
