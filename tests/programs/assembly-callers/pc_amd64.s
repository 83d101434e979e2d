#include "textflag.h"

TEXT ·returnAddress(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (SP), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·callersCaller(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ 8(BP), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·beforeArguments(SB), NOSPLIT, $0-16
	LEAQ unused+0(FP), AX
	MOVQ -8(AX), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·throughCopy(SB), NOSPLIT, $0-8
	MOVQ SP, AX
	PCALIGNMAX $32, $8
	MOVQ (AX), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·bySubtraction(SB), NOSPLIT, $0-8
	MOVQ $ret+0(FP), AX
	SUBQ $8, AX
	MOVQ (AX), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·walk(SB), NOSPLIT, $16-16
	MOVQ BP, AX
	MOVQ steps+0(FP), BX

again:
	TESTQ BX, BX
	JEQ   done
	MOVQ  (AX), AX
	DECQ  BX
	JMP   again

done:
	MOVQ 8(AX), AX
	MOVQ AX, ret+8(FP)
	RET
