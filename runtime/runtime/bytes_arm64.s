// Compiled code compares, searches, copies and clears memory through these. Upstream's routines need few of the
// callee-saved registers, so their adapters are cheap and take every length.

#include "textflag.h"

TEXT runtime·equalBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·memequal(SB)

TEXT runtime·compareBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·cmpstring(SB)

TEXT runtime·compareSlices<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP internal∕bytealg·Compare(SB)

TEXT runtime·indexInSlice<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP internal∕bytealg·IndexByte(SB)

TEXT runtime·indexInString<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP internal∕bytealg·IndexByteString(SB)

TEXT runtime·clearBytes<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·memclrNoHeapPointers(SB)

// The rest are as C's, which LLVM calls. It uses none of their results.
TEXT memcpy<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·memmove(SB)

TEXT memmove<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·memmove(SB)

// LLVM calls these two for a whole word whose address it takes to be misaligned. They take a size, which is 8, the
// address of the word, and that of the value. They need no order.
TEXT __atomic_load<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVD (R1), R0
	MOVD R0, (R2)
	RET

TEXT __atomic_store<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	MOVD (R2), R0
	MOVD R0, (R1)
	RET

TEXT bzero<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	JMP runtime·memclrNoHeapPointers(SB)

TEXT memset<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	TST $0xff, R1
	BNE fill
	MOVD R2, R1
	JMP runtime·memclrNoHeapPointers(SB)

fill:
	SUBS $1, R2
	BLT done
	MOVB R1, (R0)(R2)
	B fill

done:
	RET
