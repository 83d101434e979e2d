// With a frame, the assembler saves and restores BP.
TEXT ·faults(SB), $8-8
	MOVQ p+0(FP), AX
	XORL BP, BP
	ADDQ (AX), BP
	RET

// ADJSP may name SP. After a jump, gc takes a flag that no header has defined for 0.
TEXT ·deeper(SB), $8-8
	MOVQ  p+0(FP), AX
	ADJSP $16, SP
	MOVQ  $1, BP
	ADDQ  (AX), BP
	ADJSP $-16, SP
	RET

never:
	JMP never

TEXT ·frameless(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	MOVQ $8, BP
	ADDQ (AX), BP
	RET
