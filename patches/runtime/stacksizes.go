package runtime

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// Stacks come from upstream's allocator, so they count as they do with gc and go back to the system in the same way.
//
// A call across the end of a segment costs a few nanoseconds, so stacks are roomy while they take little memory in
// all. A program with many goroutines gets small ones.

const (
	// The room below the limit, for the functions that do not check it and for the check's slow path.
	stackGuard = 1536

	smallestStack = 4 << 10
	roomiestStack = 128 << 10
	// For g0, and for signal handlers.
	threadStackSize = 64 << 10
	// How much of the first thread's own stack its g0 may use.
	firstThreadStackSize = 256 << 10
	// The largest power of two that the allocator takes.
	largestSegment = 1 << 31
)

var startingStackSize uint32 = roomiestStack

// averageStackSize suited the goroutines of the last collection.
var averageStackSize uint32 = smallestStack

// stackBytes counts all stacks and segments that are allocated.
var stackBytes atomic.Int64

// affordableStackSize falls to a quarter each time that stacks have taken another allowance.
func affordableStackSize() uintptr {
	allowance := min(2<<20+int64(gomaxprocs)<<19, gcController.memoryLimit.Load()/64+1)
	return max(uintptr(roomiestStack)>>(2*min(stackBytes.Load()/allowance, 3)), smallestStack)
}

func chooseStartingStackSize() uint32 {
	size := max(affordableStackSize(), uintptr(averageStackSize))
	return uint32(min(size, max(powerOfTwoBelow(min(maxstacksize, roomiestStack)+stackGuard), smallestStack)))
}

// segmentSizeAfter at most doubles the memory that a chain holds, unless there is enough for roomy stacks.
func segmentSizeAfter(held uintptr) uintptr {
	return min(max(2*affordableStackSize(), powerOfTwoBelow(held)), largestSegment)
}

func powerOfTwoBelow(n uintptr) uintptr { return 1 << (sys.Len64(uint64(n)) - 1) }
func powerOfTwoAbove(n uintptr) uintptr { return 1 << sys.Len64(uint64(n-1)) }

// Only a collection raises the size. A change frees the stacks that ended goroutines keep, so it must not swing.
//gantry:rename gcComputeStartingStackSize startWithAverageStackSize

func gcComputeStartingStackSize() {
	startingStackSize = smallestStack
	startWithAverageStackSize()
	averageStackSize = min(startingStackSize, roomiestStack)
	startingStackSize = chooseStartingStackSize()
}

// The lowest word of each stack holds this, so that a function that went past the guard does not go unnoticed.
const stackCanary = 0x5afe57ac6a9d2e11

func checkStackCanary(base uintptr) {
	if *(*uintptr)(unsafe.Pointer(base)) != stackCanary {
		throw("nosplit stack overflow")
	}
}

//gantry:rename stackalloc allocateStack
//gantry:rename stackfree freeStack

//go:systemstack
func stackalloc(size uint32) stack {
	memory := allocateStack(size)
	*(*uintptr)(unsafe.Pointer(memory.lo)) = stackCanary
	stackBytes.Add(int64(memory.size()))
	if startingStackSize > averageStackSize {
		startingStackSize = min(startingStackSize, chooseStartingStackSize())
	}
	return memory
}

//go:systemstack
func stackfree(memory stack) {
	checkStackCanary(memory.lo)
	stackBytes.Add(-int64(memory.size()))
	freeStack(memory)
}
