#include "textflag.h"

// The child of a vfork runs in the caller's frame while the parent waits, and may reuse any slot that only the
// parent still needs. So the frame is copied to below the reach of the child's nosplit calls, and put back.
#define CHILD_STACK 4096

// func rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno)
TEXT syscall·rawVforkSyscall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MOVQ SI, DI
	MOVQ DX, SI
	MOVQ CX, DX

	// The frame runs from the return address up to the frame pointer.
	MOVQ BP, R8
	SUBQ SP, R8
	LEAQ -CHILD_STACK(SP), R9
	SUBQ R8, R9

save:
	MOVQ -8(SP)(R8*1), R10
	MOVQ R10, -8(R9)(R8*1)
	SUBQ $8, R8
	JGT save

	XORL R9, R9
	XORL R10, R10
	SYSCALL
	TESTQ AX, AX
	JEQ succeeded

	MOVQ BP, R8
	SUBQ SP, R8
	LEAQ -CHILD_STACK(SP), R9
	SUBQ R8, R9

restore:
	MOVQ -8(R9)(R8*1), R10
	MOVQ R10, -8(SP)(R8*1)
	SUBQ $8, R8
	JGT restore

	CMPQ AX, $-4095
	JCS succeeded
	MOVQ AX, DX
	NEGQ DX
	MOVQ $-1, AX
	RET

succeeded:
	XORL DX, DX
	RET
