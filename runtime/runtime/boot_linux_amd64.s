// Where the process, its threads and its signal handlers start.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

#define SYS_rt_sigreturn 15
#define SYS_clone 56
#define SYS_arch_prctl 158
#define CLONE_SETTLS 0x80000
#define ARCH_SET_FS 0x1002
// The kernel places nothing this close to the first stack.
#define UNMAPPED_BELOW_STACK (120<<20)

TEXT _rt0_amd64_linux<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP runtime·rt0_go(SB)

TEXT runtime·rt0_go<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	// A position-independent executable without C has no loader but itself.
	LEAQ runtime·linkedAt(SB), AX
	MOVQ linkedAddresses_pointers(AX), SI
	MOVQ linkedAddresses_pointersEnd(AX), DI
	SUBQ linkedAddresses_self(AX), AX

relocate:
	CMPQ SI, DI
	JEQ relocated
	MOVL (SI)(AX*1), CX
	ADDQ AX, (CX)(AX*1)
	ADDQ $4, SI
	JMP relocate

relocated:
	LEAQ runtime·m0+(m_tls+const_threadPointerOffset)(SB), SI
	MOVQ SI, 0(SI)
	MOVL $ARCH_SET_FS, DI
	MOVL $SYS_arch_prctl, AX
	SYSCALL
	MOVQ 0(SP), DI
	LEAQ 8(SP), SI
	JMP runtime·start(SB)

// A library's constructor calls this with the arguments of C's main, and with whether it is a shared one.
TEXT runtime·startLibrary<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	MOVL DI, runtime·libraryArgc(SB)
	MOVQ SI, runtime·libraryArgv(SB)
	TESTL DX, DX
	SETNE runtime·islibrary(SB)
	SETEQ runtime·isarchive(SB)
	MOVQ STACK_LIMIT, AX
	PUSHQ AX
	PUSHQ AX
	MOVQ $0, STACK_LIMIT
	CALL runtime·libpreinit(SB)
	POPQ AX
	MOVQ AX, STACK_LIMIT
	MOVQ BP, SP
	POPQ BP
	// The constructor's thread goes on meanwhile.
	LEAQ startOnOwnThread<>(SB), DI
	XORL SI, SI
	MOVQ _cgo_sys_thread_create(SB), AX
	JMP AX

TEXT startOnOwnThread<><ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVL runtime·libraryArgc(SB), DI
	MOVQ runtime·libraryArgv(SB), SI
	JMP runtime·start(SB)

// Has the arguments of C's main, which it is in a program with cgo.
TEXT runtime·start<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVL DI, R14
	MOVQ SI, R15
	XORL BP, BP
	ANDQ $-16, SP
	CALL runtime·requireProcessorLevel(SB)

	// memmove picks its strategy from the vendor and the model.
	XORL AX, AX
	CPUID
	CMPL BX, $0x756e6547 // "Genu" of "GenuineIntel"
	SETEQ runtime·isIntel(SB)
	MOVL $1, AX
	CPUID
	MOVL AX, runtime·processorVersionInfo(SB)

	LEAQ runtime·m0(SB), R12
	LEAQ runtime·g0(SB), R13
	MOVQ R13, m_g0(R12)
	MOVQ R12, g_m(R13)
	MOVQ SP, (g_stack+stack_hi)(R13)
	LEAQ -const_firstThreadStackSize(SP), AX
	MOVQ AX, (g_stack+stack_lo)(R13)

	// runtime/cgo corrects the lower bound.
	MOVQ _cgo_init(SB), AX
	TESTQ AX, AX
	JEQ bounded
	MOVQ R13, DI
	LEAQ runtime·adoptThread(SB), SI
	XORL DX, DX
	XORL CX, CX
	CALL AX

	// With musl it gives 0, and the write barrier would take the whole heap for this stack.
	CMPQ (g_stack+stack_lo)(R13), $0
	JNE bounded
	LEAQ -UNMAPPED_BELOW_STACK(SP), AX
	MOVQ AX, (g_stack+stack_lo)(R13)

bounded:
	MOVQ (g_stack+stack_lo)(R13), AX
	ADDQ $const_stackGuard, AX
	MOVQ AX, g_stackguard0(R13)
	SWITCH_TO(R13, AX)
	MOVL R14, DI
	MOVQ R15, SI
	CALL runtime·boot(SB)
	UD2

// C calls this on each thread that it starts for the runtime, whose words may be those of an earlier thread.
TEXT runtime·adoptThread<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, CURRENT_G
	MOVQ $0, STACK_LIMIT
	RET

// func clone(flags int32, stk, mp, gp, fn unsafe.Pointer) int32
TEXT runtime·clone<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	MOVQ R8, BX
	MOVQ CX, R9
	MOVL DI, DI
	TESTQ R9, R9
	JEQ ask
	MOVQ DX, g_m(R9)
	MOVQ R9, (m_tls+const_threadPointerOffset-8)(DX)
	LEAQ (m_tls+const_threadPointerOffset)(DX), R8
	MOVQ R8, 0(R8)
	ORL $CLONE_SETTLS, DI

ask:
	XORL DX, DX
	XORL R10, R10
	MOVL $SYS_clone, AX
	SYSCALL
	TESTQ AX, AX
	JEQ child
	POPQ BX
	RET

child:
	XORL BP, BP
	CALL BX
	UD2

TEXT runtime·mstart<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), AX
	MOVQ SP, m_startSP(AX)
	XORL BP, BP
	ANDQ $-16, SP
	CALL runtime·mstart0(SB)
	UD2

TEXT runtime·stackLimitAddress<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(FS), AX
	ADDQ $const_limitOffset, AX
	RET

TEXT runtime·setStackLimit<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, STACK_LIMIT
	RET

TEXT runtime·signalDepth<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ SIGNAL_DEPTH, AX
	RET

// A goroutine's function returns to the second byte.
TEXT runtime·goexit<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	BYTE $0x90
	CALL runtime·goexit1(SB)
	UD2

// A handler runs without stack checks, since it starts out on another stack than the current goroutine's.
#define HANDLE_SIGNAL(handler) \
	PUSHQ BP; \
	MOVQ SP, BP; \
	MOVQ STACK_LIMIT, AX; \
	PUSHQ AX; \
	PUSHQ AX; \
	INCQ SIGNAL_DEPTH; \
	MOVQ $0, STACK_LIMIT; \
	CALL handler(SB); \
	POPQ AX; \
	POPQ AX; \
	MOVQ AX, STACK_LIMIT; \
	DECQ SIGNAL_DEPTH; \
	POPQ BP; \
	RET

TEXT runtime·sigtramp<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	HANDLE_SIGNAL(runtime·sigtrampgo)

TEXT runtime·cgoSigtramp<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	HANDLE_SIGNAL(runtime·handleSignalAmidC)

// func sigfwd(fn uintptr, sig uint32, info *siginfo, ctx unsafe.Pointer)
// A handler in C may leave by longjmp. So it runs with checks on, and with a limit that the next check corrects.
TEXT runtime·sigfwd<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	MOVQ DI, AX
	MOVL SI, DI
	MOVQ DX, SI
	MOVQ CX, DX
	MOVQ $-1, STACK_LIMIT
	DECQ SIGNAL_DEPTH
	CALL AX
	INCQ SIGNAL_DEPTH
	MOVQ $0, STACK_LIMIT
	POPQ BP
	RET

// Debuggers recognise a signal frame by exactly these instructions.
TEXT runtime·sigreturn__sigaction<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ $SYS_rt_sigreturn, AX
	SYSCALL
	UD2

// A fault is made to look like a call to here, from any alignment of the stack.
TEXT runtime·sigpanic0<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	ANDQ $-16, SP
	CALL runtime·sigpanic(SB)
	UD2

// No signal preempts a goroutine.
TEXT runtime·asyncPreempt<ABINative>(SB), NOSPLIT|NOFRAME, $0
	UD2
