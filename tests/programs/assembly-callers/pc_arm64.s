#include "textflag.h"

TEXT ·returnAddress(SB), NOSPLIT|NOFRAME, $0-8
	MOVD R30, ret+0(FP)
	RET

TEXT ·callersCaller(SB), NOSPLIT|NOFRAME, $0-8
	MOVD 8(R29), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·beforeArguments(SB), NOSPLIT, $16-16
	MOVD 0(RSP), R0
	MOVD R0, ret+8(FP)
	RET

TEXT ·throughCopy(SB), NOSPLIT, $0-8
	MOVD LR, R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·bySubtraction(SB), NOSPLIT, $16-8
	MOVD 8(R29), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·walk(SB), NOSPLIT, $16-16
	MOVD R29, R0
	MOVD steps+0(FP), R1

again:
	CBZ  R1, done
	MOVD (R0), R0
	SUB  $1, R1
	B    again

done:
	MOVD 8(R0), R0
	MOVD R0, ret+8(FP)
	RET
