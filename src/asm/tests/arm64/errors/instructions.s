TEXT ·f(SB), 4, $0
	FROB	R1 // ERROR unrecognized instruction "FROB"
	MOVD	(R1), (R2) // ERROR invalid instruction: MOVD does not take these operands
	MOVD.X	(R1), R2 // ERROR unknown suffix "X"
	MOVD.P	256(R1), R2 // ERROR invalid instruction: MOVD does not take these operands
	MOVD.P	8(R1), R1 // ERROR invalid instruction: MOVD does not take these operands
	MOVD	RSP, (R1) // ERROR invalid instruction: MOVD does not take these operands
	MOVD	R27, ·v(SB) // ERROR invalid instruction: MOVD does not take these operands
	MOVD	(R1)(R2<<2), R3 // ERROR invalid instruction: MOVD does not take these operands
	MOVD	(ZR), R1 // ERROR expected base register
	MOVD	8(FP), R1 // ERROR cannot reference FP without a symbol
	MOVD	$missing, R1 // ERROR illegal or missing addressing mode for symbol missing
	ADD	$0x12345678, R27, R1 // ERROR invalid instruction: ADD does not take these operands
	ADD.P	R1, R2 // ERROR invalid instruction: ADD does not take these operands
	ADD	R1@>3, R2 // ERROR invalid instruction: ADD does not take these operands
	ADDW	R1<<32, R2 // ERROR invalid instruction: ADDW does not take these operands
	ADD	R1<<64, R2 // ERROR shift count 64 is out of range
	ADD	R1.UXTQ, R2 // ERROR unknown register extension UXTQ
	AND	R1, RSP // ERROR invalid instruction: AND does not take these operands
	UBFX	$60, R1, $5, R2 // ERROR invalid instruction: UBFX does not take these operands
	LDP	(R1), (R2, R2) // ERROR invalid instruction: LDP does not take these operands
	LDP	(R1), (F2, F3) // ERROR invalid instruction: LDP does not take these operands
	CSET	AL, R1 // ERROR invalid instruction: CSET does not take these operands
	VADD	V1.S4, V2.S2, V3.S4 // ERROR invalid instruction: VADD does not take these operands
	VADD	V1.S3, V2.S4, V3.S4 // ERROR unknown arrangement S3
	VMOV	V1.S[4], R1 // ERROR lane 4 is out of range
	VUSHR	$0, V1.S4, V2.S4 // ERROR invalid instruction: VUSHR does not take these operands
	VLD1	(R1), [V1.S4, V3.S4] // ERROR a list must hold up to four consecutive vector registers of one arrangement
	VLD1.P	8(R1), [V1.S4] // ERROR invalid instruction: VLD1 does not take these operands
	TBZ	$64, R1, 1(PC) // ERROR invalid instruction: TBZ does not take these operands
	BEQ	·f(SB) // ERROR expected a label
	B	nowhere // ERROR undefined label nowhere
	B	100(PC) // ERROR branch out of range

TEXT ·odd(SB), 4, $4 // ERROR frame size 4 must be a multiple of 8, and not negative
TEXT ·bare(SB), 516, $8 // ERROR NOFRAME functions must have a frame size of 0, not 8
