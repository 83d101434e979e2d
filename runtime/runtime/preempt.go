package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// Preemption is cooperative. The thread's stack limit is a copy of its goroutine's stackguard0, made at each
// switch. A request sets both to stackPreempt. One that a switch overwrites is not lost for long: suspendG,
// stopTheWorld and sysmon all ask again.

func preemptM(mp *m) {
	mp.limitWriters.Add(1)
	if limit := atomic.Loaduintptr(&mp.stackLimit); limit != 0 {
		atomic.Storeuintptr((*uintptr)(unsafe.Pointer(limit)), stackPreempt)
	}
	mp.limitWriters.Add(-1)
	if callsAreLazy {
		mp.convertCall()
	}
	mp.preemptGen.Add(1)
}

// Upstream's renews a declined request only in the goroutine.
//
//go:nosplit
func releasem(mp *m) {
	mp.locks--
	if gp := getg(); gp.preempt && mp.locks == 0 {
		gp.stackguard0 = stackPreempt
		*(*uintptr)(unsafe.Pointer(mp.stackLimit)) = stackPreempt
	}
}

// preemptPoll is called when a prologue or a loop finds the limit raised.
//
//go:nosplit
//go:noinline
func preemptPoll() {
	gp := getg()
	mp := gp.m
	if signalDepth() != 0 {
		setStackLimit(0)
		return
	}
	limit := gp.stack.lo + stackGuard
	setStackLimit(limit)
	if gp != mp.curg || gp.stackguard0 != stackPreempt || gp.throwsplit {
		return
	}
	if mp.p == 0 || !canPreemptM(mp) {
		gp.stackguard0 = limit
		return
	}
	mcall(yieldToRequest)
}

func yieldToRequest(gp *g) {
	if gp.preemptStop {
		preemptPark(gp)
	}
	gopreempt_m(gp)
}
