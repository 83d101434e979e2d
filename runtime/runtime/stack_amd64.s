// The slow path of the stack check, and the jumps that may cross between the segments of a goroutine's stack.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

// Called from a prologue, with the frame's size in R10 and the size of the stack arguments in R11. The return
// address is that of a RET, and the function's body follows it. Only AX, R10 and R11 are free.
TEXT __morestack<ABINative>(SB), NOSPLIT|NOFRAME, $0
	CMPQ SIGNAL_DEPTH, $0
	JNE unchecked

check:
	MOVQ CURRENT_G, AX
	MOVQ (g_stack+stack_lo)(AX), AX
	LEAQ const_stackGuard(AX)(R10*1), AX
	CMPQ SP, AX
	JHI interrupted

	// In a system call, or in the child of a fork, only what gc leaves unchecked runs. The guard has room for that.
	MOVQ CURRENT_G, AX
	CMPB g_throwsplit(AX), $0
	JNE resume
	CMPQ g_stackguard0(AX), $const_stackFork
	JEQ resume

	MOVQ g_segment(AX), AX
	TESTQ AX, AX
	JEQ grow
	MOVQ stackSegment_inner(AX), AX
	TESTQ AX, AX
	JEQ grow
	MOVQ stackSegment_room(AX), AX
	SUBQ R11, AX
	CMPQ AX, R10
	JLT grow

	// Make a frame that returns straight to the function's caller, and run the body on the next segment.
	POPQ AX
	PUSHQ BP
	MOVQ SP, BP
	PUSHQ AX
	MOVQ CURRENT_G, R10
	MOVQ g_segment(R10), AX
	MOVQ SP, stackSegment_sp(AX)
	MOVQ stackSegment_inner(AX), AX
	MOVB $1, stackSegment_entered(AX)
	MOVQ AX, g_segment(R10)
	USE_SEGMENT(R10, AX)
	MOVQ (g_stack+stack_hi)(R10), AX
	SUBQ R11, AX
	ANDQ $-16, AX
	MOVQ AX, SP

arguments:
	SUBQ $8, R11
	JLT enter
	MOVQ 16(BP)(R11*1), AX
	MOVQ AX, 0(SP)(R11*1)
	JMP arguments

enter:
	MOVQ -8(BP), AX
	INCQ AX
	JMP runtime·onSegment(SB)

grow:
	LEAQ runtime·growStack(SB), AX
	CALL runtime·callFromPrologue(SB)
	JMP check

interrupted:
	LEAQ runtime·preemptPoll(SB), AX
	CALL runtime·callFromPrologue(SB)
	JMP resume

unchecked:
	MOVQ $0, STACK_LIMIT

resume:
	INCQ 0(SP)
	RET

// lld calls this instead where the callee's object has no stack checks. Ours that have none need no more room.
TEXT __morestack_non_split<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP __morestack(SB)

// The unwinder knows a crossing by the return address of this call.
TEXT runtime·onSegment<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	CALL AX
	MOVQ CURRENT_G, R10
	LEAQ -8(BP), SP
	LEAVE_SEGMENT(R10, R11)
	POPQ R10
	POPQ BP
	PUSHQ R10
	RET

// Calls AX with R10 and R11 as its arguments, and keeps the arguments of the function whose prologue this is.
TEXT runtime·callFromPrologue<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	// The stack holds three return addresses. Link two frames, so that the function and its caller both show.
	SUBQ $168, SP
	MOVQ DI, 0(SP)
	MOVQ SI, 8(SP)
	MOVQ DX, 16(SP)
	MOVQ CX, 24(SP)
	MOVQ R8, 32(SP)
	MOVQ R9, 40(SP)
	MOVQ R10, 48(SP)
	MOVQ R11, 56(SP)
	MOVQ X0, 64(SP)
	MOVQ X1, 72(SP)
	MOVQ X2, 80(SP)
	MOVQ X3, 88(SP)
	MOVQ X4, 96(SP)
	MOVQ X5, 104(SP)
	MOVQ X6, 112(SP)
	MOVQ X7, 120(SP)
	MOVQ $0, 128(SP)
	MOVQ 176(SP), CX
	MOVQ CX, 144(SP)
	MOVQ BP, 176(SP)
	LEAQ 176(SP), CX
	MOVQ CX, 136(SP)
	LEAQ 136(SP), BP
	MOVQ R10, DI
	MOVQ R11, SI
	CALL AX
	MOVQ 176(SP), BP
	MOVQ 144(SP), CX
	MOVQ CX, 176(SP)
	MOVQ 0(SP), DI
	MOVQ 8(SP), SI
	MOVQ 16(SP), DX
	MOVQ 24(SP), CX
	MOVQ 32(SP), R8
	MOVQ 40(SP), R9
	MOVQ 48(SP), R10
	MOVQ 56(SP), R11
	MOVQ 64(SP), X0
	MOVQ 72(SP), X1
	MOVQ 80(SP), X2
	MOVQ 88(SP), X3
	MOVQ 96(SP), X4
	MOVQ 104(SP), X5
	MOVQ 112(SP), X6
	MOVQ 120(SP), X7
	ADDQ $168, SP
	RET

#define MARK_FRAME(frame) \
	SAVE_REGISTERS(deferFrame_registers, frame); \
	MOVQ BP, deferFrame_bp(frame); \
	LEAQ 8(SP), AX; \
	MOVQ AX, deferFrame_sp(frame); \
	MOVQ 0(SP), AX; \
	MOVQ AX, deferFrame_pc(frame)

// func deferMark(frame *deferFrame) bool
TEXT runtime·deferMark<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MARK_FRAME(DI)
	XORL AX, AX
	RET

// func callAbortable(fn func(), frame *deferFrame)
TEXT runtime·callAbortable<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MARK_FRAME(SI)
	MOVQ 0(DI), AX
	JMP AX

// func resumeFrame(frame *deferFrame)
TEXT runtime·resumeFrame<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ deferFrame_sp(DI), SP
	MOVQ deferFrame_bp(DI), BP
	MOVQ CURRENT_G, CX

search:
	CMPQ SP, (g_stack+stack_lo)(CX)
	JCS outwards
	CMPQ SP, (g_stack+stack_hi)(CX)
	JCS resume

outwards:
	LEAVE_SEGMENT(CX, AX)
	JMP search

resume:
	LOAD_REGISTERS(deferFrame_registers, DI)
	MOVQ deferFrame_pc(DI), CX
	MOVL $1, AX
	JMP CX

// func withStackArea(size uintptr, fn func(state, area unsafe.Pointer), state unsafe.Pointer)
TEXT runtime·withStackArea<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	ADDQ $15, DI
	ANDQ $-16, DI
	MOVQ SP, R11
	SUBQ DI, R11
	CMPQ R11, STACK_LIMIT
	JHI body
	MOVQ DI, R10
	XORL R11, R11
	CALL __morestack(SB)
	RET

body:
	PUSHQ BP
	MOVQ SP, BP
	PXOR X0, X0

reserve:
	SUBQ $16, DI
	JLT call
	SUBQ $16, SP
	MOVUPS X0, 0(SP)
	JMP reserve

call:
	MOVQ DX, DI
	MOVQ SI, DX
	MOVQ SP, SI
	CALL 0(DX)
	MOVQ BP, SP
	POPQ BP
	RET
