// gc replaces calls of these with single instructions. Upstream's assembly is only for processors that lack them.

#include "textflag.h"

#define ROUND(name, mode, software) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	CMPB ·hasRoundInstruction(SB), $0; \
	JNE 2(PC); \
	JMP software(SB); \
	ROUNDSD $mode, X0, X0; \
	RET

ROUND(·archFloor, 1, ·floor)
ROUND(·archCeil, 2, ·ceil)
ROUND(·archTrunc, 3, ·trunc)

TEXT ·hardwareFMA<ABINative>(SB), NOSPLIT|NOFRAME, $0
	VFMADD213SD X2, X1, X0
	RET
