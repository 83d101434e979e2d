#include "textflag.h"

TEXT ·divide<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DX, CX
	MOVQ DI, DX
	MOVQ SI, AX
	DIVQ CX
	RET
