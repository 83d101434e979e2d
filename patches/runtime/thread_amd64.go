package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// The stack limit is a word of the thread, and a copy of its goroutine's stackguard0, made at each switch.

// calleeSaved holds rbx and r12 to r15.
type calleeSaved [5]uintptr

type savedFloats [0]uint64

// limitSlot counts the words from the current goroutine, which lies just below the thread pointer, to the stack limit.
const limitSlot = 15

// From the thread pointer.
const limitOffset = (limitSlot - 1) * 8

// The thread's words reach up to the stack limit.
const tlsSlots = (threadPointerOffset+limitOffset)/8 + 1

//gantry:extend
type m struct {
	// The address of the thread's stack limit, or 0 while the m has no thread.
	stackLimit uintptr
	// How many other threads may be about to write there.
	limitWriters atomic.Int32
	// The stack pointer with which the thread entered mstart.
	startSP uintptr
}

// The word at the thread pointer is its own address.
func stackLimitAddress() uintptr

// setStackLimit changes the thread's copy alone.
func setStackLimit(limit uintptr)

// stopChecks lasts until the next switch.
//
//go:nosplit
func stopChecks() { setStackLimit(0) }

// raiseOwnLimit is for the m of the running thread.
//
//go:nosplit
func (mp *m) raiseOwnLimit() { *(*uintptr)(unsafe.Pointer(mp.stackLimit)) = stackPreempt }

func (mp *m) raiseLimit() {
	mp.limitWriters.Add(1)
	if limit := atomic.Loaduintptr(&mp.stackLimit); limit != 0 {
		atomic.Storeuintptr((*uintptr)(unsafe.Pointer(limit)), stackPreempt)
	}
	mp.limitWriters.Add(-1)
}

//gantry:rename minit initThread
//gantry:rename unminit uninitThread

//go:nosplit
func minit() {
	atomic.Storeuintptr(&getg().m.stackLimit, stackLimitAddress())
	initThread()
}

// The C library frees the words of a thread that has ended, so no request to preempt may arrive after this.
//
//go:nosplit
func unminit() {
	uninitThread()
	mp := getg().m
	atomic.Storeuintptr(&mp.stackLimit, 0)
	for mp.limitWriters.Load() != 0 {
		osyield()
	}
	setStackLimit(0)
}
