package runtime

// Stacks do not move, and compiled code keeps values in callee-saved registers, so a goroutine has more state.
//
//gantry:extend
type g struct {
	// The callee-saved registers at the last mcall, and at the start of the current system call.
	registers        calleeSaved
	floats           savedFloats
	syscallRegisters calleeSaved

	// The segment in use, or 0 if the goroutine has never outgrown its first stack. The field stack is a copy of its.
	segment      segmentPtr
	firstSegment stackSegment
}

// Loop polls compare the limit with -1.
const stackPreempt = uintptrMask
