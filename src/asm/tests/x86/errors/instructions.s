TEXT ·f(SB), 4, $0
	FROB	AX // ERROR unrecognized instruction "FROB"
	MOVQ	(AX), (BX) // ERROR invalid instruction: MOVQ does not take these operands
	MOVL	AL, BX // ERROR invalid instruction: MOVL does not take these operands
	MOVB	AH, SI // ERROR invalid instruction: MOVB does not take these operands
	ADDQ	$0x100000000, AX // ERROR invalid instruction: ADDQ does not take these operands
	VADDPD.Z	Z0, Z1, Z2 // ERROR invalid instruction: VADDPD does not take these operands
	VADDPD.Q	Z0, Z1, Z2 // ERROR unknown suffix "Q"
	MOVQ	$missing, AX // ERROR illegal or missing addressing mode for symbol missing
	MOVQ	missing, AX // ERROR illegal or missing addressing mode for symbol missing
	MOVQ	8(FP), AX // ERROR cannot reference FP without a symbol
	MOVQ	x+8(AX), AX // ERROR expected pseudo-register after x; found AX
	MOVQ	(AX)(BX*3), AX // ERROR bad scale: 3
	MOVQ	$(1/0), AX // ERROR division by zero
	MOVQ	$0x, AX // ERROR expected integer constant, found 0x
	JMP	nowhere // ERROR undefined label nowhere
	JMP	100(PC) // ERROR branch out of range
	PCALIGN	$3 // ERROR alignment must be a power of two in the range [8, 2048], got 3
twice:
twice: // ERROR label "twice" multiply defined
	PUSHQ	AX
	RET // ERROR unbalanced PUSH/POP

TEXT ·f(SB), 4, $0 // ERROR symbol runtime.f redeclared
TEXT ·native<ABINative>(SB), 4, $8 // ERROR runtime.native is ABINative, so it must make its own frame
