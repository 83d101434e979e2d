#include "go_asm.h"
#include "textflag.h"
#include "thread_arm64.h"

// vfork is syscall.rawVforkSyscall. vfork.go says why it copies its caller's frame, and where to.
TEXT runtime·vfork<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD g_m(R21), R9
	MOVD m_g0(R9), R9
	MOVD (g_stack+stack_lo)(R9), R10
	MOVD (g_sched+gobuf_sp)(R9), R9
	SUB $const_vforkCopyDepth, R9
	CMP R10, R9
	CSEL LO, R10, R9, R9
	// It stays 0 if the call fails, or if the child gets memory of its own.
	MOVD.W ZR, 8(R9)
	CHANGE_SIGNAL_DEPTH(ADD)
	MOVD R0, R8
	MOVD R1, R0
	MOVD R2, R1
	MOVD R3, R2
	MOVD ZR, R3
	MOVD ZR, R4
	MOVD ZR, R5
	SVC
	CBNZ R0, parent

	MOVD RSP, R10
	SUB R10, R29, R12
	MOVD R12, (R9)
	ADD $8, R9, R11
	B copy

parent:
	CHANGE_SIGNAL_DEPTH(SUB)
	MOVD (R9), R12
	ADD $8, R9, R10
	MOVD RSP, R11

copy:
	SUBS $8, R12
	BLT copied
	MOVD (R10)(R12), R13
	MOVD R13, (R11)(R12)
	B copy

copied:
	CMN $4095, R0
	CSNEG LO, ZR, R0, R1
	CSINV LO, R0, ZR, R0
	RET
