package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/gc"
	"internal/runtime/sys"
	"unsafe"
)

// A small object comes straight from the current span when nothing else is due: no refill, assist or profile sample.
// These paths reach no safepoint before the object is complete, and the span's free objects are already zero.

//go:nosplit
func mallocgc(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	if raceenabled || size-1 >= gc.MinSizeForMallocHeader || getg().m.p == 0 {
		return mallocgcGeneral(size, typ, needzero)
	}
	if typ == nil || typ.PtrBytes == 0 {
		return newUnscanned(size)
	}
	if typ.TFlag&abi.TFlagGCMaskOnDemand != 0 {
		return mallocgcGeneral(size, typ, needzero)
	}
	mask := *(*uintptr)(unsafe.Pointer(typ.GCData))
	for filled := typ.Size_; filled < size; filled *= 2 {
		mask |= mask << (filled / goarch.PtrSize & 63)
	}
	gp := getg()
	c := gp.m.p.ptr().mcache
	span := c.smallSpan(classOfSmall(size))
	skipped := uint16(sys.TrailingZeros64(span.allocCache))
	if !span.hasQuick(skipped) || c.hasDuties(gp, span) {
		return mallocgcGeneral(size, typ, needzero)
	}
	offset, next := c.take(span, skipped)
	c.scanAlloc += size - typ.Size_ + typ.PtrBytes
	span.describe(offset, mask&lowBits(size/goarch.PtrSize))
	return span.publish(offset, next)
}

// newScanned is compiled code's new for a type with pointers and up to 512 bytes. In a descriptor that only gives a
// layout, the hash holds the span class.
//
//go:nosplit
//go:noinline
func newScanned(layout *_type) unsafe.Pointer {
	gp := getg()
	c := gp.m.p.ptr().mcache
	span := c.smallSpan(uintptr(layout.Hash))
	skipped := uint16(sys.TrailingZeros64(span.allocCache))
	if !span.hasQuick(skipped) || c.hasDuties(gp, span) {
		return mallocgcGeneral(layout.Size_, layout, true)
	}
	offset, next := c.take(span, skipped)
	c.scanAlloc += layout.PtrBytes
	span.describe(offset, *(*uintptr)(unsafe.Pointer(layout.GCData)))
	return span.publish(offset, next)
}

// newUnscanned returns from 1 to 512 bytes that hold no pointers.
//
//go:nosplit
//go:noinline
func newUnscanned(size uintptr) unsafe.Pointer {
	gp := getg()
	c := gp.m.p.ptr().mcache
	class := uintptr(tinySpanClass)
	if size >= maxTinySize {
		class = classOfSmall(size) | 1
	} else if c.tiny != 0 && !debug.malloc {
		// An object is aligned to the lowest set bit of its size, up to a word.
		align := (size | goarch.PtrSize) & -(size | goarch.PtrSize)
		if start := alignUp(c.tinyoffset, align); start+size <= maxTinySize {
			c.tinyoffset = start + size
			c.tinyAllocs++
			return unsafe.Pointer(c.tiny + start)
		}
	}
	span := c.smallSpan(class)
	skipped := uint16(sys.TrailingZeros64(span.allocCache))
	if !span.hasQuick(skipped) || c.hasDuties(gp, span) {
		return mallocgcGeneral(size, nil, true)
	}
	offset, next := c.take(span, skipped)
	if size < maxTinySize && (c.tiny == 0 || size < c.tinyoffset) {
		c.tiny, c.tinyoffset = span.startAddr+offset, size
	}
	return span.publish(offset, next)
}

// classOfSmall returns the class of spans with pointers. The next one is that of spans without.
//
//go:nosplit
func classOfSmall(size uintptr) uintptr {
	return uintptr(gc.SizeToSizeClass8[(size+gc.SmallSizeDiv-1)/gc.SmallSizeDiv&127]) << 1
}

//go:nosplit
func (c *mcache) smallSpan(class uintptr) *mspan {
	return c.alloc[class&127]
}

// hasQuick reports whether the object after so many used ones is free, and leaves the cached bits in force.
//
//go:nosplit
func (span *mspan) hasQuick(skipped uint16) bool {
	next := span.freeindex + skipped + 1
	return skipped != 64 && next <= span.nelems && next%64 != 0
}

//go:nosplit
func (c *mcache) hasDuties(gp *g, span *mspan) bool {
	return c.nextSample < int64(span.elemsize) || c.memProfRate != MemProfileRate || debug.malloc ||
		writeBarrier.enabled && (gp.gcAssistBytes < gc.MinSizeForMallocHeader || gp != gp.m.curg)
}

// take returns the object's offset in the span, and the index after its own.
//
//go:nosplit
func (c *mcache) take(span *mspan, skipped uint16) (offset uintptr, next uint16) {
	index := span.freeindex + skipped
	span.allocCache = span.allocCache >> 1 >> (skipped & 63)
	span.freeindex = index + 1
	span.allocCount++
	c.nextSample -= int64(span.elemsize)
	return uintptr(index) * span.elemsize, index + 1
}

// describe records which words of a new object are pointers.
//
//go:nosplit
func (span *mspan) describe(offset, mask uintptr) {
	words := span.elemsize / goarch.PtrSize
	if words <= 1 {
		// A span of single pointers has all its bits set already.
		return
	}
	bitmap, _ := spanHeapBitsRange(span.startAddr, pageSize, gc.MinSizeForMallocHeader)
	word, shift := (*[2]uintptr)(unsafe.Pointer(bitmap+offset/512*8)), offset/goarch.PtrSize%64
	owned := lowBits(words)
	word[0] = word[0]&^(owned<<shift) | mask<<shift
	if shift+words > 64 {
		word[1] = word[1]&^(owned>>(-shift&63)) | mask>>(-shift&63)
	}
}

//go:nosplit
func (span *mspan) publish(offset uintptr, next uint16) unsafe.Pointer {
	publicationBarrier()
	if writeBarrier.enabled {
		return span.publishMarked(offset)
	}
	span.freeIndexForScan = next
	return unsafe.Pointer(span.startAddr + offset)
}

//go:nosplit
//go:noinline
func (span *mspan) publishMarked(offset uintptr) unsafe.Pointer {
	gp, object := getg(), unsafe.Pointer(span.startAddr+offset)
	gp.gcAssistBytes -= int64(span.elemsize)
	span.markNew(gp, uintptr(object))
	return object
}

//go:nosplit
func markAlone(gp *g, span *mspan, object uintptr) {
	gp.m.locks++
	gcmarknewobject(span, object)
	gp.m.locks--
}

// lowBits returns a word whose lowest count bits are set, for a count from 1 to 64.
//
//go:nosplit
func lowBits(count uintptr) uintptr {
	return ^uintptr(0) >> (-count & 63)
}

// zeroFreeObjects clears a span of small objects in runs, which costs less than clearing each when it is taken.
func zeroFreeObjects(span *mspan) {
	if span.needzero == 0 || span.elemsize > gc.MinSizeForMallocHeader {
		return
	}
	span.needzero = 0
	count := uintptr(span.nelems)
	for first := uintptr(span.freeindex); first < count; {
		end := first
		if span.allocCount == 0 {
			end = count
		}
		for end < count && span.isFree(end) {
			end++
		}
		memclrNoHeapPointers(unsafe.Pointer(span.startAddr+first*span.elemsize), (end-first)*span.elemsize)
		first = end + 1
	}
}

// touchFreshPages writes to a new span before a write barrier reads it. A read would map the system's page of zeros,
// and replacing that interrupts every processor.
func touchFreshPages(span *mspan) {
	if span.needzero != 0 || span.allocCount != 0 || span.spanclass.noscan() || span.npages > 2 {
		return
	}
	for page := span.base(); page < span.limit; page += physPageSize {
		*(*uintptr)(unsafe.Pointer(page)) = 0
	}
}
