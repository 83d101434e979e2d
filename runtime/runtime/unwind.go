package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// Tracebacks follow frame pointers. A frame's varp is its frame pointer, and its fp is its caller's stack pointer.

// A frameLink is what a frame pointer points to.
type frameLink struct {
	callerFP, returnPC uintptr
}

// onSegment runs a function on a further segment.
func onSegment()

//go:nosplit
func isAfterCrossing(pc uintptr) bool { return pc == abi.FuncPCABI0(onSegment)+afterCrossing }

//go:nosplit
func isAfterFault(pc uintptr) bool { return pc == abi.FuncPCABI0(sigpanic0)+afterFault }

// systemstack leaves this address in the goroutine, so that it looks like a return into systemstack_switch.
//
//go:nosplit
func isOnSystemStack(pc uintptr) bool { return pc == abi.FuncPCABI0(systemstack_switch)+inStackSwitch }

// linkToCaller returns the address of the link to the real caller of the frame at fp.
//
//go:nosplit
func linkToCaller(fp uintptr) uintptr {
	if link := (*frameLink)(unsafe.Pointer(fp)); isAfterCrossing(link.returnPC) {
		return link.callerFP
	}
	return fp
}

//go:nosplit
func callerPC(fp uintptr) uintptr {
	return (*frameLink)(unsafe.Pointer(linkToCaller(fp))).returnPC
}

//go:nosplit
func callerSP(fp uintptr) uintptr {
	return linkToCaller(fp) + unsafe.Sizeof(frameLink{})
}

// Upstream's counts on frames of its own that inlining removes.
func getcallerfp() uintptr

// The pc table has no stack-pointer deltas.
func funcspdelta(funcInfo, uintptr) int32 { return 0 }
func funcMaxSPDelta(funcInfo) int32       { return 0 }

func (u *unwinder) initAt(pc, sp, signalFP uintptr, gp *g, flags unwindFlags) {
	if pc == ^uintptr(0) && sp == ^uintptr(0) {
		pc, sp, signalFP = gp.sched.pc, gp.sched.sp, 0
		if gp.syscallsp != 0 {
			pc, sp = gp.syscallpc, gp.syscallsp
		}
	}
	var fp uintptr
	switch inVDSO := gp.m != nil && sp == gp.m.vdsoSP; {
	case sp == gp.syscallsp:
		fp = gp.syscallbp
	case signalFP != 0 && !inVDSO:
		fp = signalFP
	case sp == gp.sched.sp && pc == gp.sched.pc:
		fp = gp.sched.bp
	case flags&unwindTrap == 0:
		// sp is from GetCallerSP, so the link of a frame that is still there lies just below.
		fp = (*frameLink)(unsafe.Pointer(sp - unsafe.Sizeof(frameLink{}))).callerFP
	}
	if pc == 0 {
		// A call of a nil function.
		pc, sp = callerAtEntry(gp, sp)
	}
	*u = unwinder{g: gp.guintptr(), cgoCtxt: len(gp.cgoCtxt) - 1, flags: flags}
	u.enter(pc, sp, fp)
}

// enter makes this the current frame, or ends the traceback if pc is in no function.
func (u *unwinder) enter(pc, sp, fp uintptr) {
	fn := findfunc(pc)
	gp := u.g.ptr()
	if !fn.valid() {
		if u.flags&unwindSilentErrors == 0 {
			print("runtime: g ", gp.goid, ": unknown pc ", hex(pc), "\n")
		}
		u.frame = stkframe{}
		return
	}
	if fn.funcID == abi.FuncID_systemstack && u.flags&unwindJumpStack != 0 && gp == gp.m.g0 && gp.m.curg != nil {
		gp = gp.m.curg
		u.g.set(gp)
		u.cgoCtxt = len(gp.cgoCtxt) - 1
	}
	u.frame = stkframe{fn: fn, pc: pc, continpc: pc, sp: sp, fp: sp, varp: sp, argp: sp}
	if fn.flag&abi.FuncFlagTopFrame != 0 {
		return
	}
	if pc == fn.entry() && gp.sched.pc == pc && fp == 0 {
		// A goroutine that has not started.
		u.frame.lr, u.frame.fp = callerAtEntry(gp, sp)
		u.frame.varp = 0
		return
	}
	instruction := pc
	if u.flags&unwindTrap == 0 {
		instruction--
	}
	if depth, hasLink, known := assemblyDepth(fn, instruction); known && hasLink {
		fp = sp + depth - goarch.PtrSize
	} else if known && holdsLink(gp, sp+depth) {
		u.frame.lr, u.frame.fp = *(*uintptr)(unsafe.Pointer(sp + depth)), sp+depth+goarch.PtrSize
		u.frame.varp = 0
		return
	}
	// Assembly that moves the stack pointer by itself may have data in the frame pointer.
	if !holdsLink(gp, fp) || !holdsLink(gp, linkToCaller(fp)) {
		return
	}
	u.frame.varp = linkToCaller(fp)
	u.frame.lr, u.frame.fp = callerPC(fp), callerSP(fp)
}

func holdsLink(gp *g, fp uintptr) bool {
	return fp%goarch.PtrSize == 0 && isOnStack(gp, fp)
}

func (u *unwinder) next() {
	frame := u.frame
	if frame.lr == 0 {
		u.frame.pc = 0
		return
	}
	var fp uintptr
	if frame.varp != 0 {
		fp = (*frameLink)(unsafe.Pointer(frame.varp)).callerFP
	}
	u.flags &^= unwindTrap
	if isAfterFault(frame.lr) && holdsLink(u.g.ptr(), fp) {
		// sigpanic's caller is the faulting instruction.
		link := (*frameLink)(unsafe.Pointer(fp))
		frame.lr, frame.fp, fp = link.returnPC, fp+unsafe.Sizeof(*link)+faultGap, link.callerFP
		u.flags |= unwindTrap
	}
	u.calleeFuncID = frame.fn.funcID
	if fp == frame.varp {
		fp = 0
	}
	u.enter(frame.lr, frame.fp, fp)
}
