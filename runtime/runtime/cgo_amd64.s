// Calls of C, which runs on the thread's own stack, and its calls back. Both sides have the same convention.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

#define SYS_sched_yield 24
#define SYS_membarrier 324

// Leaves the same frame as systemstack, for the goroutine in AX.
#define LEAVE_FRAME \
	PUSHQ BP; \
	MOVQ SP, BP; \
	SUBQ $48, SP; \
	SAVE_REGISTERS(0, SP); \
	MOVQ AX, 40(SP); \
	LEAQ runtime·systemstack_switch+1(SB), DX; \
	MOVQ DX, (g_sched+gobuf_pc)(AX); \
	MOVQ SP, (g_sched+gobuf_sp)(AX); \
	MOVQ BP, (g_sched+gobuf_bp)(AX)

// Calls DI with SI on the system stack of the m in CX, and then has the goroutine there. C makes no stack checks, so
// the limit stays the goroutine's. Assembly that is called so, such as purego's, may keep no register.
#define CALL_C \
	MOVQ m_g0(CX), DX; \
	MOVQ DX, CURRENT_G; \
	MOVQ (g_sched+gobuf_sp)(DX), SP; \
	MOVQ DI, AX; \
	MOVQ SI, DI; \
	CALL AX; \
	MOVQ -8(BP), CX; \
	MOVQ CX, CURRENT_G; \
	LEAQ -48(BP), SP; \
	LOAD_REGISTERS(0, SP)

// func callLazily(fn, arg unsafe.Pointer) (errno int32, isDone bool)
TEXT runtime·callLazily<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), CX
	MOVQ m_p(CX), R8
	LEAVE_FRAME
	MOVL $1, m_inC(CX)
	MOVBLZX runtime·sched+schedt_gcwaiting(SB), DX
	ORB runtime·sched+schedt_sysmonwait(SB), DX
	ORL p_runSafePointFn(R8), DX
	JNE decline
	CALL_C
	MOVQ g_m(CX), SI
	MOVL $1, DX

leave:
	MOVL $0, m_inC(SI)

check:
	CMPL m_claim(SI), $0
	JNE wait
	MOVQ BP, SP
	POPQ BP
	RET

wait:
	MOVL AX, DI
	MOVL $SYS_sched_yield, AX
	SYSCALL
	MOVL DI, AX
	JMP check

decline:
	MOVQ CX, SI
	XORL DX, DX
	JMP leave

// func membarrier(command int) (errno int)
TEXT runtime·membarrier<ABINative>(SB), NOSPLIT|NOFRAME, $0
	XORL SI, SI
	XORL DX, DX
	MOVL $SYS_membarrier, AX
	SYSCALL
	NEGQ AX
	RET

// func asmcgocall(fn, arg unsafe.Pointer) int32
TEXT runtime·asmcgocall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CURRENT_G, AX
	TESTQ AX, AX
	JEQ stay
	MOVQ g_m(AX), CX
	CMPQ AX, m_curg(CX)
	JNE stay
	LEAVE_FRAME
	CALL_C
	MOVQ BP, SP
	POPQ BP
	RET

stay:
	JMP runtime·asmcgocall_no_g(SB)

TEXT runtime·asmcgocall_no_g<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MOVQ SI, DI
	JMP AX

// Assembly calls this name with C's registers, and with a stack of any alignment.
TEXT crosscall2(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	ANDQ $-16, SP
	MOVQ CX, DX
	CALL runtime·cgocallback<ABINative>(SB)
	MOVQ BP, SP
	POPQ BP
	RET

// func cgocallback(fn, frame, ctxt uintptr)
// With no function, the frame is the g0 of a thread of C's that is ending.
TEXT runtime·cgocallback<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	SUBQ $callbackFrame__size, SP
	SAVE_REGISTERS(callbackFrame_registers, SP)
	MOVQ STACK_LIMIT, AX
	MOVQ AX, callbackFrame_limit(SP)
	MOVQ $0, STACK_LIMIT
	MOVQ CURRENT_G, R15
	TESTQ DI, DI
	JEQ ending
	MOVQ DI, R12
	MOVQ SI, R13
	MOVQ DX, R14
	TESTQ R15, R15
	JEQ borrow
	MOVQ g_m(R15), AX
	CMPL m_inC(AX), $0
	JNE convert

enter:
	// The system stack now starts below this frame.
	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), AX
	MOVQ m_g0(AX), R12
	MOVQ m_curg(AX), R13
	MOVQ (g_sched+gobuf_sp)(R12), AX
	MOVQ AX, callbackFrame_systemSP(SP)
	MOVQ SP, (g_sched+gobuf_sp)(R12)
	MOVUPS (g_syscallRegisters+0)(R13), X0
	MOVUPS (g_syscallRegisters+16)(R13), X1
	MOVQ (g_syscallRegisters+32)(R13), AX
	MOVUPS X0, (callbackFrame_syscallRegisters+0)(SP)
	MOVUPS X1, (callbackFrame_syscallRegisters+16)(SP)
	MOVQ AX, (callbackFrame_syscallRegisters+32)(SP)

	// On the goroutine's stack this looks like a call from where it left off.
	MOVQ SP, BX
	MOVQ (g_sched+gobuf_sp)(R13), AX
	MOVQ (g_sched+gobuf_pc)(R13), CX
	MOVQ CX, -8(AX)
	MOVQ (g_sched+gobuf_bp)(R13), CX
	MOVQ CX, -16(AX)
	MOVQ R13, CURRENT_G
	LEAQ -16(AX), SP
	MOVQ SP, BP
	MOVQ (g_stack+stack_lo)(R13), AX
	ADDQ $const_stackGuard, AX
	MOVQ AX, STACK_LIMIT
	CALL runtime·cgocallbackg(SB)

	MOVQ 0(SP), AX
	MOVQ AX, (g_sched+gobuf_bp)(R13)
	MOVQ 8(SP), AX
	MOVQ AX, (g_sched+gobuf_pc)(R13)
	LEAQ 16(SP), AX
	MOVQ AX, (g_sched+gobuf_sp)(R13)
	MOVQ R12, CURRENT_G
	MOVQ BX, SP
	LEAQ callbackFrame__size(SP), BP
	MOVQ callbackFrame_systemSP(SP), AX
	MOVQ AX, (g_sched+gobuf_sp)(R12)

	// A thread keeps the m that it borrowed if it can be told of its end.
	TESTQ R15, R15
	JNE leave
	MOVQ _cgo_pthread_key_created(SB), AX
	CMPQ (AX), $0
	JNE leave

giveBack:
	MOVQ $0, STACK_LIMIT
	CALL runtime·dropm(SB)

leave:
	MOVQ callbackFrame_limit(SP), AX
	MOVQ AX, STACK_LIMIT
	LOAD_REGISTERS(callbackFrame_registers, SP)
	MOVQ BP, SP
	POPQ BP
	RET

ending:
	MOVQ SI, CURRENT_G
	JMP giveBack

convert:
	MOVQ AX, DI
	CALL runtime·convertForCallback(SB)
	JMP resume

borrow:
	CALL runtime·needAndBindM(SB)
	MOVQ CURRENT_G, AX
	MOVQ SP, (g_sched+gobuf_sp)(AX)

resume:
	MOVQ R12, DI
	MOVQ R13, SI
	MOVQ R14, DX
	JMP enter
