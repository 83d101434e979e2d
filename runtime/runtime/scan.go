package runtime

import (
	"internal/goarch"
	"internal/runtime/sys"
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
	shrinkstack(gp)

	s := frameScan{gcw: gcw, pc: gp.sched.pc, sp: gp.sched.sp, fp: gp.sched.bp}
	if gp.syscallsp != 0 {
		s.pc, s.sp, s.fp, s.registers = gp.syscallpc, gp.syscallsp, gp.syscallbp, gp.syscallRegisters
	} else if !isOnSystemStack(s.pc) {
		s.registers = gp.registers
	}
	s.current = stackSegment{stack: gp.stack, base: gp.stack.lo}
	if gp.segment != 0 {
		s.current = *gp.segment.ptr()
	}
	s.current.sp = s.sp

	// These two are written without barriers.
	scanWords(uintptr(unsafe.Pointer(&gp.sched.ctxt)), goarch.PtrSize, gcw)
	scanWords(uintptr(unsafe.Pointer(&gp._defer)), goarch.PtrSize, gcw)
	var size uintptr
	for segment := &s.current; segment != nil; segment = segment.outer.ptr() {
		sys.Prefetch(segment.base)
		sys.Prefetch(segment.sp)
		size += segment.used().size()
	}
	s.scan(gp)
	for segment := &s.current; segment != nil; segment = segment.outer.ptr() {
		checkStackCanary(segment.base)
	}
	// One that has not started says nothing of what goroutines need.
	if pp := getg().m.p.ptr(); pp != nil && gp.sched.pc != gp.startpc {
		pp.scannedStackSize += uint64(size)
		pp.scannedStacks++
	}
	return int64(size)
}

// scanWords treats each word as a possible pointer.
func scanWords(start, size uintptr, gcw *gcWork) {
	if !useCheckmark {
		scanConservative(start, size, nil, gcw, nil)
		return
	}
	// The checking pass must not take a stale word for a pointer that the first pass missed.
	for at := start; at < start+size; at += goarch.PtrSize {
		word := *(*uintptr)(unsafe.Pointer(at))
		if span := spanOfHeap(word); span != nil && span.markBitsForIndex(span.objIndex(word)).isMarked() {
			scanConservative(at, goarch.PtrSize, nil, gcw, nil)
		}
	}
}

// Frames have no maps in gc's format.
func (frame *stkframe) getStackMap(bool) (locals, args bitvector, objs []stackObjectRecord) {
	return
}

func stkobjinit() {}

// writePointer logs a pointer store for the collector, while writeBarrier is set. The caller then stores.
//
// gc leaves out more barriers than we do, and the runtime counts on that where it runs without a g or a P, or in
// a signal handler. gc has checked that no store there needs one.
//
//go:nosplit
func writePointer(slot *unsafe.Pointer, new unsafe.Pointer) {
	gp := getg()
	if gp == nil {
		return
	}
	mp := gp.m
	if uintptr(unsafe.Pointer(slot))-gp.stack.lo < gp.stack.hi-gp.stack.lo || mp.p == 0 || gp == mp.gsignal {
		return
	}
	// The allocator behind the collector's queues stores such pointers, and a full buffer would re-enter the queue.
	if gp == mp.g0 && spanOfHeap(uintptr(*slot)) == nil && spanOfHeap(uintptr(new)) == nil {
		return
	}
	entries := mp.p.ptr().wbBuf.get2()
	entries[0], entries[1] = uintptr(*slot), uintptr(new)
}
