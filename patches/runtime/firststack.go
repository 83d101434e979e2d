package runtime

import "unsafe"

// A new goroutine gets its stack when it first runs. So the thread that starts many does not fault in the pages of all,
// and the size can follow what the earlier ones of a burst turned out to need. Until then its stack is only the address
// that it returns to, which lies in a part of the g that is not yet in use.

func placeholderStack(gp *g) stack {
	start := uintptr(unsafe.Pointer(&gp.firstSegment))
	return stack{start, start + unsafe.Sizeof(gp.firstSegment)}
}

func lacksStack(gp *g) bool { return gp.stack.lo == placeholderStack(gp).lo }

// giveFirstStack moves a goroutine that has this status off its placeholder.
func giveFirstStack(gp *g, status uint32) {
	if goroutineProfile.active {
		// The profiler may read a goroutine without holding it, until it is recorded.
		tryRecordGoroutineProfile(gp, nil, osyield)
	}
	old, memory := gp.stack, stackalloc(startingStackSize)
	for !castogscanstatus(gp, status, status|_Gscan) {
		osyield()
	}
	moved := memory.hi - old.hi
	memmove(unsafe.Pointer(gp.sched.sp+moved), unsafe.Pointer(gp.sched.sp), old.hi-gp.sched.sp)
	gp.stack, gp.sched.sp, gp.stktopsp = memory, gp.sched.sp+moved, gp.stktopsp+moved
	gp.stackguard0 = memory.lo + stackGuard
	casfrom_Gscanstatus(gp, status|_Gscan, status)
	gcController.addScannableStack(getg().m.p.ptr(), int64(memory.size()-old.size()))
}

//gantry:rename execute executeOnItsStack

//go:yeswritebarrierrec
func execute(gp *g, inheritTime bool) {
	if lacksStack(gp) {
		giveFirstStack(gp, _Grunnable)
	}
	executeOnItsStack(gp, inheritTime)
}

//gantry:rename newproc1 newGoroutine

// A coroutine starts parked, and is then switched to without the scheduler.
func newproc1(fn *funcval, parent *g, callerPC uintptr, parked bool, reason waitReason) *g {
	gp := newGoroutine(fn, parent, callerPC, parked, reason)
	if parked && lacksStack(gp) {
		giveFirstStack(gp, _Gwaiting)
	}
	return gp
}
