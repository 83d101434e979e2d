package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// A goroutine's stack is a chain of segments, which never move. A function that finds no room runs on the next
// segment, and returns to the one before. That segment stays in the chain, so that the next such call is cheap.

// A stackSegment lies at the top of the memory that it describes. That of the first segment is in the g.
type stackSegment struct {
	// The part that may be used. It starts above base where debug.SetMaxStack allows no more.
	stack stack
	base  uintptr
	// How many bytes of frame and arguments a function may have, to be entered here.
	room uintptr

	outer, inner segmentPtr
	// The stack pointer here, while the goroutine runs on an inner segment.
	sp uintptr
	// Whether the goroutine has entered it since the last collection.
	entered bool
	// Of a first segment: whether the goroutine has been counted as one that waits beyond it.
	counted bool
}

// A segmentPtr needs no write barrier.
type segmentPtr uintptr

//go:nosplit
func (p segmentPtr) ptr() *stackSegment { return (*stackSegment)(unsafe.Pointer(p)) }

const (
	segmentHeader = (unsafe.Sizeof(stackSegment{}) + 15) &^ 15
	// The guard, the alignment of the arguments, and the return address.
	segmentOverhead = stackGuard + 32
)

//go:nosplit
func (s stack) size() uintptr { return s.hi - s.lo }

//go:nosplit
func (s stack) contains(address uintptr) bool { return s.lo <= address && address < s.hi }

// isOnStack reports whether the address is in a segment that the goroutine has frames on.
func isOnStack(gp *g, address uintptr) bool {
	if gp.segment == 0 {
		return gp.stack.contains(address)
	}
	for segment := gp.segment; segment != 0; segment = segment.ptr().outer {
		if segment.ptr().stack.contains(address) {
			return true
		}
	}
	// A signal may come while the goroutine crosses. Unless it is running, the collector may be freeing its spare.
	inner := gp.segment.ptr().inner
	return inner != 0 && readgstatus(gp)&^_Gscan == _Grunning && inner.ptr().stack.contains(address)
}

// isDeeper reports whether the stack address a belongs to a later frame than b.
func isDeeper(gp *g, a, b uintptr) bool {
	for segment := gp.segment; segment != 0; segment = segment.ptr().outer {
		if hasA, hasB := segment.ptr().stack.contains(a), segment.ptr().stack.contains(b); hasA != hasB {
			return hasA
		}
	}
	return a < b
}

// currentSegment starts the chain if the goroutine has none yet.
func currentSegment(gp *g) *stackSegment {
	if gp.segment == 0 {
		gp.firstSegment = stackSegment{stack: gp.stack, base: gp.stack.lo}
		gp.segment = segmentPtr(unsafe.Pointer(&gp.firstSegment))
	}
	return gp.segment.ptr()
}

// growStack is called from a prologue that has no room for its frame. It gives the goroutine a next segment that has.
//
//go:nosplit
func growStack(frameSize, argumentsSize uintptr) {
	gp := getg()
	if gp != gp.m.curg {
		stopChecks()
		gp.sched.pc, gp.sched.sp, gp.sched.bp = sys.GetCallerPC(), sys.GetCallerSP(), getcallerfp()
		// The traceback stays within the bounds, which for g0 may be a guess.
		gp.stack.lo = min(gp.stack.lo, gp.sched.sp)
		badmorestackg0()
	}
	systemstack(func() { newstack(gp, frameSize+argumentsSize) })
}

// newstack has the name under which readers of a profile know the cost of growing a stack.
func newstack(gp *g, needed uintptr) {
	current := currentSegment(gp)
	current.freeInner()
	current.sp = gp.sched.sp
	used, held := chainSize(gp)
	limit := min(maxstacksize, maxstackceiling)
	if used+needed > limit {
		print("runtime: goroutine stack exceeds ", limit, "-byte limit\n")
		print("runtime: sp=", hex(gp.sched.sp), " stack=[", hex(gp.stack.lo), ", ", hex(gp.stack.hi), "]\n")
		throw("stack overflow")
	}
	const extra = segmentOverhead + segmentHeader
	allowed := limit - used
	size := min(max(segmentSizeAfter(held, needed), stackSizeFor(needed+extra)), stackSizeFor(allowed+extra))
	memory := stackalloc(uint32(size))
	// The pacer must expect to scan it, or it asks for no assists.
	gcController.addScannableStack(getg().m.p.ptr(), int64(size))

	top := memory.hi - segmentHeader
	next := segmentPtr(top)
	*next.ptr() = stackSegment{stack: stack{memory.lo, top}, base: memory.lo, outer: gp.segment}
	next.ptr().allow(allowed)
	current.inner = next
}

// chainSize adds up the segments that have frames. The innermost must have its stack pointer.
func chainSize(gp *g) (used, held uintptr) {
	for segment := gp.segment; segment != 0; segment = segment.ptr().outer {
		used += segment.ptr().stack.hi - segment.ptr().sp
		held += segment.ptr().stack.hi - segment.ptr().base + segmentHeader
	}
	return used, held
}

// allow narrows the segment to so many bytes of frames.
func (s *stackSegment) allow(bytes uintptr) {
	s.room = min(bytes, s.stack.size()-segmentOverhead)
	s.stack.lo = s.stack.hi - s.room - segmentOverhead
}

// freeInner frees the segments after this one, which hold no frame.
func (s *stackSegment) freeInner() {
	next := s.inner
	s.inner = 0
	for next != 0 {
		memory := stack{next.ptr().base, uintptr(next) + segmentHeader}
		next = next.ptr().inner
		gcController.addScannableStack(getg().m.p.ptr(), -int64(memory.size()))
		stackfree(memory)
	}
}

//gantry:rename park_m parkWithSegments

// Where stacks take much memory, a goroutine that waits leaves its spare segments to those that run.
func park_m(gp *g) {
	if gp.segment != 0 && gp.segment.ptr().inner != 0 && affordableStackSize() == smallestStack {
		gp.segment.ptr().freeInner()
	}
	if gp.segment != 0 && gp.segment.ptr().outer != 0 && !gp.firstSegment.counted {
		gp.firstSegment.counted = true
		gp.segment.ptr().sp = gp.sched.sp
		used, _ := chainSize(gp)
		noteWaitBeyondFirstStack(used)
	}
	parkWithSegments(gp)
}

// releaseSegments leaves a goroutine that has ended with only its first stack.
func releaseSegments(gp *g) {
	if gp.segment == 0 {
		return
	}
	first := &gp.firstSegment
	gp.segment, gp.stack = 0, stack{first.base, first.stack.hi}
	gp.stackguard0 = gp.stack.lo + stackGuard
	first.freeInner()
}

//gantry:rename setMaxStack setMaxStackForGrowth

// A roomy segment could hold more than the new limit without ever growing, so each is narrowed.
//
//go:linkname setMaxStack runtime/debug.setMaxStack
func setMaxStack(limit int) int {
	world := stopTheWorld(stwUnknown)
	old := setMaxStackForGrowth(limit)
	systemstack(func() {
		startingStackSize = chooseStartingStackSize()
		forEachG(narrowStack)
	})
	startTheWorld(world)
	return old
}

func narrowStack(gp *g) {
	if status := readgstatus(gp); status == _Gdead || status == _Gdeadextra || status == _Gidle || lacksStack(gp) {
		return
	}
	current := currentSegment(gp)
	current.freeInner()
	current.sp = gp.sched.sp
	if gp.syscallsp != 0 {
		current.sp = gp.syscallsp
	}
	for segment := gp.segment; segment != 0; segment = segment.ptr().outer {
		if s := segment.ptr(); s.stack.contains(s.sp) {
			// As under gc, a goroutine that is past the limit already fails only once it has doubled.
			s.allow(max(maxstacksize, powerOfTwoAbove(s.stack.hi-s.sp+stackGuard)))
		}
	}
	gp.stack = current.stack
	if gp.stackguard0 != stackPreempt {
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
}
