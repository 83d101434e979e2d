// LLVM's code calls barriers and polls through these, which also keep R9 to R15. So the code around those rare calls
// spills less.

#include "textflag.h"
#include "thread_arm64.h"

#define KEEPING(name, function) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0; \
	ENTER_FRAME; \
	STP.W (R9, R10), -16(RSP); \
	STP.W (R11, R12), -16(RSP); \
	STP.W (R13, R14), -16(RSP); \
	STP.W (R15, ZR), -16(RSP); \
	CALL function(SB); \
	MOVD 0(RSP), R15; \
	LDP 16(RSP), (R13, R14); \
	LDP 32(RSP), (R11, R12); \
	LDP 48(RSP), (R9, R10); \
	LEAVE_FRAME; \
	RET

KEEPING(runtime·preemptPollKeeping, runtime·preemptPoll)
KEEPING(runtime·writePointerKeeping, runtime·writePointer)
