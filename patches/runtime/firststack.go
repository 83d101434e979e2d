package runtime

import (
	"internal/abi"
	"unsafe"
)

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
	noteStart()
	if gp.goid == 1 && suitsDebugger() {
		startingStackSize = chooseStartingStackSize()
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

// trimFirstStack frees the lower pages of a first stack of which a waiting goroutine uses under a quarter.
func trimFirstStack(gp *g) {
	size := gp.stack.size()
	kept := max(powerOfTwoAbove(2*(gp.stack.hi-gp.sched.sp+stackGuard)), pageSize)
	if kept >= size || !hasSpanToItself(gp.stack) {
		return
	}
	kept = max(kept, affordableStackSize())
	isOnFirst := gp.segment == 0 || gp.segment.ptr().outer == 0
	if kept >= size || !isOnFirst || !checksBeforeItDescends(gp) {
		return
	}
	gp.stack = keepTop(gp.stack, kept)
	gp.firstSegment.stack, gp.firstSegment.base = gp.stack, gp.stack.lo
	if gp.stackguard0 != stackPreempt {
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
	gcController.addScannableStack(getg().m.p.ptr(), -int64(size-kept))
}

// A goroutine that was preempted in a prologue has passed that check, and assembly checks once for all that it calls.
func checksBeforeItDescends(gp *g) bool {
	if readgstatus(gp) != _Gscanwaiting || gp.waitreason == waitReasonPreempted || gp.m != nil {
		return false
	}
	var frames unwinder
	for frames.init(gp, unwindSilentErrors); frames.valid(); frames.next() {
		if flags := frames.frame.fn.flag; flags&abi.FuncFlagAsm != 0 {
			return flags&abi.FuncFlagTopFrame != 0
		}
	}
	return false
}
