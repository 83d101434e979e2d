// The two ends of a reflective call. Both keep the registers in the layout of type registers.

#include "textflag.h"

// func callRegisters(code uintptr, registers *registers, stack unsafe.Pointer, stackWords int)
TEXT reflect·callRegisters<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	PUSHQ BP
	MOVQ SP, BP
	PUSHQ SI
	TESTQ $1, CX
	JNE arguments
	PUSHQ $0

arguments:
	DECQ CX
	JLT load
	MOVQ 0(DX)(CX*8), AX
	PUSHQ AX
	JMP arguments

load:
	MOVQ DI, AX
	MOVQ SI, R10
	MOVQ 0(R10), DI
	MOVQ 8(R10), SI
	MOVQ 16(R10), DX
	MOVQ 24(R10), CX
	MOVQ 32(R10), R8
	MOVQ 40(R10), R9
	MOVQ 48(R10), X0
	MOVQ 56(R10), X1
	MOVQ 64(R10), X2
	MOVQ 72(R10), X3
	MOVQ 80(R10), X4
	MOVQ 88(R10), X5
	MOVQ 96(R10), X6
	MOVQ 104(R10), X7
	CALL AX
	MOVQ -8(BP), R10
	MOVQ AX, 0(R10)
	MOVQ DX, 8(R10)
	MOVQ CX, 16(R10)
	MOVQ X0, 48(R10)
	MOVQ X1, 56(R10)
	MOVQ BP, SP
	POPQ BP
	RET

#define ENTRY CALL reflect·enterFromEntry(SB); RET
#include "entries.h"

// Only its address is used, as the code pointer that Value.Pointer gives for a method.
TEXT reflect·methodValueCall<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	UD2

TEXT reflect·enterFromEntry<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	// Make a frame that returns straight to the entry's caller.
	POPQ AX
	PUSHQ BP
	MOVQ SP, BP
	SUBQ $128, SP
	MOVQ AX, 112(SP)
	MOVQ DI, 0(SP)
	MOVQ SI, 8(SP)
	MOVQ DX, 16(SP)
	MOVQ CX, 24(SP)
	MOVQ R8, 32(SP)
	MOVQ R9, 40(SP)
	MOVQ X0, 48(SP)
	MOVQ X1, 56(SP)
	MOVQ X2, 64(SP)
	MOVQ X3, 72(SP)
	MOVQ X4, 80(SP)
	MOVQ X5, 88(SP)
	MOVQ X6, 96(SP)
	MOVQ X7, 104(SP)
	MOVQ AX, DI
	MOVQ SP, SI
	LEAQ 16(BP), DX
	CALL reflect·enterMadeFunc(SB)
	MOVQ 0(SP), AX
	MOVQ 8(SP), DX
	MOVQ 16(SP), CX
	MOVQ 48(SP), X0
	MOVQ 56(SP), X1
	MOVQ 112(SP), R10
	MOVQ BP, SP
	POPQ BP
	PUSHQ R10
	RET
