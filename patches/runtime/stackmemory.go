package runtime

import "unsafe"

// Stacks come from upstream's allocator, so they count as they do with gc and go back to the system in the same way.
// Its first size class would be all guard, so that class holds stacks of smallestStack bytes instead.

const stackSpanSize = _StackCacheSize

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
	var memory stack
	if size != smallestStack {
		memory = allocateStack(size)
	} else if memory = allocateStack(fixedStack); memory.size() == fixedStack {
		// Under GODEBUG=efence it is a whole page.
		memory.hi = memory.lo + smallestStack
	}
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
	if memory.size() < stackSpanSize && hasSpanToItself(memory) {
		freeOddSpan(spanOfUnchecked(memory.lo))
		return
	}
	if memory.size() == smallestStack {
		memory.hi = memory.lo + fixedStack
	}
	freeStack(memory)
}

func hasSpanToItself(memory stack) bool {
	if memory.size()%pageSize != 0 || debug.efence != 0 {
		return false
	}
	span := spanOfUnchecked(memory.lo)
	return span.base() == memory.lo && span.npages*pageSize == memory.size()
}

// keepTop frees all but so many bytes, in whole pages, of a stack that has its span to itself.
func keepTop(memory stack, bytes uintptr) stack {
	checkStackCanary(memory.lo)
	kept, span := stack{memory.hi - bytes, memory.hi}, spanOfUnchecked(memory.lo)
	lock(&mheap_.lock)
	rest := mheap_.allocMSpanLocked()
	rest.init(memory.lo, (kept.lo-memory.lo)/pageSize)
	rest.limit = kept.lo
	rest.state.set(mSpanManual)
	mheap_.setSpans(rest.base(), rest.npages, rest)
	span.startAddr, span.npages, span.elemsize = kept.lo, bytes/pageSize, bytes
	unlock(&mheap_.lock)
	freeOddSpan(rest)
	*(*uintptr)(unsafe.Pointer(kept.lo)) = stackCanary
	stackBytes.Add(-int64(kept.lo - memory.lo))
	return kept
}

// freeOddSpan frees a span of a size that upstream's lists do not have. While the collector marks, it waits in the
// list for no pages, from which nothing is allocated.
func freeOddSpan(span *mspan) {
	if gcphase == _GCoff {
		mheap_.freeManual(span, spanAllocStack)
		return
	}
	lock(&stackLarge.lock)
	stackLarge.free[0].insert(span)
	unlock(&stackLarge.lock)
}

//gantry:rename stackpoolalloc takeFromPool

func stackpoolalloc(class uint8) gclinkptr {
	if spans := &stackpool[0].item.span; class == 0 && spans.isEmpty() {
		spans.insert(spanOfSmallestStacks())
	}
	return takeFromPool(class)
}

//gantry:rename stackcacherefill refillFromPool

// A new span takes long to fault in, so it is made before the pool is locked. A wrong guess costs only time.
//
//go:systemstack
func stackcacherefill(cache *mcache, class uint8) {
	if pool := &stackpool[0].item; class == 0 && pool.span.isEmpty() {
		span := spanOfSmallestStacks()
		lock(&pool.mu)
		pool.span.insert(span)
		unlock(&pool.mu)
	}
	refillFromPool(cache, class)
}

func spanOfSmallestStacks() *mspan {
	span := mheap_.allocManual(stackSpanSize/pageSize, spanAllocStack)
	if span == nil {
		throw("out of memory")
	}
	// Every page is about to be written, and one call costs less than a fault for each. Old kernels refuse it.
	const populateForWriting = 23
	madvise(unsafe.Pointer(span.base()), stackSpanSize, populateForWriting)
	span.elemsize = smallestStack
	for index := range uintptr(stackSpanSize / smallestStack) {
		free := gclinkptr(span.base() + index*smallestStack)
		free.ptr().next, span.manualFreeList = span.manualFreeList, free
	}
	return span
}
