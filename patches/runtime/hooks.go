package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// These run after an assembly stub has saved the callee-saved registers for the collector.
//gantry:rename entersyscall entersyscallSaved
//gantry:rename entersyscallblock entersyscallblockSaved

//go:nosplit
func entersyscall()

//go:nosplit
func entersyscallblock()

// Ours takes the frame whose calls it runs, and keeps the name for programs that walk the stack.
//gantry:skip deferreturn

// A goroutine gives up its further stack segments before it is recycled.
//gantry:rename gdestroy gdestroyAtHome

func gdestroy(gp *g) {
	gp.registers = calleeSaved{}
	releaseSegments(gp)
	gdestroyAtHome(gp)
}

// Only here is a finalizer's type known, which says how its results come back.
//gantry:rename SetFinalizer setPlainFinalizer

//go:noinline
func SetFinalizer(obj any, finalizer any) {
	setPlainFinalizer(obj, withoutResultPointer(finalizer))
}

// GODEBUG=checkfinalizers=1 says where a finalizer was set, which is not in the function above.
//gantry:rename setFinalizerContext noteFinalizer

func setFinalizerContext(object unsafe.Pointer, objectType *_type, inSetFinalizer, finalizerPC uintptr) {
	var frames unwinder
	for frames.init(getg().m.curg, 0); frames.valid() && frames.frame.pc != inSetFinalizer; {
		frames.next()
	}
	noteFinalizer(object, objectType, frames.frame.lr, finalizerPC)
}

// A failed nil check calls sigpanic too, since programs that walk the stack of a panic look for that frame.
//gantry:rename sigpanic panicOnSignal

//go:noinline
func sigpanic() {
	pc := sys.GetCallerPC()
	if isAfterFault(pc) {
		panicOnSignal()
	}
	// No signal has recorded what a crash report shows.
	if gp := getg(); gp.sig == 0 {
		gp.sig, gp.sigcode0, gp.sigcode1, gp.sigpc = _SIGSEGV, _SEGV_MAPERR, 0, pc
	}
	panicmem()
}
