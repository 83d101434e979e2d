package runtime

// Preemption is cooperative. A request sets a goroutine's stackguard0 to stackPreempt, and its thread's copy if there is
// one. A request that a switch overwrites is not lost for long: suspendG, stopTheWorld and sysmon all ask again.

func preemptM(mp *m) {
	mp.raiseLimit()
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
		mp.raiseOwnLimit()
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
