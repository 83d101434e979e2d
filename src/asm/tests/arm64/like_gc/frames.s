#include "textflag.h"

#define USE \
	MOVD	a+0(FP), R0 \
	MOVD	$b+8(FP), R1 \
	LDP	c+16(FP), (R2, R3) \
	MOVD	R0, x-8(SP) \
	MOVD	R1, 8(RSP) \
	FMOVD	F0, r+32(FP)

TEXT ·leaf(SB), $16; USE; RET
TEXT ·oddLeaf(SB), $24; USE; RET ·leaf(SB)
TEXT ·largeLeaf(SB), $240; USE; RET
TEXT ·hugeLeaf(SB), $20000; MOVD a+0(FP), R0; RET
TEXT ·bare(SB), $0; CALL ·leaf(SB); MOVD a+0(FP), R0; RET
TEXT ·caller(SB), $16; USE; CALL ·leaf(SB); RET
TEXT ·oddCaller(SB), $24; USE; CALL ·leaf(SB); RET ·leaf(SB)
TEXT ·largeCaller(SB), $5000; CALL ·leaf(SB); MOVD a+0(FP), R0; RET
TEXT ·noFrame(SB), NOSPLIT|NOFRAME, $0; CALL ·leaf(SB); MOVD a+0(FP), R0; RET
TEXT ·oldNoFrame(SB), NOSPLIT, $-8; CALL (R1); MOVD a+0(FP), R0; RET

// The arguments, without the pseudo-register.
TEXT ·byHand(SB), NOSPLIT, $16
	MOVD	40(RSP), R0
	ADD	$40, RSP, R1
	CALL	·leaf(SB)
	RET
