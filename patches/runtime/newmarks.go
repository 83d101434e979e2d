//go:build goexperiment.greenteagc

package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// While the collector marks, a new object is marked at once, which takes two atomic operations. So the quick paths also
// mark the free objects that they will take next, and the marks of those that stay free are removed before the sweep.

//go:nosplit
func (span *mspan) markNew(gp *g, object uintptr) {
	index := uintptr(span.freeindex - 1)
	if gcUsesSpanInlineMarkBits(span.elemsize) && span.inlineMarkBits().marks[index/8]>>(index%8)&1 != 0 {
		gp.m.p.ptr().gcw.bytesMarked += uint64(span.elemsize)
		return
	}
	span.markAhead(gp, object)
}

//go:nosplit
//go:noinline
func (span *mspan) markAhead(gp *g, object uintptr) {
	markAlone(gp, span, object)
	if marks, scans, free := span.nextFreeBits(); free != 0 {
		// What is marked and not scanned would be scanned.
		atomic.Or64(scans, free)
		atomic.Or64(marks, free)
	}
}

//gantry:rename (*mcache).releaseAll releaseAllUnmarked

func (c *mcache) releaseAll() {
	for _, span := range &c.alloc {
		if marks, scans, free := span.nextFreeBits(); free != 0 {
			atomic.And64(marks, ^free)
			atomic.And64(scans, ^free)
		}
	}
	c.releaseAllUnmarked()
}

// nextFreeBits returns the words that have the bits of the next object, and which of their objects are free.
//
//go:nosplit
func (span *mspan) nextFreeBits() (marks, scans *uint64, free uint64) {
	if !gcUsesSpanInlineMarkBits(span.elemsize) || span.freeindex >= span.nelems {
		return nil, nil, 0
	}
	bits, word := span.inlineMarkBits(), span.freeindex/64*8
	free = span.allocCache & uint64(lowBits(uintptr(min(span.nelems-span.freeindex, 64)))) << (span.freeindex % 64)
	return (*uint64)(unsafe.Pointer(&bits.marks[word])), (*uint64)(unsafe.Pointer(&bits.scans[word])), free
}
