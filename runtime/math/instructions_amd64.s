// gc replaces calls of these with single instructions. So does the LLVM backend, which lists them again.

#include "textflag.h"

#define ROUND(name, mode) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	ROUNDSD $mode, X0, X0; \
	RET

ROUND(·roundToEvenByInstruction, 0)
ROUND(·floorByInstruction, 1)
ROUND(·ceilByInstruction, 2)
ROUND(·truncByInstruction, 3)

TEXT ·hardwareFMA<ABINative>(SB), NOSPLIT|NOFRAME, $0
	VFMADD213SD X2, X1, X0
	RET
