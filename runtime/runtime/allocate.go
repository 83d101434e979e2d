package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/gc"
	"internal/runtime/sys"
	"unsafe"
)

// mallocgc takes a small object from the current span when nothing else is due: no refill, assist or profile
// sample. It reaches no safepoint before the object is complete.
//
//go:nosplit
func mallocgc(size uintptr, typ *_type, needzero bool) unsafe.Pointer {
	gp := getg()
	pp := gp.m.p.ptr()
	if size-1 >= gc.MinSizeForMallocHeader || pp == nil || debug.malloc {
		return mallocgcGeneral(size, typ, needzero)
	}
	c := pp.mcache
	marking := writeBarrier.enabled
	if marking && (gp.gcAssistBytes < gc.MinSizeForMallocHeader || gp != gp.m.curg) {
		return mallocgcGeneral(size, typ, needzero)
	}

	class := spanClass(gc.SizeToSizeClass8[(size+gc.SmallSizeDiv-1)/gc.SmallSizeDiv] << 1)
	hasPointers := typ != nil && typ.PtrBytes != 0
	isTiny := !hasPointers && size < maxTinySize
	switch {
	case isTiny:
		// An object is aligned to the lowest set bit of its size, up to a word.
		align := (size | goarch.PtrSize) & -(size | goarch.PtrSize)
		if start := alignUp(c.tinyoffset, align); c.tiny != 0 && start+size <= maxTinySize {
			c.tinyoffset = start + size
			c.tinyAllocs++
			return unsafe.Pointer(c.tiny + start)
		}
		class = tinySpanClass
	case !hasPointers:
		class |= 1
	case typ.TFlag&abi.TFlagGCMaskOnDemand != 0:
		return mallocgcGeneral(size, typ, needzero)
	}

	span := c.alloc[class]
	taken := span.elemsize
	skipped := uint16(sys.TrailingZeros64(span.allocCache))
	next := span.freeindex + skipped + 1
	if skipped == 64 || next > span.nelems || next%64 == 0 || c.nextSample < int64(taken) || c.memProfRate != MemProfileRate {
		return mallocgcGeneral(size, typ, needzero)
	}
	span.allocCache = span.allocCache >> (skipped & 63) >> 1
	span.freeindex = next
	span.allocCount++
	c.nextSample -= int64(taken)
	offset := uintptr(next-1) * taken
	object := unsafe.Pointer(span.startAddr + offset)

	if span.needzero != 0 && (needzero || isTiny) {
		memclrNoHeapPointers(object, taken)
	}
	if hasPointers {
		c.scanAlloc += size - typ.Size_ + typ.PtrBytes
		// A span of single pointers has all its bits set already.
		if taken > goarch.PtrSize {
			mask := *(*uintptr)(unsafe.Pointer(typ.GCData))
			for filled := typ.Size_; filled < size; filled *= 2 {
				mask |= mask << (filled / goarch.PtrSize & 63)
			}
			mask &= lowBits(size / goarch.PtrSize)
			bitmap, _ := spanHeapBitsRange(span.startAddr, pageSize, taken)
			word, shift := (*[2]uintptr)(unsafe.Pointer(bitmap+offset/512*8)), offset/goarch.PtrSize%64
			owned := lowBits(taken / goarch.PtrSize)
			word[0] = word[0]&^(owned<<shift) | mask<<shift
			if shift+taken/goarch.PtrSize > 64 {
				word[1] = word[1]&^(owned>>(-shift&63)) | mask>>(-shift&63)
			}
		}
	} else if isTiny && (c.tiny == 0 || size < c.tinyoffset) {
		c.tiny, c.tinyoffset = uintptr(object), size
	}

	publicationBarrier()
	if !marking {
		span.freeIndexForScan = next
		return object
	}
	gp.gcAssistBytes -= int64(taken)
	gp.m.locks++
	gcmarknewobject(span, uintptr(object))
	gp.m.locks--
	return object
}

// lowBits returns a word whose lowest count bits are set, for a count from 1 to 64.
//
//go:nosplit
func lowBits(count uintptr) uintptr {
	return ^uintptr(0) >> (-count & 63)
}

// zeroIfEmpty clears a span of small objects at once, which costs less than clearing each.
func zeroIfEmpty(span *mspan) {
	if span.needzero != 0 && span.allocCount == 0 && span.elemsize <= gc.MinSizeForMallocHeader {
		memclrNoHeapPointers(unsafe.Pointer(span.startAddr), uintptr(span.nelems)*span.elemsize)
		span.needzero = 0
	}
}
