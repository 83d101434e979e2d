//go:build goexperiment.greenteagc

package runtime

import (
	"internal/runtime/gc"
	"internal/runtime/sys"
)

// An object is scanned some time after it is marked. Asking for its memory at the mark hides the wait for it.

//gantry:rename tryDeferToSpanScan markInSpan
//gantry:rename (*spanQueue).put enqueue

func tryDeferToSpanScan(p uintptr, gcw *gcWork) bool {
	sys.Prefetch(p)
	return markInSpan(p, gcw)
}

// The scan also reads the bits that say which of the object's words are pointers.
func (q *spanQueue) put(object objptr) bool {
	base := object.spanBase()
	size := gc.SizeClassToSize[spanInlineMarkBitsFromBase(base).class.sizeclass()]
	bitmap, _ := spanHeapBitsRange(base, pageSize, gc.MinSizeForMallocHeader)
	sys.Prefetch(bitmap + uintptr(object.objIndex())*uintptr(size)/64)
	return q.enqueue(object)
}
