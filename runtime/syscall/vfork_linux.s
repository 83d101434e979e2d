#include "textflag.h"

// func rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno)
TEXT syscall·rawVforkSyscall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	JMP runtime·vfork(SB)
