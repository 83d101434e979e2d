// Where the process, its threads and its signal handlers start.

#include "go_asm.h"
#include "textflag.h"
#include "thread.h"

#define SYS_rt_sigreturn 15
#define SYS_arch_prctl 158
#define ARCH_SET_FS 0x1002

TEXT _rt0_amd64_linux<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP runtime·rt0_go(SB)

TEXT runtime·rt0_go<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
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
	LEAQ (m_tls+8)(R12), SI
	MOVL $ARCH_SET_FS, DI
	MOVL $SYS_arch_prctl, AX
	SYSCALL

	LEAQ runtime·g0(SB), R13
	MOVQ R13, m_g0(R12)
	MOVQ R12, g_m(R13)
	MOVQ SP, (g_stack+stack_hi)(R13)
	LEAQ -const_firstThreadStackSize(SP), AX
	MOVQ AX, (g_stack+stack_lo)(R13)
	ADDQ $const_stackGuard, AX
	MOVQ AX, g_stackguard0(R13)
	SWITCH_TO(R13, AX)

	MOVQ 0(SP), DI
	LEAQ 8(SP), SI
	XORL BP, BP
	ANDQ $-16, SP
	CALL runtime·boot(SB)
	UD2

TEXT runtime·mstart<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	XORL BP, BP
	ANDQ $-16, SP
	CALL runtime·mstart0(SB)
	UD2

// A goroutine's function returns to the second byte.
TEXT runtime·goexit<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	BYTE $0x90
	CALL runtime·goexit1(SB)
	UD2

// The handler runs without stack checks, since it starts out on another stack than the current goroutine's.
TEXT runtime·sigtramp<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	MOVQ STACK_LIMIT, AX
	PUSHQ AX
	PUSHQ AX
	INCQ SIGNAL_DEPTH
	MOVQ $0, STACK_LIMIT
	CALL runtime·sigtrampgo(SB)
	POPQ AX
	POPQ AX
	MOVQ AX, STACK_LIMIT
	DECQ SIGNAL_DEPTH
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

// Reachable only with cgo, or by preemption from a signal, and neither exists.
#define NEVER_CALLED(name) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	UD2

NEVER_CALLED(runtime·asmcgocall)
NEVER_CALLED(runtime·asmcgocall_no_g)
NEVER_CALLED(runtime·cgocallback)
NEVER_CALLED(runtime·cgoSigtramp)
NEVER_CALLED(runtime·asyncPreempt)
