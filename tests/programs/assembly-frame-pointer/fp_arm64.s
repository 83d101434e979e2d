#include "textflag.h"

// With a frame, the assembler saves R29 and R30.
TEXT ·faults(SB), $8-8
	MOVD p+0(FP), R0
	MOVD ZR, R29
	MOVD (R0), R29
	RET

TEXT ·deeper(SB), $4096-8
	MOVD p+0(FP), R0
	MOVD $1, R29
	MOVD $1, R30
	MOVD (R0), R29
	RET

// Without one, they stay as the adapter left them.
TEXT ·frameless(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	MOVD (R0), R0
	RET
