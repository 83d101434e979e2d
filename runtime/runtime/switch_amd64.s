// Switching between goroutines and the system stack. Each switch leaves the callee-saved registers where
// scanstack looks.

#include "go_asm.h"
#include "textflag.h"
#include "thread_amd64.h"

// func gogo(buf *gobuf)
TEXT runtime·gogo<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ gobuf_g(DI), AX
	SWITCH_TO(AX, CX)
	MOVQ gobuf_sp(DI), SP
	MOVQ gobuf_bp(DI), BP
	MOVQ g_m(AX), CX
	CMPQ AX, m_g0(CX)
	JEQ unwound
	LOAD_REGISTERS(g_registers, AX)
	MOVQ gobuf_pc(DI), AX
	MOVQ gobuf_ctxt(DI), CX
	MOVQ $0, gobuf_sp(DI)
	MOVQ $0, gobuf_bp(DI)
	MOVQ $0, gobuf_ctxt(DI)
	MOVQ CX, DI
	JMP AX

unwound:
	// g0's buffer points into mstart0, whose registers are long gone, and which has only this left to do.
	MOVQ m_startSP(CX), BX
	CALL runtime·exitCurrentThread(SB)
	MOVQ BX, SP
	RET

// func mcall(fn func(*g))
TEXT runtime·mcall<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVQ DI, SI
	MOVQ CURRENT_G, DI
	MOVQ g_m(DI), AX
	MOVQ m_g0(AX), AX
	CMPQ AX, DI
	JEQ misuse
	SAVE_REGISTERS(g_registers, DI)
	MOVQ 0(SP), CX
	MOVQ CX, (g_sched+gobuf_pc)(DI)
	LEAQ 8(SP), CX
	MOVQ CX, (g_sched+gobuf_sp)(DI)
	MOVQ BP, (g_sched+gobuf_bp)(DI)
	SWITCH_TO(AX, CX)
	MOVQ (g_sched+gobuf_sp)(AX), SP
	XORL BP, BP
	CALL 0(SI)
	CALL runtime·badmcall2(SB)
	UD2

misuse:
	JMP runtime·badmcall(SB)

// func switchToCrashStack0(fn func())
// For the report that g0 has run out of stack. The spare g takes its place, and checks no limit.
TEXT runtime·switchToCrashStack0<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	LEAQ runtime·gcrash(SB), AX
	MOVQ (g_stack+stack_hi)(AX), SP
	XORL BP, BP
	MOVQ CURRENT_G, CX
	MOVQ AX, CURRENT_G
	MOVQ $0, STACK_LIMIT
	MOVQ g_m(CX), CX
	MOVQ AX, m_g0(CX)
	MOVQ CX, g_m(AX)
	CALL 0(DI)
	UD2

// What a goroutine appears to be running while its thread is on the system stack.
TEXT runtime·systemstack_switch<ABINative>(SB), NOSPLIT|NOFRAME, $0
	BYTE $0x90
	UD2

// func systemstack(fn func())
TEXT runtime·systemstack<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), CX
	CMPQ AX, m_curg(CX)
	JNE stay

	PUSHQ BP
	MOVQ SP, BP
	SUBQ $48, SP
	SAVE_REGISTERS(0, SP)
	MOVQ $0, 40(SP)
	LEAQ runtime·systemstack_switch+1(SB), DX
	MOVQ DX, (g_sched+gobuf_pc)(AX)
	MOVQ SP, (g_sched+gobuf_sp)(AX)
	MOVQ BP, (g_sched+gobuf_bp)(AX)
	MOVQ m_g0(CX), DX
	SWITCH_TO(DX, CX)
	MOVQ (g_sched+gobuf_sp)(DX), SP
	CALL 0(DI)

	MOVQ CURRENT_G, AX
	MOVQ g_m(AX), AX
	MOVQ m_curg(AX), AX
	SWITCH_TO(AX, CX)
	MOVQ BP, SP
	MOVQ $0, (g_sched+gobuf_sp)(AX)
	MOVQ $0, (g_sched+gobuf_bp)(AX)
	POPQ BP
	RET

stay:
	MOVQ 0(DI), AX
	JMP AX

TEXT runtime·entersyscall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CURRENT_G, AX
	SAVE_REGISTERS(g_syscallRegisters, AX)
	JMP runtime·entersyscallSaved(SB)

TEXT runtime·entersyscallblock<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ CURRENT_G, AX
	SAVE_REGISTERS(g_syscallRegisters, AX)
	JMP runtime·entersyscallblockSaved(SB)

// func getfp() uintptr
TEXT runtime·getfp<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ BP, AX
	RET

// func getcallerfp() uintptr
TEXT runtime·getcallerfp<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(BP), AX
	RET
