package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// A callbackFrame is what cgocallback leaves on the system stack. Its size is a multiple of 16.
type callbackFrame struct {
	// Where the system stack started before. Upstream's unwindm expects this first.
	systemSP uintptr
	// C's own.
	limit     uintptr
	registers calleeSaved
	// Those of the call of C that the callback interrupts.
	syscallRegisters calleeSaved
}

//gantry:rename unwindm unwindSystemStack

// Every callback ends here. A system call within it has replaced the registers that the collector needs once the
// goroutine is back in C.
//
//go:nosplit
func unwindm(isPanicking *bool) {
	gp := getg()
	gp.syscallRegisters = (*callbackFrame)(unsafe.Pointer(gp.m.g0.sched.sp)).syscallRegisters
	if *isPanicking {
		unwindSystemStack(isPanicking)
	}
}

// handleSignalAmidC first has the function of SetCgoTraceback describe the C frames that the signal interrupted.
//
//go:nosplit
func handleSignalAmidC(sig uint32, info *siginfo, context unsafe.Pointer) {
	gp := getg()
	// Profiles and crash reports find the Go frames of a call of C as they do those of a system call.
	if gp != nil && gp.m != nil {
		gp.m.convertCall()
	}
	switch {
	case cgoTraceback == nil:
	case gp == nil:
		if sig == _SIGPROF && atomic.Cas(&sigprofCallersUse, 0, 1) {
			traceC(context, &sigprofCallers)
			sigprofNonGo(sig, info, context)
			return
		}
	case gp.m != nil && gp.m.wantsCallersInC():
		traceC(context, gp.m.cgoCallers)
	}
	sigtrampgo(sig, info, context)
}

//go:nosplit
func (mp *m) wantsCallersInC() bool {
	isInC := mp.ncgo != 0 && mp.curg != nil && mp.curg.syscallsp != 0
	return isInC && mp.cgoCallers != nil && mp.cgoCallersUse.Load() == 0
}

//go:nosplit
func traceC(context unsafe.Pointer, callers *cgoCallers) {
	request := cgoTracebackArg{sigContext: uintptr(context), buf: &callers[0], max: uintptr(len(callers))}
	asmcgocall_no_g(cgoTraceback, noescape(unsafe.Pointer(&request)))
}
