#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

// vfork.go says why the frame is copied, and where to.
#define FIND_COPY(register) \
	MOVQ CURRENT_G, register; \
	MOVQ g_m(register), register; \
	MOVQ m_g0(register), register; \
	MOVQ (g_stack+stack_lo)(register), R11; \
	MOVQ (g_sched+gobuf_sp)(register), register; \
	SUBQ $const_vforkCopyDepth, register; \
	CMPQ register, R11; \
	CMOVQCS R11, register; \
	ADDQ $8, register

// vfork is syscall.rawVforkSyscall.
TEXT runtime·vfork<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MOVQ SI, DI
	MOVQ DX, SI
	MOVQ CX, DX
	XORL R10, R10
	XORL R8, R8
	MOVQ STACK_LIMIT, R9
	INCQ SIGNAL_DEPTH
	// It stays 0 if the call fails, or if the child gets memory of its own.
	FIND_COPY(CX)
	MOVQ $0, 0(CX)
	SYSCALL
	TESTQ AX, AX
	JNE parent

	MOVQ BP, CX
	SUBQ SP, CX
	FIND_COPY(DI)
	MOVQ CX, 0(DI)
	ADDQ $8, DI
	MOVQ SP, SI
	JMP copy

parent:
	DECQ SIGNAL_DEPTH
	MOVQ R9, STACK_LIMIT
	FIND_COPY(SI)
	MOVQ 0(SI), CX
	ADDQ $8, SI
	MOVQ SP, DI

copy:
	REP
	MOVSB
	XORL DX, DX
	CMPQ AX, $-4095
	JCS done
	SUBQ AX, DX
	MOVQ $-1, AX

done:
	RET
