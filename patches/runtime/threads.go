package runtime

import "internal/runtime/atomic"

// limitSlot counts the words from the current goroutine, which lies just below the thread pointer, to the stack limit.
const limitSlot = 15

// The offsets of the thread pointer in m.tls, and of the stack limit from the thread pointer.
const (
	threadPointerOffset = 16
	limitOffset         = (limitSlot - 1) * 8
)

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

func setStackLimit(limit uintptr)

// signalDepth counts the signal handlers that the thread is in.
func signalDepth() uintptr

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
