// The C functions that LLVM calls for long copies and fills. The runtime's own never tear a pointer.

#include "textflag.h"

TEXT memcpy<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP memmove(SB)

TEXT memmove<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	PUSHQ DI
	CALL runtime·memmove(SB)
	POPQ AX
	RET

TEXT memset<ABINative>(SB), NOSPLIT|NOFRAME|WRAPPER, $0
	PUSHQ DI
	TESTB SIB, SIB
	JNE fill
	MOVQ DX, SI
	CALL runtime·memclrNoHeapPointers(SB)
	POPQ AX
	RET

fill:
	MOVL SI, AX
	MOVQ DX, CX
	REP
	STOSB
	POPQ AX
	RET
