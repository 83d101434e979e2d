//go:build race

package runtime

// Before a program ends, the race library sleeps for a second, in case a goroutine still has a race to show. That is
// skipped if none could run in that time.

//gantry:rename racefini finishAfterSleep

func racefini() {
	if gogetenv("GORACE") != "" || !comesToRest() || RaceErrors() != 0 {
		finishAfterSleep()
	}
}

// comesToRest gives goroutines that are about to end or to wait a moment for that.
func comesToRest() bool {
	const attempts, pause = 20, 250
	for range attempts {
		world := stopTheWorld(stwUnknown)
		isAtRest := !mayRunSoon()
		startTheWorld(world)
		if isAtRest {
			return true
		}
		Gosched()
		usleep(pause)
	}
	return false
}

func mayRunSoon() bool {
	soon, isActive := nanotime()+1e9, netpollAnyWaiters()
	forEachG(func(gp *g) {
		status := readgstatus(gp) &^ _Gscan
		isStill := status == _Gwaiting || status == _Gdead || status == _Gdeadextra
		isActive = isActive || gp != getg() && !isStill && !isSystemGoroutine(gp, false)
	})
	for _, pp := range allp {
		for _, entry := range pp.timers.heap {
			timer := entry.timer
			isActive = isActive || timer != scavenger.timer && timer.when != 0 && timer.when < soon
		}
	}
	return isActive
}
