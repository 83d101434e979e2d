package runtime

import "internal/runtime/atomic"

// Preemption is cooperative. The thread's stack limit is a copy of its goroutine's stackguard0, made at each
// switch. A request sets both to stackPreempt. One that a switch overwrites is not lost for long: suspendG,
// stopTheWorld and sysmon all ask again.

// limitSlot is the index of the stack limit in m.tls, which starts with the current goroutine.
const limitSlot = 15

func preemptM(mp *m) {
	atomic.Storeuintptr(&mp.tls[limitSlot], stackPreempt)
	mp.preemptGen.Add(1)
}

// Upstream's renews a declined request only in the goroutine.
//
//go:nosplit
func releasem(mp *m) {
	mp.locks--
	if gp := getg(); gp.preempt && mp.locks == 0 {
		gp.stackguard0 = stackPreempt
		mp.tls[limitSlot] = stackPreempt
	}
}

// preemptPoll is called when a prologue or a loop finds the limit raised.
//
//go:nosplit
//go:noinline
func preemptPoll() {
	gp := getg()
	mp := gp.m
	if mp.tls[signalDepthSlot] != 0 {
		mp.tls[limitSlot] = 0
		return
	}
	limit := gp.stack.lo + stackGuard
	mp.tls[limitSlot] = limit
	if gp != mp.curg || gp.stackguard0 != stackPreempt || gp.throwsplit {
		return
	}
	if mp.p == 0 || !canPreemptM(mp) {
		gp.stackguard0 = limit
		return
	}
	mcall(yieldToRequest)
}

// signalDepthSlot is the index of %fs:0x68, which counts the signal handlers that the thread is in.
const signalDepthSlot = 14

func yieldToRequest(gp *g) {
	if gp.preemptStop {
		preemptPark(gp)
	}
	gopreempt_m(gp)
}
