// The thread's words. They lie in m.tls, or with cgo around the C library's thread pointer.
#define SIGNAL_DEPTH -16(FS)
#define CURRENT_G -8(FS)
#define STACK_LIMIT const_limitOffset(FS)

// Makes gp the current goroutine.
#define SWITCH_TO(gp, scratch) \
	MOVQ gp, CURRENT_G; \
	MOVQ g_stackguard0(gp), scratch; \
	MOVQ scratch, STACK_LIMIT

#define SAVE_REGISTERS(offset, base) \
	MOVQ BX, (offset+0)(base); \
	MOVQ R12, (offset+8)(base); \
	MOVQ R13, (offset+16)(base); \
	MOVQ R14, (offset+24)(base); \
	MOVQ R15, (offset+32)(base)

#define LOAD_REGISTERS(offset, base) \
	MOVQ (offset+0)(base), BX; \
	MOVQ (offset+8)(base), R12; \
	MOVQ (offset+16)(base), R13; \
	MOVQ (offset+24)(base), R14; \
	MOVQ (offset+32)(base), R15

// Makes gp's segment the stack in use, and keeps a request to preempt.
#define USE_SEGMENT(gp, scratch) \
	MOVQ g_segment(gp), scratch; \
	MOVQ (stackSegment_stack+stack_hi)(scratch), scratch; \
	MOVQ scratch, (g_stack+stack_hi)(gp); \
	MOVQ g_segment(gp), scratch; \
	MOVQ (stackSegment_stack+stack_lo)(scratch), scratch; \
	MOVQ scratch, (g_stack+stack_lo)(gp); \
	ADDQ $const_stackGuard, scratch; \
	CMPQ g_stackguard0(gp), $-1; \
	CMOVQEQ g_stackguard0(gp), scratch; \
	MOVQ scratch, g_stackguard0(gp); \
	MOVQ scratch, STACK_LIMIT

// Goes back to the segment before gp's.
#define LEAVE_SEGMENT(gp, scratch) \
	MOVQ g_segment(gp), scratch; \
	MOVQ stackSegment_outer(scratch), scratch; \
	MOVQ scratch, g_segment(gp); \
	USE_SEGMENT(gp, scratch)
