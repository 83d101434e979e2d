// The assembly of libc_amd64.go.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

// The system's loader leads here in a program that has libraries and no C main.
TEXT runtime·startFromLoader<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVQ 0(SP), DI
	LEAQ 8(SP), SI
	JMP runtime·start(SB)

// Has the thread's g0.
TEXT runtime·libcEnterThread<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	PUSHQ BP
	SUBQ $48, SP
	SAVE_REGISTERS(0, SP)
	CALL runtime·adoptThread(SB)
	CALL runtime·mstart(SB)
	LOAD_REGISTERS(0, SP)
	ADDQ $48, SP
	POPQ BP
	RET

// Takes an argset. The offsets of arguments that the function lacks repeat an earlier one.
#define SET_ID(name, function, second, third) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	PUSHQ DI; \
	MOVQ argset_args(DI), AX; \
	MOVQ 0(AX), DI; \
	MOVQ second(AX), SI; \
	MOVQ third(AX), DX; \
	CALL function(SB); \
	TESTL AX, AX; \
	JEQ 3(PC); \
	CALL C·__errno_location(SB); \
	MOVL (AX), AX; \
	MOVL AX, AX; \
	POPQ DI; \
	MOVQ AX, argset_retval(DI); \
	RET

SET_ID(runtime·libcSetegid, C·setegid, 0, 0)
SET_ID(runtime·libcSeteuid, C·seteuid, 0, 0)
SET_ID(runtime·libcSetgid, C·setgid, 0, 0)
SET_ID(runtime·libcSetuid, C·setuid, 0, 0)
SET_ID(runtime·libcSetgroups, C·setgroups, 8, 8)
SET_ID(runtime·libcSetregid, C·setregid, 8, 8)
SET_ID(runtime·libcSetreuid, C·setreuid, 8, 8)
SET_ID(runtime·libcSetresgid, C·setresgid, 8, 16)
SET_ID(runtime·libcSetresuid, C·setresuid, 8, 16)
