package runtime

import "unsafe"

// Stacks come from address space that is mapped but not reserved, so only the pages in use cost memory. They are
// outside the heap, where their size would count against GOMEMLIMIT, and have no guard pages, since the kernel
// limits the number of mappings.

const (
	stacksPerSlab = 64
	// How many freed stacks keep their pages.
	maxWarmStacks = 1024
	// A segment is at least this large, so that debug.SetMaxStack can raise a limit that it lowered.
	minSegmentSize = 1 << 30

	_MAP_NORESERVE = 0x4000
)

// A freeStack is a list entry outside the stack that it names, which stays untouched.
type freeStack struct {
	next uintptr
	lo   uintptr
}

var homeStacks struct {
	lock mutex
	// Lists of freeStack: stacks with pages, stacks without, and entries that name no stack.
	warm, cold, spare uintptr
	warmCount         int
	// What is left of the newest slab.
	unused stack
}

func mapStacks(size uintptr) stack {
	base, err := mmap(nil, size, _PROT_READ|_PROT_WRITE, _MAP_ANON|_MAP_PRIVATE|_MAP_NORESERVE, -1, 0)
	if err != 0 {
		throw("out of memory allocating a goroutine stack")
	}
	madvise(base, size, _MADV_NOHUGEPAGE)
	return stack{uintptr(base), uintptr(base) + size}
}

// moveFreeStack moves the first entry of one list to another, and returns it.
func moveFreeStack(from, to *uintptr) *freeStack {
	entry := (*freeStack)(unsafe.Pointer(*from))
	*from, entry.next, *to = entry.next, *to, *from
	return entry
}

//go:systemstack
func stackalloc(uint32) stack {
	pool := &homeStacks
	var lo uintptr
	lock(&pool.lock)
	switch {
	case pool.warm != 0:
		pool.warmCount--
		lo = moveFreeStack(&pool.warm, &pool.spare).lo
	case pool.cold != 0:
		lo = moveFreeStack(&pool.cold, &pool.spare).lo
	default:
		if pool.unused.lo == pool.unused.hi {
			pool.unused = mapStacks(stacksPerSlab * homeStackSize)
		}
		lo = pool.unused.lo
		pool.unused.lo += homeStackSize
	}
	unlock(&pool.lock)
	return stack{lo, lo + homeStackSize}
}

//go:systemstack
func stackfree(freed stack) {
	pool := &homeStacks
	list := &pool.warm
	lock(&pool.lock)
	if pool.warmCount < maxWarmStacks {
		pool.warmCount++
	} else {
		unlock(&pool.lock)
		madvise(unsafe.Pointer(freed.lo), homeStackSize, _MADV_DONTNEED)
		list = &pool.cold
		lock(&pool.lock)
	}
	if pool.spare == 0 {
		pool.spare = uintptr(persistentalloc(unsafe.Sizeof(freeStack{}), 0, &memstats.other_sys))
	}
	moveFreeStack(&pool.spare, list).lo = freed.lo
	unlock(&pool.lock)
}

// Upstream's writes to the lowest word, which would cost each goroutine a second page.
func malg(size int32) *g {
	gp := new(g)
	if size >= 0 {
		systemstack(func() { gp.stack = stackalloc(homeStackSize) })
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
	return gp
}

func gcComputeStartingStackSize() {}

// growStack is called from a prologue that has no room for its frame. It gives the goroutine a segment that has.
//
//go:nosplit
func growStack(frameSize uintptr) {
	gp := getg()
	if gp != gp.m.curg {
		gp.stack.lo -= stackGuard / 2
		gp.m.tls[limitSlot] = 0
		throw("system stack overflow")
	}
	systemstack(func() {
		limit := min(maxstacksize, maxstackceiling)
		if gp.segment.hi == 0 {
			gp.home = gp.stack
			gp.segmentBase, gp.segment.hi = mapSegment(max(limit, minSegmentSize))
		}
		used := uintptr(stackGuard)
		if gp.homeSP != 0 {
			used = gp.segment.hi - gp.sched.sp
		}
		size := min(limit+2*stackGuard, gp.segment.hi-gp.segmentBase)
		if used+frameSize+stackGuard > size {
			print("runtime: goroutine stack exceeds ", limit, "-byte limit\n")
			print("runtime: sp=", hex(gp.sched.sp), " stack=[", hex(gp.stack.lo), ", ", hex(gp.stack.hi), "]\n")
			throw("stack overflow")
		}
		gp.segment.lo = gp.segment.hi - size
		if gp.homeSP != 0 {
			gp.stack = gp.segment
			gp.stackguard0 = gp.stack.lo + stackGuard
		}
	})
}

func mapSegment(size uintptr) (base, end uintptr) {
	mapped := mapStacks(alignUp(size+2*stackGuard, physPageSize))
	return mapped.lo, mapped.hi
}

// releaseSegment unmaps the segment of a goroutine that has no live frame on it.
func releaseSegment(gp *g) {
	if gp.segment.hi == 0 {
		return
	}
	if gp.homeSP != 0 {
		gp.stack, gp.homeSP = gp.home, 0
		gp.stackguard0 = gp.stack.lo + stackGuard
	}
	base, end := gp.segmentBase, gp.segment.hi
	gp.home, gp.segment = stack{}, stack{}
	munmap(unsafe.Pointer(base), end-base)
}

// shrinkstack releases a segment that has not been entered for a whole collection cycle.
func shrinkstack(gp *g) {
	if gp.homeSP == 0 && !gp.segmentUsed && debug.gcshrinkstackoff == 0 {
		releaseSegment(gp)
	}
	gp.segmentUsed = false
}

// withStackArea calls fn with size zeroed bytes of stack, which the collector scans and which need no barriers.
//
//go:noescape
func withStackArea(size uintptr, fn func(state, area unsafe.Pointer), state unsafe.Pointer)

func (s stack) size() uintptr { return s.hi - s.lo }

func (s stack) contains(address uintptr) bool {
	return s.lo <= address && address < s.hi
}

// Upstream's looks only at the stack in use.
func stringDataOnStack(s string) bool {
	gp, data := getg(), uintptr(unsafe.Pointer(unsafe.StringData(s)))
	return gp.stack.contains(data) || gp.home.contains(data)
}
