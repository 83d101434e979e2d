package runtime

import (
	"internal/abi"
	"unsafe"
)

// Where return addresses point in three frames of our assembly. See unwind.go.
const (
	afterCrossing = 4
	afterFault    = 16
	inStackSwitch = 4
)

// The frame that __morestack makes for a crossing has only its link.
const crossingBytes = 0

// The bytes between the link of sigpanic0 and the stack pointer of the frame that faulted.
const faultGap = 16

// Upstream passes the link register to initAt, which needs the interrupted frame pointer.
func (c *sigctxt) siglr() uintptr { return uintptr(c.r29()) }

// callerAtEntry returns the return address and the caller's stack pointer of a function that has yet to start.
func callerAtEntry(gp *g, sp uintptr) (pc, callerSP uintptr) { return gp.sched.lr, sp }

// preparePanic leaves the stack as it is: sigpanic0 links the frame that faulted.
func (c *sigctxt) preparePanic(_ uint32, gp *g) {
	if shouldPushSigpanic(gp, gp.sigpc, uintptr(c.lr())) {
		c.set_lr(uint64(gp.sigpc))
	}
	c.regs().regs[21] = uint64(uintptr(unsafe.Pointer(gp)))
	c.set_pc(uint64(abi.FuncPCABIInternal(sigpanic0)))
}

// sigtramp has taken it from the thread's word, which holds in the vDSO too.
//
//go:nosplit
func sigFetchG(*sigctxt) *g { return getg() }

// The function is to return one byte into goexit, which is no instruction's start.
func gostartcall(buf *gobuf, fn, context unsafe.Pointer) {
	buf.pc, buf.lr, buf.ctxt = uintptr(fn), alignUp(buf.pc, 4), context
}
