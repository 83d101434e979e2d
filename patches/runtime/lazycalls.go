package runtime

import (
	"internal/bytealg"
	"internal/runtime/atomic"
	"unsafe"
)

// Most calls of C end before anything needs to know of them. So a call only sets m.inC and leaves its goroutine
// running. Whoever needs the goroutine or its P *converts* the call into the system call that upstream would have made.
//
// The caller has no barrier between its store to inC and the loads that follow, so the other side pays for both:
//   - On the way in, the caller looks for a world stop, which sets its flag, makes a barrier and then looks at inC.
//   - On the way out, it waits while m.claim is held, whose holder makes a barrier and then looks at inC.

//gantry:extend
type m struct {
	inC   uint32
	claim atomic.Uint32
	// The value of ncgocall when sysmon last found the thread in C.
	callSeen uint64
}

const (
	heldByObserver = 1
	heldByCallback = 2
)

var callsAreLazy bool

const (
	barrierOnOwnThreads = 1 << 3
	registerForBarriers = 1 << 4
)

func membarrier(command int) (errno int)

// callLazily does not call fn if the scheduler is waiting for something.
//
//go:noescape
func callLazily(fn, arg unsafe.Pointer) (errno int32, isDone bool)

// Registering is quick only before there are other threads.
func allowLazyCalls() {
	isRefused := bytealg.IndexString(gogetenv("GODEBUG"), "cgolazycalls=0") >= 0
	callsAreLazy = !isRefused && membarrier(registerForBarriers) == 0
}

//go:nosplit
func barrierOnAllThreads() {
	if membarrier(barrierOnOwnThreads) != 0 {
		// A filter of system calls has come since. No store stays in a processor's buffer for this long.
		usleep(1000)
	}
}

//gantry:rename cgocall cgocallEagerly

//go:linkname cgocall
//go:nosplit
//go:noinline
func cgocall(fn, arg unsafe.Pointer) int32 {
	if gp := getg(); !raceenabled && callsAreLazy && fn != nil && gp.bubble == nil && !traceEnabled() {
		mp := gp.m
		mp.ncgocall++
		mp.cgoCallers[0] = 0
		mp.ncgo++
		mp.incgo = true
		errno, isDone := callLazily(fn, arg)
		mp.incgo = false
		mp.ncgo--
		if !isDone {
			mp.ncgocall--
		}
		if gp.syscallsp != 0 {
			exitsyscall()
		}
		if isDone {
			KeepAlive(arg)
			return errno
		}
	}
	return cgocallEagerly(fn, arg)
}

// It goes by the status, which a conversion changes last. A world stop must wait for one that is under way.
//
//go:nosplit
func (mp *m) isInLazyCall() bool {
	if atomic.Load(&mp.inC) == 0 {
		return false
	}
	gp := mp.curg
	return gp != nil && readgstatus(gp)&^_Gscan == _Grunning
}

//go:nosplit
func (mp *m) takeClaim(holder uint32) {
	for !mp.claim.CompareAndSwap(0, holder) {
		osyield()
	}
}

// convertCall does nothing unless the thread is in a call that is still lazy.
//
//go:nosplit
func (mp *m) convertCall() {
	if !mp.isInLazyCall() {
		return
	}
	isOwn := mp == getg().m
	if isOwn && mp.claim.Load() == heldByCallback {
		// A signal has interrupted the conversion.
		return
	}
	mp.takeClaim(heldByObserver)
	if !isOwn {
		barrierOnAllThreads()
	}
	mp.convertClaimedCall()
	mp.claim.StoreRelease(0)
}

// convertForCallback also ends the call's laziness, since the callback may make calls of its own.
//
//go:nosplit
func convertForCallback(mp *m) {
	mp.takeClaim(heldByCallback)
	mp.convertClaimedCall()
	mp.inC = 0
	mp.claim.StoreRelease(0)
}

//go:nosplit
func (mp *m) convertClaimedCall() {
	if !mp.isInLazyCall() {
		return
	}
	gp := mp.curg
	link := (*frameLink)(unsafe.Pointer(gp.sched.bp))
	gp.syscallRegisters = *(*calleeSaved)(unsafe.Pointer(gp.sched.sp))
	gp.syscallpc, gp.syscallbp = link.returnPC, link.callerFP
	gp.throwsplit = true
	mp.oldp, mp.syscalltick = mp.p, mp.p.ptr().syscalltick
	gp.syscallsp = gp.sched.bp + unsafe.Sizeof(*link)
	for !gp.atomicstatus.CompareAndSwap(_Grunning, _Gsyscall) {
		osyield()
	}
}

//gantry:rename preemptall preemptEachP

// Each request to preempt converts the call that it finds.
func preemptall() bool {
	if callsAreLazy {
		barrierOnAllThreads()
	}
	return preemptEachP()
}

//gantry:rename retake retakeFromSyscalls

// A call that spans two of sysmon's rounds loses its P when a system call would.
func retake(now int64) uint32 {
	if callsAreLazy {
		lock(&allpLock)
		for _, pp := range allp {
			if pp != nil {
				watchCall(pp, now)
			}
		}
		unlock(&allpLock)
	}
	return retakeFromSyscalls(now)
}

func watchCall(pp *p, now int64) {
	switch mp := pp.m.ptr(); {
	case mp == nil || !mp.isInLazyCall():
	case mp.callSeen == mp.ncgocall:
		mp.convertCall()
	default:
		mp.callSeen = mp.ncgocall
		pp.sysmontick.syscalltick, pp.sysmontick.syscallwhen = pp.syscalltick, now
	}
}
