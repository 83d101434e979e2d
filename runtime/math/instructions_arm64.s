// gc replaces calls of these with single instructions. Upstream's assembly would pass each value through the stack.

#include "textflag.h"

#define ROUND(name, instruction) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	instruction F0, F0; \
	RET

ROUND(·archFloor, FRINTMD)
ROUND(·archCeil, FRINTPD)
ROUND(·archTrunc, FRINTZD)

TEXT ·hardwareFMA<ABINative>(SB), NOSPLIT|NOFRAME, $0
	FMADDD F1, F2, F0, F0
	RET
