// Calls of the race library, in place of upstream's file of this name.
//
// The library needs more stack than a goroutine's guard has, so it runs on g0's, with the goroutine still current. The
// commonest events are settled here without it. That takes the layout of its state, so the contract pins its digest.

//go:build race

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

// Fields of the library's state for one goroutine, at g.racectx.
#define STATE_EPOCH 0
#define STATE_CALLERS 8
#define STATE_TRACE 16
#define STATE_CALLERS_END 0x240
// An event may not be put at the end of a page of the trace.
#define TRACE_ROOM 0xff0
// The event of a call has the caller above these two bits, and that of a return has nothing.
#define CALL_EVENT 2

// Each word of memory has four cells of shadow. A cell is an epoch, a mask of the bytes accessed, and this bit.
#define SHADOW_BASE 0x200000000000
#define IS_READ 0x40000000

// func racecall(fn *byte, arg0, arg1, arg2, arg3 uintptr)
TEXT runtime·racecall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MOVQ SI, DI
	MOVQ DX, SI
	MOVQ CX, DX
	MOVQ R8, CX
	JMP runtime·inRaceLibrary(SB)

// Calls AX, whose arguments are in place.
TEXT runtime·inRaceLibrary<ABINative>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ SP, BP
	MOVQ CURRENT_G, R10
	MOVQ g_m(R10), R11
	CMPQ R10, m_curg(R11)
	JNE call
	MOVQ m_g0(R11), R11
	MOVQ (g_sched+gobuf_sp)(R11), SP

call:
	ANDQ $-16, SP
	CALL AX
	MOVQ BP, SP
	POPQ BP
	RET

// Returns unless the address in DI has shadow. Leaves the goroutine in R10.
#define REQUIRE_SHADOW \
	CMPQ DI, runtime·racearenastart(SB); \
	JCS global; \
	CMPQ DI, runtime·racearenaend(SB); \
	JCS watched; \
	RET; \
global: \
	CMPQ DI, runtime·racedatastart(SB); \
	JCS unwatched; \
	CMPQ DI, runtime·racedataend(SB); \
	JCS watched; \
unwatched: \
	RET; \
watched: \
	MOVQ CURRENT_G, R10

// Returns if the address is in the segment in use, which no other goroutine can reach.
#define REQUIRE_SHARED \
	CMPQ DI, (g_stack+stack_lo)(R10); \
	JCS shared; \
	CMPQ DI, (g_stack+stack_hi)(R10); \
	JCC shared; \
	RET; \
shared:

// Leaves the cells of the address in X0, and the cell that a write would put there in DX.
#define LOAD_CELLS \
	MOVQ g_racectx(R10), R9; \
	MOVQ DI, AX; \
	ANDQ $-8, AX; \
	MOVQ $SHADOW_BASE, CX; \
	MOVOU (CX)(AX*2), X0; \
	MOVL STATE_EPOCH(R9), DX; \
	MOVL DI, CX; \
	ANDL $7, CX; \
	BTSL CX, DX

// Returns if one of the cells is DX: the goroutine has made this access since it last synchronised.
#define REQUIRE_NEW \
	MOVL DX, X1; \
	PSHUFD $0, X1, X1; \
	PCMPEQL X0, X1; \
	PMOVMSKB X1, AX; \
	TESTL AX, AX; \
	JEQ new; \
	RET; \
new:

#define REPORT(function) \
	MOVQ DI, SI; \
	MOVQ g_racectx(R10), DI; \
	LEAQ function(SB), AX; \
	JMP runtime·inRaceLibrary(SB)

DATA readBits<>+0(SB)/8, $0x4000000040000000
DATA readBits<>+8(SB)/8, $0x4000000040000000
GLOBL readBits<>(SB), RODATA|NOPTR, $16

// func raceread(addr uintptr)
TEXT runtime·raceread<ABINative>(SB), NOSPLIT|NOFRAME, $0
	REQUIRE_SHADOW
	LOAD_CELLS
	// An earlier write covers a read too.
	MOVOU readBits<>(SB), X1
	POR X1, X0
	ORL $IS_READ, DX
	REQUIRE_NEW
	REQUIRE_SHARED
	MOVQ 0(SP), DX
	REPORT(__tsan_read)

// func racewrite(addr uintptr)
TEXT runtime·racewrite<ABINative>(SB), NOSPLIT|NOFRAME, $0
	REQUIRE_SHADOW
	LOAD_CELLS
	REQUIRE_NEW
	REQUIRE_SHARED
	MOVQ 0(SP), DX
	REPORT(__tsan_write)

// These take the address, and two more arguments that the library gets as they are.
#define ACCESS(name, function) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	REQUIRE_SHADOW; \
	REQUIRE_SHARED; \
	MOVQ DX, CX; \
	MOVQ SI, DX; \
	REPORT(function)

ACCESS(runtime·raceReadAt, __tsan_read_pc)
ACCESS(runtime·raceWriteAt, __tsan_write_pc)
ACCESS(runtime·raceReadRangeAt, __tsan_read_range)
ACCESS(runtime·raceWriteRangeAt, __tsan_write_range)

// The runtime names its own functions by their entries, and the library wants return addresses.
#define FROM_ENTRY(name, target) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	INCQ DX; \
	JMP target(SB)

FROM_ENTRY(runtime·racereadpc, runtime·raceReadAt)
FROM_ENTRY(runtime·racewritepc, runtime·raceWriteAt)
FROM_ENTRY(runtime·racereadrangepc1, runtime·raceReadRangeAt)
FROM_ENTRY(runtime·racewriterangepc1, runtime·raceWriteRangeAt)

#define FROM_CALLER(name, target) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	MOVQ 0(SP), DX; \
	JMP target(SB)

FROM_CALLER(runtime·racereadrange, runtime·raceReadRangeAt)
FROM_CALLER(runtime·racewriterange, runtime·raceWriteRangeAt)

// func raceEnter()
TEXT runtime·raceEnter<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 8(BP), DI
	LEAQ runtime·onSegment+2(SB), AX
	CMPQ DI, AX
	JEQ crossed
	JMP runtime·racefuncenter(SB)

crossed:
	MOVQ 0(BP), DI
	MOVQ 8(DI), DI
	JMP runtime·racefuncenter(SB)

// Leaves the state in R9, and the place for the next event in R8 and its end in AX.
#define RESERVE_EVENT \
	MOVQ CURRENT_G, R10; \
	MOVQ g_racectx(R10), R9; \
	MOVQ STATE_TRACE(R9), R8; \
	LEAQ 8(R8), AX; \
	TESTL $TRACE_ROOM, AX; \
	JEQ full

// func racefuncenter(callpc uintptr)
TEXT runtime·racefuncenter<ABINative>(SB), NOSPLIT|NOFRAME, $0
	RESERVE_EVENT
	MOVQ STATE_CALLERS(R9), CX
	CMPQ CX, STATE_CALLERS_END(R9)
	JEQ full
	MOVQ DI, 0(CX)
	ADDQ $8, CX
	MOVQ CX, STATE_CALLERS(R9)
	SHLQ $2, DI
	ORQ $CALL_EVENT, DI
	MOVQ DI, 0(R8)
	MOVQ AX, STATE_TRACE(R9)
	RET

full:
	REPORT(__tsan_func_enter)

// func racefuncexit()
TEXT runtime·racefuncexit<ABINative>(SB), NOSPLIT|NOFRAME, $0
	RESERVE_EVENT
	SUBQ $8, STATE_CALLERS(R9)
	MOVQ $CALL_EVENT, 0(R8)
	MOVQ AX, STATE_TRACE(R9)
	RET

full:
	REPORT(__tsan_func_exit)

#define ALIAS(name, target) \
TEXT name<ABINative>(SB), NOSPLIT|NOFRAME, $0; \
	JMP target(SB)

ALIAS(runtime·RaceRead, runtime·raceread)
ALIAS(runtime·RaceWrite, runtime·racewrite)
ALIAS(runtime·RaceReadRange, runtime·racereadrange)
ALIAS(runtime·RaceWriteRange, runtime·racewriterange)

// The library asks for the processor's state on most calls, and else for the names in a report.
TEXT runtime·racecallbackthunk<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), CX
	CMPQ DI, $const_raceGetProcCmd
	JNE describe
	MOVQ m_p(CX), CX
	MOVQ p_raceprocctx(CX), CX
	MOVQ CX, 0(SI)
	RET

describe:
	PUSHQ AX
	MOVQ m_g0(CX), AX
	SWITCH_TO(AX, CX)
	CALL runtime·racecallback(SB)
	POPQ AX
	SWITCH_TO(AX, CX)
	RET

// The other types of sync/atomic have the same bits.
ALIAS(sync∕atomic·LoadUint32, sync∕atomic·LoadInt32)
ALIAS(sync∕atomic·LoadUint64, sync∕atomic·LoadInt64)
ALIAS(sync∕atomic·LoadUintptr, sync∕atomic·LoadInt64)
ALIAS(sync∕atomic·StoreUint32, sync∕atomic·StoreInt32)
ALIAS(sync∕atomic·StoreUint64, sync∕atomic·StoreInt64)
ALIAS(sync∕atomic·StoreUintptr, sync∕atomic·StoreInt64)
ALIAS(sync∕atomic·SwapUint32, sync∕atomic·SwapInt32)
ALIAS(sync∕atomic·SwapUint64, sync∕atomic·SwapInt64)
ALIAS(sync∕atomic·SwapUintptr, sync∕atomic·SwapInt64)
ALIAS(sync∕atomic·AddUint32, sync∕atomic·AddInt32)
ALIAS(sync∕atomic·AddUint64, sync∕atomic·AddInt64)
ALIAS(sync∕atomic·AddUintptr, sync∕atomic·AddInt64)
ALIAS(sync∕atomic·AndUint32, sync∕atomic·AndInt32)
ALIAS(sync∕atomic·AndUint64, sync∕atomic·AndInt64)
ALIAS(sync∕atomic·AndUintptr, sync∕atomic·AndInt64)
ALIAS(sync∕atomic·OrUint32, sync∕atomic·OrInt32)
ALIAS(sync∕atomic·OrUint64, sync∕atomic·OrInt64)
ALIAS(sync∕atomic·OrUintptr, sync∕atomic·OrInt64)
ALIAS(sync∕atomic·CompareAndSwapUint32, sync∕atomic·CompareAndSwapInt32)
ALIAS(sync∕atomic·CompareAndSwapUint64, sync∕atomic·CompareAndSwapInt64)
ALIAS(sync∕atomic·CompareAndSwapUintptr, sync∕atomic·CompareAndSwapInt64)
ALIAS(sync∕atomic·LoadPointer, sync∕atomic·LoadInt64)
