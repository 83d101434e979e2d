// What the race library takes from the C library, so that it needs none. It makes most system calls by itself.

//go:build race

#include "textflag.h"

#define SYSTEM_CALL(name, number) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	MOVL $number, AX; \
	SYSCALL; \
	RET

SYSTEM_CALL(pipe, 22)
SYSTEM_CALL(sched_yield, 24)
SYSTEM_CALL(mkdir, 83)
SYSTEM_CALL(getrlimit, 97)
SYSTEM_CALL(getrusage, 98)
SYSTEM_CALL(getuid, 102)
SYSTEM_CALL(setrlimit, 160)
// Any number of the thread's own will do.
SYSTEM_CALL(pthread_self, 186)
SYSTEM_CALL(clock_gettime, 228)
SYSTEM_CALL(exit, 231)

// GORACE=abort_on_error=1 ends here.
TEXT abort<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVL $186, AX // gettid
	SYSCALL
	MOVL AX, DI
	MOVL $6, SI // SIGABRT
	MOVL $200, AX // tkill
	SYSCALL
	UD2

#define ANSWER(name, value) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	MOVL $value, AX; \
	RET

// Only the size of a page is asked for.
ANSWER(sysconf, 4096)
// Go's reports have no colours, and name no shared library.
ANSWER(isatty, 0)
ANSWER(dl_iterate_phdr, 0)
ANSWER(syslog, 0)

GLOBL errorNumber<>(SB), NOPTR, $4

TEXT __errno_location<ABINative>(SB), NOSPLIT|NOFRAME, $0
	LEAQ errorNumber<>(SB), AX
	RET

TEXT __popcountdi2<ABINative>(SB), NOSPLIT|NOFRAME, $0
	XORL AX, AX

next:
	TESTQ DI, DI
	JEQ done
	LEAQ -1(DI), CX
	ANDQ CX, DI
	INCL AX
	JMP next

done:
	RET

// The parts of the library that serve C programs use these.
#define NEVER_CALLED(name) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	UD2

NEVER_CALLED(sigaction)
NEVER_CALLED(sched_getaffinity)
NEVER_CALLED(__sched_cpucount)
NEVER_CALLED(pthread_attr_init)
NEVER_CALLED(pthread_attr_destroy)
NEVER_CALLED(pthread_attr_getstack)
NEVER_CALLED(pthread_getattr_np)
