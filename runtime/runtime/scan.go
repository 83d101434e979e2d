package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// scanstack marks what a stopped goroutine's stack and registers may point to, and returns the bytes scanned.
//
//go:nowritebarrier
//go:systemstack
func scanstack(gp *g, gcw *gcWork) int64 {
	switch status := readgstatus(gp); status {
	case _Gscan | _Gdead, _Gscan | _Gdeadextra:
		return 0
	case _Gscan | _Grunnable, _Gscan | _Gsyscall, _Gscan | _Gwaiting, _Gscan | _Gleaked:
	default:
		dumpgstatus(gp)
		throw("scanstack: the goroutine is not suspended")
	}
	if isShrinkStackSafe(gp) {
		shrinkstack(gp)
	}

	sp := gp.sched.sp
	if gp.syscallsp != 0 {
		sp = gp.syscallsp
		scanRegisters(&gp.syscallRegisters, gcw)
	} else if gp.sched.pc != abi.FuncPCABI0(systemstack_switch)+1 {
		scanRegisters(&gp.registers, gcw)
	}
	// These two are written without barriers.
	scanWords(uintptr(unsafe.Pointer(&gp.sched.ctxt)), goarch.PtrSize, gcw)
	scanWords(uintptr(unsafe.Pointer(&gp._defer)), goarch.PtrSize, gcw)

	// A goroutine in a system call may be crossing to its segment, so go by where sp is.
	var size uintptr
	switch {
	case gp.segment.contains(sp):
		size = scanWords(sp, gp.segment.hi-sp, gcw) + scanWords(gp.homeSP, gp.home.hi-gp.homeSP, gcw)
	case gp.home.contains(sp):
		size = scanWords(sp, gp.home.hi-sp, gcw)
	default:
		size = scanWords(sp, gp.stack.hi-sp, gcw)
	}
	return int64(size)
}

func scanRegisters(registers *calleeSaved, gcw *gcWork) {
	scanWords(uintptr(unsafe.Pointer(registers)), unsafe.Sizeof(*registers), gcw)
}

// scanWords treats each word as a possible pointer, and returns size.
func scanWords(start, size uintptr, gcw *gcWork) uintptr {
	if !useCheckmark {
		scanConservative(start, size, nil, gcw, nil)
		return size
	}
	// The checking pass must not take a stale word for a pointer that the first pass missed.
	for at := start; at < start+size; at += goarch.PtrSize {
		word := *(*uintptr)(unsafe.Pointer(at))
		if span := spanOfHeap(word); span != nil && span.markBitsForIndex(span.objIndex(word)).isMarked() {
			scanConservative(at, goarch.PtrSize, nil, gcw, nil)
		}
	}
	return size
}

// Frames have no maps in gc's format.
func (frame *stkframe) getStackMap(bool) (locals, args bitvector, objs []stackObjectRecord) {
	return
}

func stkobjinit() {}

// writePointer logs a pointer store for the collector, while writeBarrier is set. The caller then stores.
//
// gc leaves out more barriers than we do, and the runtime counts on that where it runs without a P or in a signal
// handler. gc has checked that no store there needs one.
//
//go:nosplit
func writePointer(slot *unsafe.Pointer, new unsafe.Pointer) {
	gp := getg()
	mp := gp.m
	if uintptr(unsafe.Pointer(slot))-gp.stack.lo < gp.stack.hi-gp.stack.lo || mp.p == 0 || gp == mp.gsignal {
		return
	}
	entries := mp.p.ptr().wbBuf.get2()
	entries[0], entries[1] = uintptr(*slot), uintptr(new)
}
