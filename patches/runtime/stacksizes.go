package runtime

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
)

// A call across the end of a segment costs a few nanoseconds, so stacks are roomy while they take little memory in
// all. A program with many goroutines gets small ones.

const (
	// The room below the limit, for the functions that do not check it and for the check's slow path.
	stackGuard = 1536

	// Eleven share a span. The room above the guard is a little more than in gc's smallest stack.
	smallestStack = stackSpanSize / 11 &^ 15
	// The race detector clears the shadow of a whole stack for each new goroutine.
	roomiestStack = 128 << 10 >> (4 * (sys.StackGuardMultiplier - 1))
	debuggedStack = 8 * roomiestStack
	// How much of the first thread's own stack its g0 may use.
	firstThreadStackSize = 256 << 10
	// The largest power of two that the allocator takes.
	largestSegment = 1 << 31
)

var startingStackSize uint32 = roomiestStack

// averageStackSize suited the goroutines of the last collection, or most of those that have started since.
var averageStackSize uint32 = smallestStack

// stackBytes counts all stacks and segments that are allocated.
var stackBytes atomic.Int64

// stackSizeFor rounds up to a size that the allocator has.
func stackSizeFor(bytes uintptr) uintptr {
	if bytes <= smallestStack {
		return smallestStack
	}
	return powerOfTwoAbove(bytes)
}

// The link sets this in a build with -N.
var builtForDebugger string

// suitsDebugger reports whether a new stack is to be so large that it is rarely left. Delve tells frames apart by their
// distance from the top of the current segment, so it cannot step out of one.
func suitsDebugger() bool {
	return builtForDebugger != "" && stackBytes.Load() < min(256<<20, gcController.memoryLimit.Load()/64)
}

// affordableStackSize falls to a quarter each time that stacks have taken another allowance.
func affordableStackSize() uintptr {
	if suitsDebugger() {
		return debuggedStack
	}
	allowance := min(2<<20+int64(gomaxprocs)<<19, gcController.memoryLimit.Load()/64+1)
	return stackSizeFor(roomiestStack >> (2 * min(stackBytes.Load()/allowance, 3)))
}

func chooseStartingStackSize() uint32 {
	size := max(affordableStackSize(), uintptr(averageStackSize))
	return uint32(min(size, stackSizeFor(powerOfTwoBelow(min(maxstacksize, debuggedStack)+stackGuard))))
}

// segmentSizeAfter at most doubles a short chain, and adds at most half to a long one, unless there is enough memory
// for roomy stacks. It leaves room for a few more frames like the one that did not fit.
func segmentSizeAfter(held, frame uintptr) uintptr {
	const shortChain = 16 << 10
	step := powerOfTwoBelow(max(min(held, shortChain), held/2, 2*affordableStackSize()))
	return min(max(step, stackSizeFor(min(4*frame+stackGuard, shortChain))), largestSegment)
}

func powerOfTwoBelow(n uintptr) uintptr { return 1 << (sys.Len64(uint64(n)) - 1) }
func powerOfTwoAbove(n uintptr) uintptr { return 1 << sys.Len64(uint64(n-1)) }

// A chain takes more memory than one stack of the right size, and a burst of goroutines can be over before the next
// collection. So the size also rises when most of a batch of new ones wait beyond their first stack.
var newGoroutines struct {
	started, waitingBeyond atomic.Uint32
	// The least that one of the latter uses. A lost update costs only a less apt size.
	leastUsed uintptr
}

func noteWaitBeyondFirstStack(used uintptr) {
	if newGoroutines.waitingBeyond.Add(1) == 1 || used < newGoroutines.leastUsed {
		newGoroutines.leastUsed = used
	}
}

func noteStart() {
	const batch = 64
	if newGoroutines.started.Add(1)%batch != 0 || newGoroutines.waitingBeyond.Swap(0) < batch*3/4 {
		return
	}
	if debug.adaptivestackstart != 0 {
		suitStackSizeTo(max(newGoroutines.leastUsed, uintptr(averageStackSize)-stackGuard))
	}
}

func suitStackSizeTo(used uintptr) {
	averageStackSize = uint32(stackSizeFor(min(used+stackGuard, roomiestStack)))
	startingStackSize = chooseStartingStackSize()
}

// A change frees the stacks that ended goroutines keep, so the size must not swing between collections.
func gcComputeStartingStackSize() {
	var bytes, stacks uint64
	for _, pp := range allp {
		bytes, stacks = bytes+pp.scannedStackSize, stacks+pp.scannedStacks
		pp.scannedStackSize, pp.scannedStacks = 0, 0
	}
	if stacks != 0 && debug.adaptivestackstart != 0 {
		suitStackSizeTo(uintptr(bytes / stacks))
	} else {
		startingStackSize = chooseStartingStackSize()
	}
}
