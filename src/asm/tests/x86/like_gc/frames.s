#include "textflag.h"
#include "funcdata.h"

TEXT ·leaf(SB), NOSPLIT, $0-16
	MOVQ	a+0(FP), AX
	MOVQ	$b+8(FP), BX
	RET

TEXT ·callsOnly(SB), NOSPLIT, $0-8
	MOVQ	a+0(FP), AX
	CALL	·leaf(SB)
	RET	·leaf(SB)

TEXT ·locals(SB), 0, $128-8
	NO_LOCAL_POINTERS
	MOVQ	AX, x-8(SP)
	MOVQ	AX, 8(SP)
	PUSHQ	a+0(FP)
	PUSHFQ
	MOVQ	y-16(SP)(CX*8), AX
	ADJSP	$128
	MOVQ	a+0(FP), AX
	ADJSP	$-128
	POPFQ
	POPQ	x-8(SP)
	RET

TEXT ·noFrame(SB), NOSPLIT|NOFRAME, $0
	CALL	AX
	CALL	*8(AX)
	CALL	*·table(SB)
	JMP	(AX)(BX*8)

TEXT ·large(SB), $65536-8
	MOVQ	a+0(FP), AX
	CALL	·leaf(SB)
	RET

TEXT ·thread(SB), NOSPLIT, $0
	MOVQ	TLS, CX
	MOVQ	0(CX)(TLS*1), AX
	MOVQ	(TLS), g
	MOVQ	0x70(FS), AX
	RET
