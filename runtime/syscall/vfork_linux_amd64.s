#include "textflag.h"

// The child shares this thread's words, where it would find the requests to preempt that are meant for the parent.
// Like a signal handler, it runs without stack checks and polls.
#define SIGNAL_DEPTH 0x68(FS)
#define STACK_LIMIT 0x70(FS)

// The child of a vfork runs in the caller's frame while the parent waits, and may reuse any slot that only the
// parent still needs. So the child first copies the frame to below the reach of its nosplit calls, and the parent
// puts it back. The copy cannot be made earlier, since the kernel writes the pidfd into the frame.
#define COPY_SIZE -4096(SP)
#define COPY_END -4096

// func rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno)
TEXT syscall·rawVforkSyscall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MOVQ SI, DI
	MOVQ DX, SI
	MOVQ CX, DX
	XORL R10, R10
	XORL R8, R8
	MOVQ STACK_LIMIT, R9
	INCQ SIGNAL_DEPTH
	// It stays 0 if the call fails, or if the child gets memory of its own.
	MOVQ $0, COPY_SIZE
	SYSCALL
	TESTQ AX, AX
	JNE parent

	MOVQ BP, CX
	SUBQ SP, CX
	MOVQ CX, COPY_SIZE
	MOVQ SP, SI
	LEAQ COPY_END(SP), DI
	SUBQ CX, DI
	JMP copy

parent:
	DECQ SIGNAL_DEPTH
	MOVQ R9, STACK_LIMIT
	MOVQ COPY_SIZE, CX
	MOVQ SP, DI
	LEAQ COPY_END(SP), SI
	SUBQ CX, SI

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
