// The slow path of the stack check, and the jumps that may cross between the segments of a goroutine's stack.

#include "go_asm.h"
#include "textflag.h"
#include "thread_arm64.h"

// Called from a prologue, with the function's return address in R9 and the lowest address that it needs in R10. The
// word at R30 has the size of the stack arguments, and the function's body follows it. R8 to R17 are free.
TEXT __morestack<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MRS TPIDR_EL0, R16
	MOVD SIGNAL_DEPTH(R16), R16
	CBNZ R16, resume

check:
	MOVD R30, R8
	MOVD (g_stack+stack_lo)(R21), R16
	ADD $const_stackGuard, R16
	CMP R16, R10
	BHI interrupted

	// In a system call, or in the child of a fork, only what gc leaves unchecked runs. The guard has room for that.
	MOVBU g_throwsplit(R21), R16
	CBNZ R16, resume
	MOVD g_stackguard0(R21), R16
	MOVD $const_stackFork, R17
	CMP R17, R16
	BEQ resume

	MOVWU (R30), R11
	MOVD RSP, R12
	SUB R10, R12
	MOVD g_segment(R21), R13
	CBZ R13, grow
	MOVD stackSegment_inner(R13), R14
	CBZ R14, grow
	MOVD stackSegment_room(R14), R16
	SUB R11, R16
	CMP R12, R16
	BLT grow

	// Make a frame that returns straight to the function's caller, and run the body on the next segment.
	STP.W (R29, R9), -16(RSP)
	MOVD RSP, R29
	MOVD R29, stackSegment_sp(R13)
	MOVD $1, R16
	MOVB R16, stackSegment_entered(R14)
	USE_SEGMENT(R14)
	// The size is only a bound where LLVM has dropped arguments, and may reach past the top of the stack.
	ADD $16, R29, R12
	MOVD (stackSegment_stack+stack_hi)(R13), R16
	SUB R12, R16
	CMP R16, R11
	CSEL HI, R16, R11, R11
	MOVD (stackSegment_stack+stack_hi)(R14), R15
	SUB R11, R15
	AND $~15, R15
	MOVD R15, RSP

arguments:
	SUBS $8, R11
	BLT enter
	MOVD (R12)(R11), R16
	MOVD R16, (R15)(R11)
	B arguments

enter:
	ADD $4, R30, R16
	JMP runtime·onSegment(SB)

grow:
	MOVD $runtime·growStack(SB), R13
	CALL runtime·callFromPrologue(SB)
	MOVD R8, R30
	B check

interrupted:
	MOVD $runtime·preemptPoll(SB), R13
	CALL runtime·callFromPrologue(SB)
	MOVD R8, R30

resume:
	ADD $4, R30, R16
	MOVD R9, R30
	JMP (R16)

// A release link keeps this name for lld, which uses it only on amd64.
TEXT __morestack_non_split<ABINative>(SB), NOSPLIT|NOFRAME, $0
	UNDEF

// The unwinder knows a crossing by the return address of this call.
TEXT runtime·onSegment<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	CALL (R16)
	MOVD R29, RSP
	LEAVE_SEGMENT(R9)
	LDP.P 16(RSP), (R29, R30)
	RET

// Calls R13 with R12 and R11 as its arguments. It keeps R8 to R10, and the arguments of the function whose prologue
// this is.
TEXT runtime·callFromPrologue<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	// Link two frames, so that the function and its caller both show.
	STP.W (R29, R9), -16(RSP)
	MOVD RSP, R29
	STP.W (R29, R8), -16(RSP)
	MOVD RSP, R29
	SUB $144, RSP
	STP (R0, R1), 0(RSP)
	STP (R2, R3), 16(RSP)
	STP (R4, R5), 32(RSP)
	STP (R6, R7), 48(RSP)
	FSTPD (F0, F1), 64(RSP)
	FSTPD (F2, F3), 80(RSP)
	FSTPD (F4, F5), 96(RSP)
	FSTPD (F6, F7), 112(RSP)
	STP (R10, R30), 128(RSP)
	MOVD R12, R0
	MOVD R11, R1
	CALL (R13)
	LDP 0(RSP), (R0, R1)
	LDP 16(RSP), (R2, R3)
	LDP 32(RSP), (R4, R5)
	LDP 48(RSP), (R6, R7)
	FLDPD 64(RSP), (F0, F1)
	FLDPD 80(RSP), (F2, F3)
	FLDPD 96(RSP), (F4, F5)
	FLDPD 112(RSP), (F6, F7)
	LDP 128(RSP), (R10, R30)
	MOVD 152(RSP), R8
	LDP 160(RSP), (R29, R9)
	ADD $176, RSP
	RET

#define MARK_FRAME(frame) \
	SAVE_REGISTERS(deferFrame_registers, frame); \
	SAVE_FLOATS(deferFrame_floats, frame); \
	MOVD R29, deferFrame_bp(frame); \
	MOVD RSP, R16; \
	MOVD R16, deferFrame_sp(frame); \
	MOVD R30, deferFrame_pc(frame)

// func deferMark(frame *deferFrame) bool
TEXT runtime·deferMark<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MARK_FRAME(R0)
	MOVD ZR, R0
	RET

// func callAbortable(fn func(), frame *deferFrame)
TEXT runtime·callAbortable<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MARK_FRAME(R1)
	MOVD (R0), R16
	JMP (R16)

// func resumeFrame(frame *deferFrame)
TEXT runtime·resumeFrame<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD deferFrame_sp(R0), R1
	MOVD R1, RSP
	MOVD deferFrame_bp(R0), R29

search:
	LDP (g_stack)(R21), (R2, R3)
	CMP R2, R1
	BLO outwards
	CMP R3, R1
	BLO resume

outwards:
	LEAVE_SEGMENT(R2)
	B search

resume:
	LOAD_REGISTERS(deferFrame_registers, R0)
	LOAD_FLOATS(deferFrame_floats, R0)
	MOVD deferFrame_pc(R0), R30
	MOVD $1, R0
	RET

// func withStackArea(size uintptr, fn func(state, area unsafe.Pointer), state unsafe.Pointer)
TEXT runtime·withStackArea<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	ADD $15, R0
	AND $~15, R0
	MOVD g_stackguard0(R21), R16
	MOVD RSP, R10
	SUB R0, R10
	CMP R16, R10
	BHI body
	MOVD R30, R9
	CALL __morestack(SB)
	WORD $0

body:
	ENTER_FRAME

reserve:
	SUBS $16, R0
	BLT call
	STP.W (ZR, ZR), -16(RSP)
	B reserve

call:
	MOVD R2, R0
	MOVD R1, R2
	MOVD RSP, R1
	MOVD (R2), R16
	CALL (R16)
	LEAVE_FRAME
	RET
