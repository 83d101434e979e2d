// The two ends of a reflective call. Both keep the registers in the layout of type registers.

#include "textflag.h"

#define LOAD_WORDS(base) \
	LDP 0(base), (R0, R1); \
	LDP 16(base), (R2, R3); \
	LDP 32(base), (R4, R5); \
	LDP 48(base), (R6, R7); \
	FLDPD 64(base), (F0, F1); \
	FLDPD 80(base), (F2, F3); \
	FLDPD 96(base), (F4, F5); \
	FLDPD 112(base), (F6, F7)

#define STORE_WORDS(base) \
	STP (R0, R1), 0(base); \
	STP (R2, R3), 16(base); \
	STP (R4, R5), 32(base); \
	STP (R6, R7), 48(base); \
	FSTPD (F0, F1), 64(base); \
	FSTPD (F2, F3), 80(base); \
	FSTPD (F4, F5), 96(base); \
	FSTPD (F6, F7), 112(base)

// func callRegisters(code uintptr, registers *registers, stack unsafe.Pointer, stackWords int)
TEXT reflect·callRegisters<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	STP.W (R29, R30), -16(RSP)
	MOVD RSP, R29
	STP.W (R1, ZR), -16(RSP)
	MOVD RSP, R9
	SUB R3<<3, R9
	AND $~15, R9
	MOVD R9, RSP

arguments:
	SUBS $1, R3
	BLT load
	MOVD (R2)(R3<<3), R10
	MOVD R10, (R9)(R3<<3)
	B arguments

load:
	MOVD R0, R16
	MOVD R1, R9
	LOAD_WORDS(R9)
	CALL (R16)
	MOVD -16(R29), R9
	STORE_WORDS(R9)
	MOVD R29, RSP
	LDP.P 16(RSP), (R29, R30)
	RET

#define ENTRY MOVD R30, R9; CALL reflect·enterFromEntry(SB)
#include "entries.h"

// Only its address is used, as the code pointer that Value.Pointer gives for a method.
TEXT reflect·methodValueCall<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	UNDEF

TEXT reflect·enterFromEntry<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	// Make a frame that returns straight to the entry's caller.
	STP.W (R29, R9), -16(RSP)
	MOVD RSP, R29
	SUB $128, RSP
	STORE_WORDS(RSP)
	SUB $1, R30, R0
	MOVD RSP, R1
	ADD $16, R29, R2
	CALL reflect·enterMadeFunc(SB)
	LOAD_WORDS(RSP)
	MOVD R29, RSP
	LDP.P 16(RSP), (R29, R30)
	RET
