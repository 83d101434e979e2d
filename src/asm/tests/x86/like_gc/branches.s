#include "textflag.h"

#define TEN MOVQ $0x1122334455667788, AX
#define FORTY TEN; TEN; TEN; TEN

TEXT ·branches(SB), NOSPLIT, $8
top:	JZ	near
	JNAE	far
	JCS	3(PC)
	PCDATA	$0, $1
	NOP	AX
near:	LOCK; XADDL AX, (BX)
	JPE	-2(PC)
	LOOP	near
	JCXZQ	near
	FORTY; FORTY; FORTY
	JGT	top
	PCALIGN	$32
	XBEGIN	far
	JMP	top
first: far:
	REP; MOVSB
	RET
