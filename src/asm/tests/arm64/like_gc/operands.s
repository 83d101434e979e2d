GLOBL table<>(SB), 8, $64

TEXT ·symbols(SB), 4, $0
	MOVD	$table<>+3(SB), R1
	MOVD	table<>+8(SB), R1
	MOVD	table<>+4(SB), R1
	MOVH	R1, table<>+2(SB)
	MOVBU	table<>+1(SB), R1
	FMOVS	F1, table<>(SB)
	STP	(R1, R2), table<>(SB)
	FMOVD	$2.0, F1
	FMOVD	$-0.25, F1
	FMOVS	$0.1, F1
	FMOVD	$0.0, F1
	VMOVS	$2, V1
	VMOVD	$0x0102030405060708, V1
	VMOVQ	$1, $-1, V1
	DWORD	table<>+8(SB)
	WORD	$0xd503203f
	RET

TEXT ·registers(SB), 4, $0
	MOVD	g, R18_PLATFORM
	MOVD	R(3), LR
	MOVD	RSP, R1
	MOVD	$0, R1
	MOVW	$0, R1
	MOVB	ZR, R1
	ADD	R1<<(1+2), R2
	EOR	R1 @> 64-27, R2
	VTBL	V1.B8, [V2.B8], V3.B8
	REM	R1, R2
	UREMW	R1, R2, R3
	MSR	$0, DIT
	MSR	$1, DIT
	MRS	TPIDR_EL0, R1
	PCALIGN	$32
	UNDEF
	RET
