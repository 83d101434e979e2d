// LLVM's code calls barriers and polls through these, which keep every integer register but R11. So the code around
// those rare calls spills nothing.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

#define CALL_KEEPING(function) \
	PUSHQ BP; MOVQ SP, BP; \
	PUSHQ AX; PUSHQ CX; PUSHQ DX; PUSHQ SI; PUSHQ DI; PUSHQ R8; PUSHQ R9; PUSHQ R10; \
	CALL function(SB); \
	POPQ R10; POPQ R9; POPQ R8; POPQ DI; POPQ SI; POPQ DX; POPQ CX; POPQ AX; \
	POPQ BP; \
	RET

TEXT runtime·preemptPollKeeping<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	CALL_KEEPING(runtime·preemptPoll)

// Logs in place for an ordinary goroutine, a slot outside its stack and a buffer that has room.
TEXT runtime·writePointerKeeping<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	PUSHQ AX
	MOVQ CURRENT_G, R11
	TESTQ R11, R11
	JEQ done
	CMPQ DI, (g_stack+stack_lo)(R11)
	JCS outside
	CMPQ DI, (g_stack+stack_hi)(R11)
	JCS done

outside:
	MOVQ g_m(R11), AX
	CMPQ R11, m_curg(AX)
	JNE general
	MOVQ m_p(AX), AX
	TESTQ AX, AX
	JEQ done
	MOVQ (p_wbBuf+wbBuf_next)(AX), R11
	ADDQ $16, R11
	CMPQ R11, (p_wbBuf+wbBuf_end)(AX)
	JHI general
	MOVQ R11, (p_wbBuf+wbBuf_next)(AX)
	MOVQ (DI), AX
	MOVQ AX, -16(R11)
	MOVQ SI, -8(R11)

done:
	POPQ AX
	RET

general:
	POPQ AX
	CALL_KEEPING(runtime·writePointer)
