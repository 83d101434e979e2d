#include "funcdata.h"

// func sum(n int) int: n + sum(n-1). It is not NOSPLIT, so each call must check the stack.
TEXT ·sum(SB), 0, $64-16
	NO_LOCAL_POINTERS
	MOVD n+0(FP), R0
	CBZ R0, done
	SUB $1, R0
	MOVD R0, 8(RSP)
	CALL ·sum(SB)
	MOVD 16(RSP), R0
	MOVD n+0(FP), R1
	ADD R1, R0
done:
	MOVD R0, ret+8(FP)
	RET
