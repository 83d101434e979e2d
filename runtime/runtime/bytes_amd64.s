// Compiled code compares, searches, copies and clears memory through these. Most lengths are short, and then the
// adapter to upstream's routines would cost more than the work. None tears an aligned word.

#include "go_asm.h"
#include "textflag.h"

#define UNLESS_AVX2(label) \
	CMPB internal∕cpu·X86+const_offsetX86HasAVX2(SB), $1; \
	JNE label

// Upstream's routines make up for their adapter from here on.
#define LONGEST_LOOP 2048

// Jumps if the first and the last of 16 bytes at the address lie in different pages.
#define SPANS_PAGES(address, label) \
	LEAL 15(address), AX; \
	XORL address, AX; \
	TESTL $4096, AX; \
	JNE label

// Sets AX to the index of the first byte that differs, or to 16. Older processors take TZCNT for BSF, which gives the
// same unless the operand is 0, and on some is much slower.
#define FIRST_DIFFERENCE(a, b) \
	MOVOU (a), X0; \
	MOVOU (b), X1; \
	PCMPEQB X1, X0; \
	PMOVMSKB X0, AX; \
	NOTL AX; \
	TZCNTL AX, AX

TEXT runtime·equalBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	CMPQ DI, SI
	JEQ same
	LEAQ -1(DX), AX
	CMPQ AX, $16
	JCC over16
	SPANS_PAGES(DI, general)
	SPANS_PAGES(SI, general)
	FIRST_DIFFERENCE(DI, SI)
	CMPL AX, DX
	SETCC AX
	RET

over16:
	CMPQ AX, $64
	JCC general

next:
	FIRST_DIFFERENCE(DI, SI)
	CMPL AX, $16
	JNE differ
	// The last piece overlaps the one before.
	SUBQ $16, DX
	JEQ same
	MOVL $16, AX
	CMPQ DX, AX
	CMOVQLT DX, AX
	ADDQ AX, DI
	ADDQ AX, SI
	SUBQ AX, DX
	ADDQ $16, DX
	JMP next

differ:
	XORL AX, AX
	RET

same:
	MOVL $1, AX
	RET

general:
	JMP runtime·memequal(SB)

TEXT runtime·compareSlices<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVQ CX, DX
	MOVQ R8, CX
	JMP runtime·compareBytes(SB)

TEXT runtime·compareBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVQ SI, R8
	CMPQ CX, SI
	CMOVQLT CX, R8
	TESTQ R8, R8
	JEQ lengths
	SPANS_PAGES(DI, general)
	SPANS_PAGES(DX, general)
	FIRST_DIFFERENCE(DI, DX)
	CMPQ AX, R8
	JCC lengths
	CMPL AX, $16
	JEQ further

differ:
	MOVBLZX (DI)(AX*1), SI
	MOVBLZX (DX)(AX*1), CX

lengths:
	XORL AX, AX
	CMPQ SI, CX
	SETHI AX
	SBBQ $0, AX
	RET

further:
	CMPQ R8, $256
	JHI general
	SUBQ $16, R8

next:
	// R8 bytes follow the piece that is equal. The last one overlaps it.
	MOVL $16, AX
	CMPQ R8, AX
	CMOVQLT R8, AX
	ADDQ AX, DI
	ADDQ AX, DX
	SUBQ AX, R8
	FIRST_DIFFERENCE(DI, DX)
	CMPL AX, $16
	JNE differ
	TESTQ R8, R8
	JNE next
	JMP lengths

general:
	JMP runtime·cmpstring(SB)

// Sets AX to the index of the first of 16 bytes that equals those in X0, or jumps.
#define FIRST_MATCH(bytes, label) \
	MOVOU bytes, X1; \
	PCMPEQB X0, X1; \
	PMOVMSKB X1, AX; \
	TESTL AX, AX; \
	JEQ label; \
	TZCNTL AX, AX

// Jumps if one of the 32 bytes from CX on equals those in Y0. AX then has a bit for each that does.
#define WIDE_MATCH(label) \
	VPCMPEQB (DI)(CX*1), Y0, Y1; \
	VPMOVMSKB Y1, AX; \
	TESTL AX, AX; \
	JNE label

TEXT runtime·indexInSlice<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVL CX, DX
	JMP runtime·indexInString(SB)

TEXT runtime·indexInString<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	TESTQ SI, SI
	JEQ missing
	SPANS_PAGES(DI, general)
	MOVBLZX DX, AX
	IMUL3L $0x01010101, AX, AX
	MOVD AX, X0
	PSHUFL $0, X0, X0
	FIRST_MATCH((DI), later)
	CMPQ AX, SI
	JCC missing
	RET

later:
	CMPQ SI, $16
	JLS missing
	MOVL $16, CX
	LEAQ -16(SI), R8
	CMPQ SI, $64
	JHI wide
	JMP more

passed:
	ADDQ $16, CX

more:
	CMPQ CX, R8
	JCC last
	FIRST_MATCH((DI)(CX*1), passed)
	ADDQ CX, AX
	RET

last:
	FIRST_MATCH(-16(DI)(SI*1), missing)
	LEAQ -16(AX)(SI*1), AX
	RET

wide:
	UNLESS_AVX2(general)
	VPBROADCASTB X0, Y0
	SUBQ $16, R8

nextWide:
	WIDE_MATCH(foundWide)
	ADDQ $32, CX
	CMPQ CX, R8
	JCS nextWide

	// The last piece overlaps the one before.
	MOVQ R8, CX
	WIDE_MATCH(foundWide)
	VZEROUPPER

missing:
	MOVQ $-1, AX
	RET

foundWide:
	VZEROUPPER
	TZCNTL AX, AX
	ADDQ CX, AX
	RET

general:
	JMP internal∕bytealg·IndexByteString(SB)

// Moves from 1 to 2 times the width, as two pieces that may overlap.
#define MOVE_ENDS(op, width, first, last) \
	op (SI), first; \
	op -width(SI)(DX*1), last; \
	op first, (DI); \
	op last, -width(DI)(DX*1); \
	RET

// The 16 bytes so far from the start, and those as far from the end.
#define LOAD_PAIR(offset, first, last) \
	MOVOU offset(SI), first; \
	MOVOU (-16-offset)(SI)(DX*1), last

#define STORE_PAIR(offset, first, last) \
	MOVOU first, offset(DI); \
	MOVOU last, (-16-offset)(DI)(DX*1)

#define LOAD_LINES(at, a, b, c, d) \
	VMOVDQU (SI)(at*1), a; VMOVDQU 32(SI)(at*1), b; VMOVDQU 64(SI)(at*1), c; VMOVDQU 96(SI)(at*1), d

#define STORE_LINES(at, a, b, c, d) \
	VMOVDQU a, (DI)(at*1); VMOVDQU b, 32(DI)(at*1); VMOVDQU c, 64(DI)(at*1); VMOVDQU d, 96(DI)(at*1)

TEXT memcpy<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP memmove(SB)

// As C's, which LLVM calls too.
TEXT memmove<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVQ DI, AX
	CMPQ DX, $16
	JHI over16
	CMPL DX, $8
	JCS under8
	MOVE_ENDS(MOVQ, 8, CX, R8)

under8:
	CMPL DX, $4
	JCS under4
	MOVE_ENDS(MOVL, 4, CX, R8)

under4:
	TESTL DX, DX
	JEQ done
	MOVL DX, R9
	SHRL $1, R9
	MOVBLZX (SI), CX
	MOVBLZX (SI)(R9*1), R8
	MOVBLZX -1(SI)(DX*1), SI
	MOVB CX, (DI)
	MOVB R8, (DI)(R9*1)
	MOVB SI, -1(DI)(DX*1)

done:
	RET

over16:
	CMPQ DX, $32
	JHI over32
	MOVE_ENDS(MOVOU, 16, X0, X1)

over32:
	CMPQ DX, $256
	JHI over256
	LOAD_PAIR(0, X0, X1)
	LOAD_PAIR(16, X2, X3)
	CMPL DX, $64
	JLS upTo64
	LOAD_PAIR(32, X4, X5)
	LOAD_PAIR(48, X6, X7)
	CMPL DX, $128
	JLS upTo128
	LOAD_PAIR(64, X8, X9)
	LOAD_PAIR(80, X10, X11)
	LOAD_PAIR(96, X12, X13)
	LOAD_PAIR(112, X14, X15)
	STORE_PAIR(112, X14, X15)
	STORE_PAIR(96, X12, X13)
	STORE_PAIR(80, X10, X11)
	STORE_PAIR(64, X8, X9)

upTo128:
	STORE_PAIR(48, X6, X7)
	STORE_PAIR(32, X4, X5)

upTo64:
	STORE_PAIR(16, X2, X3)
	STORE_PAIR(0, X0, X1)
	RET

over256:
	CMPQ DX, $LONGEST_LOOP
	JHI general
	// Rising addresses suit unless the target starts within the source.
	MOVQ DI, CX
	SUBQ SI, CX
	CMPQ CX, DX
	JCS general
	UNLESS_AVX2(general)
	ADDQ $-128, DX
	LOAD_LINES(DX, Y4, Y5, Y6, Y7)
	XORL CX, CX

lines:
	LOAD_LINES(CX, Y0, Y1, Y2, Y3)
	STORE_LINES(CX, Y0, Y1, Y2, Y3)
	SUBQ $-128, CX
	CMPQ CX, DX
	JCS lines
	STORE_LINES(DX, Y4, Y5, Y6, Y7)
	VZEROUPPER
	RET

general:
	PUSHQ DI
	CALL runtime·memmove(SB)
	POPQ AX
	RET

#define CLEAR_PAIR(offset) \
	MOVOU X0, offset(DI); \
	MOVOU X0, -offset(DI)(AX*1)

TEXT runtime·clearBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	LEAQ -16(SI), AX
	CMPQ AX, $240
	JHI other
	PXOR X0, X0
	CLEAR_PAIR(0)
	CMPL SI, $32
	JLS done
	CLEAR_PAIR(16)
	CMPL SI, $64
	JLS done
	CLEAR_PAIR(32)
	CLEAR_PAIR(48)
	CMPL SI, $128
	JLS done
	CLEAR_PAIR(64)
	CLEAR_PAIR(80)
	CLEAR_PAIR(96)
	CLEAR_PAIR(112)

done:
	RET

other:
	TESTQ SI, SI
	JEQ done
	CMPQ AX, $LONGEST_LOOP
	JHI general
	UNLESS_AVX2(general)
	VPXOR X0, X0, X0
	ADDQ $-128, SI
	XORL CX, CX

lines:
	STORE_LINES(CX, Y0, Y0, Y0, Y0)
	SUBQ $-128, CX
	CMPQ CX, SI
	JCS lines
	STORE_LINES(SI, Y0, Y0, Y0, Y0)
	VZEROUPPER
	RET

general:
	JMP runtime·memclrNoHeapPointers(SB)

// LLVM calls these two for a whole word whose address it takes to be misaligned. They take a size, which is 8, the
// address of the word, and that of the value. They need no order.
TEXT __atomic_load<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVQ (SI), AX
	MOVQ AX, (DX)
	RET

TEXT __atomic_store<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVQ (DX), AX
	MOVQ AX, (SI)
	RET

TEXT bzero<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·clearBytes(SB)

TEXT memset<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	PUSHQ DI
	TESTB SIB, SIB
	JNE fill
	MOVQ DX, SI
	CALL runtime·clearBytes(SB)
	POPQ AX
	RET

fill:
	MOVL SI, AX
	MOVQ DX, CX
	REP
	STOSB
	POPQ AX
	RET

TEXT runtime·countOnes<ABINative>(SB), NOSPLIT|NOFRAME, $0
	POPCNTQ DI, AX
	RET
