package runtime

// Stacks do not move, and compiled code keeps values in callee-saved registers, so a goroutine has more state.
//
//gantry:extend
type g struct {
	// The callee-saved registers at the last mcall, and at the start of the current system call.
	registers        calleeSaved
	syscallRegisters calleeSaved

	// A goroutine that outgrows its first stack, home, continues on segment. The field stack is the one in use.
	home, segment stack
	// Where the mapping starts; segment.lo is as far as debug.SetMaxStack allows.
	segmentBase uintptr
	// The stack pointer in home while the goroutine is on its segment, and 0 otherwise.
	homeSP uintptr
	// Whether it has entered the segment since the last collection.
	segmentUsed bool
}

// calleeSaved holds rbx and r12 to r15.
type calleeSaved [5]uintptr

// The stack limit is at %fs:0x70, where LLVM's split-stack prologue looks for it.
const tlsSlots = 16

// Loop polls compare the limit with -1.
const stackPreempt = uintptrMask

// No linker bounds the depth of nosplit calls, and our frames are larger than gc's. Untouched pages cost nothing.
const stackGuard = 16 << 10

// Every goroutine starts on a stack of one size.
var startingStackSize uint32 = homeStackSize

const homeStackSize = 256 << 10
