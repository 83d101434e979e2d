#include "textflag.h"

#define EMPTY()
#define ADD(a, b) ADDQ a, b
#define TWICE(op, a, b) \
	op(a, b) \ // A comment may follow the backslash.
	op(a, b)
#define FUNCTION(name, size) TEXT name(SB), NOSPLIT, $size-0
#define SPACED (1+2)
#ifdef GOAMD64_v3
#define LEVEL 3
#else
#ifndef GOOS_linux
#define LEVEL 2
#else
#define LEVEL 1
#endif
#endif

FUNCTION(·macros, 16)
	EMPTY()
	TWICE(ADD, (SPACED*8)(AX)(BX*2), CX) /* A comment
	over two lines. */
	MOVQ	$(0x12345>>8&0xff), AX
	MOVQ	$(LEVEL + 2<<3 | 0b11 ^ ~0o7 & 010), AX
	MOVQ	$(100/7%4 - -1 + 'a' + '\n' + 'é'), AX
#undef LEVEL
#define LEVEL 0xffffffffffffffff
	MOVQ	$LEVEL, AX
	RET

DATA text<>+0(SB)/12, $"a\x00\t\"\u00e9\101"
DATA text<>+16(SB)/8, $-1.5e3
DATA text<>+24(SB)/4, $(0x1.8p-2)
DATA text<>+28(SB)/2, $-2
DATA text<>+32(SB)/8, $text<>+3(SB)
GLOBL text<>(SB), RODATA, $48
