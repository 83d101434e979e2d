#define NINE 9

	.globl from_assembly
from_assembly:
	movl $NINE, %eax
	ret

	.section .note.GNU-stack, "", @progbits
