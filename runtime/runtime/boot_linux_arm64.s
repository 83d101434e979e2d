// Where the process, its threads and its signal handlers start.

#include "go_asm.h"
#include "textflag.h"
#include "thread_arm64.h"

#define SYS_write 64
#define SYS_exit_group 94
#define SYS_clone 220
#define CLONE_SETTLS 0x80000

TEXT _rt0_arm64_linux<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP runtime·rt0_go(SB)

TEXT runtime·rt0_go<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
#ifdef GOARM64_LSE
	CALL requireAtomics<>(SB)
#endif
	MOVD $runtime·m0(SB), R9
	MOVD $runtime·g0(SB), R21
	ADD $(m_tls+const_threadPointerOffset), R9, R10
	MSR R10, TPIDR_EL0
	NOTE_SWITCH(R10)
	MOVD R21, m_g0(R9)
	MOVD R9, g_m(R21)
	MOVD RSP, R11
	SUB $const_firstThreadStackSize, R11, R10
	STP (R10, R11), (g_stack)(R21)
	ADD $const_stackGuard, R10
	MOVD R10, g_stackguard0(R21)
	MOVD 0(RSP), R0
	ADD $8, R11, R1
	MOVD ZR, R29
	CALL runtime·boot(SB)
	UNDEF

#ifdef GOARM64_LSE
#define REFUSAL_BYTES 64
DATA refusal<>+0(SB)/REFUSAL_BYTES, $"This program can only run on ARM64 processors with LSE support.\n"
GLOBL refusal<>(SB), RODATA, $REFUSAL_BYTES

// The kernel answers for this register. Its sixth group of four bits is 0 on a processor without LSE.
TEXT requireAtomics<><ABINative>(SB), NOSPLIT|NOFRAME, $0
	MRS ID_AA64ISAR0_EL1, R0
	TST $(15<<20), R0
	BEQ lacking
	RET

lacking:
	MOVD $2, R0
	MOVD $refusal<>(SB), R1
	MOVD $REFUSAL_BYTES, R2
	MOVD $SYS_write, R8
	SVC
	MOVD $1, R0
	MOVD $SYS_exit_group, R8
	SVC
	UNDEF
#endif

// func clone(flags int32, stk, mp, gp, fn unsafe.Pointer) int32
TEXT runtime·clone<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD R3, R9
	MOVD R4, R10
	MOVWU R0, R0
	CBZ R9, ask
	MOVD R2, g_m(R9)
	ADD $(m_tls+const_threadPointerOffset), R2, R3
	MOVD R9, CURRENT_G(R3)
	ORR $CLONE_SETTLS, R0

ask:
	MOVD ZR, R2
	MOVD ZR, R4
	MOVD $SYS_clone, R8
	SVC
	CBZ R0, child
	RET

child:
	MOVD R9, R21
	MOVD ZR, R29
	CALL (R10)
	UNDEF

TEXT runtime·mstart<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVD ZR, R29
	CALL runtime·mstart0(SB)
	UNDEF

TEXT runtime·setg<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD R0, R21
	NOTE_SWITCH(R16)
	RET

TEXT runtime·signalDepth<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MRS TPIDR_EL0, R0
	MOVD SIGNAL_DEPTH(R0), R0
	RET

// A goroutine's function returns to the second instruction.
TEXT runtime·goexit<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	NOOP
	CALL runtime·goexit1(SB)
	UNDEF

// A handler runs without stack checks, since it starts out on another stack than the current goroutine's. The kernel
// restores every register afterwards.
TEXT runtime·sigtramp<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	ENTER_FRAME
	CHANGE_SIGNAL_DEPTH(ADD)
	MOVD CURRENT_G(R16), R21
	CALL runtime·sigtrampgo(SB)
	CHANGE_SIGNAL_DEPTH(SUB)
	LEAVE_FRAME
	RET

// func sigfwd(fn uintptr, sig uint32, info *siginfo, ctx unsafe.Pointer)
TEXT runtime·sigfwd<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD R0, R16
	MOVWU R1, R0
	MOVD R2, R1
	MOVD R3, R2
	JMP (R16)

// A fault is made to look like a call to here. Assembly may keep its link just below the stack pointer.
TEXT runtime·sigpanic0<ABINative>(SB), NOSPLIT|NOFRAME, $0
	SUB $16, RSP
	ENTER_FRAME
	CALL runtime·sigpanic(SB)
	UNDEF

// No signal preempts a goroutine, and no program has C.
#define ABSENT(name) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	UNDEF

ABSENT(runtime·asyncPreempt)
ABSENT(runtime·asmcgocall)
ABSENT(runtime·asmcgocall_no_g)
ABSENT(runtime·callLazily)
ABSENT(runtime·cgocallback)
ABSENT(runtime·cgoSigtramp)
ABSENT(runtime·membarrier)
