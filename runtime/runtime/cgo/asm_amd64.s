#include "textflag.h"

// void crosscall2(void (*fn)(void *), void *frame, int size, size_t context)
TEXT crosscall2<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CX, DX
	JMP runtime·cgocallback(SB)

TEXT ·set_crosscall2<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ _crosscall2_ptr(SB), AX
	LEAQ crosscall2(SB), CX
	MOVQ CX, (AX)
	RET
