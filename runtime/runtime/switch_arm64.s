// Switching between goroutines and the system stack. Each switch leaves the callee-saved registers where
// scanstack looks.

#include "go_asm.h"
#include "textflag.h"
#include "thread_arm64.h"

// func gogo(buf *gobuf)
TEXT runtime·gogo<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD gobuf_g(R0), R21
	NOTE_SWITCH(R16)
	MOVD gobuf_sp(R0), R16
	MOVD R16, RSP
	MOVD gobuf_bp(R0), R29
	MOVD g_m(R21), R16
	MOVD m_g0(R16), R16
	CMP R16, R21
	BEQ unwound
	ADD $g_registers, R21, R16
	LOAD_REGISTERS(0, R16)
	LOAD_FLOATS(g_floats-g_registers, R16)
	MOVD gobuf_pc(R0), R16
	MOVD gobuf_lr(R0), R30
	MOVD gobuf_ctxt(R0), R17
	MOVD ZR, gobuf_sp(R0)
	MOVD ZR, gobuf_bp(R0)
	MOVD ZR, gobuf_lr(R0)
	MOVD ZR, gobuf_ctxt(R0)
	MOVD R17, R0
	JMP (R16)

unwound:
	// g0's buffer points into mstart0, whose registers are long gone, and which has only this left to do.
	CALL runtime·exitCurrentThread(SB)
	UNDEF

// func mcall(fn func(*g))
TEXT runtime·mcall<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVD g_m(R21), R2
	MOVD m_g0(R2), R2
	CMP R2, R21
	BEQ misuse
	ADD $g_registers, R21, R16
	SAVE_REGISTERS(0, R16)
	SAVE_FLOATS(g_floats-g_registers, R16)
	MOVD R30, (g_sched+gobuf_pc)(R21)
	MOVD RSP, R16
	MOVD R16, (g_sched+gobuf_sp)(R21)
	MOVD R29, (g_sched+gobuf_bp)(R21)
	MOVD R0, R1
	MOVD R21, R0
	MOVD R2, R21
	NOTE_SWITCH(R16)
	MOVD (g_sched+gobuf_sp)(R21), R16
	MOVD R16, RSP
	MOVD ZR, R29
	MOVD (R1), R16
	CALL (R16)
	CALL runtime·badmcall2(SB)
	UNDEF

misuse:
	JMP runtime·badmcall(SB)

// func switchToCrashStack0(fn func())
// For the report that g0 has run out of stack. The spare g takes its place, and checks no limit.
TEXT runtime·switchToCrashStack0<ABINative>(SB), NOSPLIT|NOFRAME|TOPFRAME, $0
	MOVD g_m(R21), R1
	MOVD $runtime·gcrash(SB), R21
	NOTE_SWITCH(R16)
	MOVD (g_stack+stack_hi)(R21), R16
	AND $~15, R16
	MOVD R16, RSP
	MOVD ZR, R29
	MOVD ZR, g_stackguard0(R21)
	MOVD R21, m_g0(R1)
	MOVD R1, g_m(R21)
	MOVD (R0), R16
	CALL (R16)
	UNDEF

// What a goroutine appears to be running while its thread is on the system stack.
TEXT runtime·systemstack_switch<ABINative>(SB), NOSPLIT|NOFRAME, $0
	NOOP
	UNDEF

// func systemstack(fn func())
TEXT runtime·systemstack<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD (R0), R3
	MOVD g_m(R21), R1
	MOVD m_curg(R1), R2
	CMP R2, R21
	BNE stay

	ENTER_FRAME
	SUB $80, RSP
	SAVE_REGISTERS(0, RSP)
	MOVD ZR, 72(RSP)
	MOVD $runtime·systemstack_switch+4(SB), R16
	MOVD R16, (g_sched+gobuf_pc)(R21)
	MOVD RSP, R16
	MOVD R16, (g_sched+gobuf_sp)(R21)
	MOVD R29, (g_sched+gobuf_bp)(R21)
	MOVD m_g0(R1), R21
	NOTE_SWITCH(R16)
	MOVD (g_sched+gobuf_sp)(R21), R16
	MOVD R16, RSP
	CALL (R3)

	MOVD g_m(R21), R1
	MOVD m_curg(R1), R21
	NOTE_SWITCH(R16)
	LEAVE_FRAME
	MOVD ZR, (g_sched+gobuf_sp)(R21)
	MOVD ZR, (g_sched+gobuf_bp)(R21)
	RET

stay:
	JMP (R3)

TEXT runtime·entersyscall<ABINative>(SB), NOSPLIT|NOFRAME, $0
	ADD $g_syscallRegisters, R21, R16
	SAVE_REGISTERS(0, R16)
	JMP runtime·entersyscallSaved(SB)

TEXT runtime·entersyscallblock<ABINative>(SB), NOSPLIT|NOFRAME, $0
	ADD $g_syscallRegisters, R21, R16
	SAVE_REGISTERS(0, R16)
	JMP runtime·entersyscallblockSaved(SB)

// func getfp() uintptr
TEXT runtime·getfp<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD R29, R0
	RET

// func getcallerfp() uintptr
TEXT runtime·getcallerfp<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVD (R29), R0
	RET
