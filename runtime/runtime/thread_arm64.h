// R21 holds the current goroutine, and `g` is only the name of a callee-saved register. The thread's words lie in
// m.tls, where a signal handler finds them whatever the interrupted code had in R21.
#define SIGNAL_DEPTH(thread) -16(thread)
#define CURRENT_G(thread) -8(thread)

// Makes R21 the current goroutine.
#define NOTE_SWITCH(scratch) \
	MRS TPIDR_EL0, scratch; \
	MOVD R21, CURRENT_G(scratch)

#define CHANGE_SIGNAL_DEPTH(operation) \
	MRS TPIDR_EL0, R16; \
	MOVD SIGNAL_DEPTH(R16), R17; \
	operation $1, R17; \
	MOVD R17, SIGNAL_DEPTH(R16)

#define ENTER_FRAME \
	STP.W (R29, R30), -16(RSP); \
	MOVD RSP, R29

#define LEAVE_FRAME \
	MOVD R29, RSP; \
	LDP.P 16(RSP), (R29, R30)

#define SAVE_REGISTERS(offset, base) \
	STP (R19, R20), (offset+0)(base); \
	STP (R22, R23), (offset+16)(base); \
	STP (R24, R25), (offset+32)(base); \
	STP (R26, R27), (offset+48)(base); \
	MOVD g, (offset+64)(base)

#define LOAD_REGISTERS(offset, base) \
	LDP (offset+0)(base), (R19, R20); \
	LDP (offset+16)(base), (R22, R23); \
	LDP (offset+32)(base), (R24, R25); \
	LDP (offset+48)(base), (R26, R27); \
	MOVD (offset+64)(base), g

#define SAVE_FLOATS(offset, base) \
	FSTPD (F8, F9), (offset+0)(base); \
	FSTPD (F10, F11), (offset+16)(base); \
	FSTPD (F12, F13), (offset+32)(base); \
	FSTPD (F14, F15), (offset+48)(base)

#define LOAD_FLOATS(offset, base) \
	FLDPD (offset+0)(base), (F8, F9); \
	FLDPD (offset+16)(base), (F10, F11); \
	FLDPD (offset+32)(base), (F12, F13); \
	FLDPD (offset+48)(base), (F14, F15)

// Makes this segment the stack in use, and keeps a request to preempt. Changes R16 and R17.
#define USE_SEGMENT(segment) \
	MOVD segment, g_segment(R21); \
	LDP (stackSegment_stack)(segment), (R16, R17); \
	STP (R16, R17), (g_stack)(R21); \
	ADD $const_stackGuard, R16; \
	MOVD g_stackguard0(R21), R17; \
	CMN $1, R17; \
	CSEL EQ, R17, R16, R16; \
	MOVD R16, g_stackguard0(R21)

// Goes back to the segment before.
#define LEAVE_SEGMENT(scratch) \
	MOVD g_segment(R21), scratch; \
	MOVD stackSegment_outer(scratch), scratch; \
	USE_SEGMENT(scratch)
