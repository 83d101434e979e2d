package runtime

import (
	"internal/runtime/math"
	"unsafe"
)

// Page faults, and the cycles of a small heap, cost a program more than a few megabytes do.

//gantry:rename gcPaceScavenger paceScavengerTightly
//gantry:rename (*mheap).grow growInSmallPages
//gantry:rename (*gcControllerState).setGCPercent setPercentAlone

const (
	// A heap's size wavers by this much from one cycle to the next.
	waveringBytes = 8 << 20
	// Cycles that end closer together than this, in nanoseconds, are those of a busy program.
	busyCycleTime = 250e6

	// From this size on, a huge page that is barely used adds little to the heap.
	leastHugeHeap = 16 << 20
	// A program may touch only a part of a larger object.
	mostHugeObject = 1 << 20

	// What is added to the smallest heap goal.
	leastHeadroom, mostHeadroom = 1 << 20, 3 << 20
)

var lastScavengerPacing int64

// What a busy program's next cycles will need again is not given back in between.
func gcPaceScavenger(memoryLimit int64, heapGoal, lastHeapGoal uint64) {
	paceScavengerTightly(memoryLimit, heapGoal, lastHeapGoal)
	now := nanotime()
	isBusy := now-lastScavengerPacing < busyCycleTime && !work.userForced
	lastScavengerPacing = now
	if goal := scavenge.gcPercentGoal.Load(); isBusy && goal != ^uint64(0) {
		scavenge.gcPercentGoal.Store(goal + waveringBytes)
	}
}

// The latest part of the heap, if it takes huge pages.
var hugePart struct{ start, size uintptr }

// Only the latest part is advised so. Elsewhere the kernel would fill in again what the scavenger gives back.
func (h *mheap) grow(pages uintptr) (uintptr, bool) {
	grown, ok := h.growInSmallPages(pages)
	if hugePart.size != 0 {
		sysNoHugePage(unsafe.Pointer(hugePart.start), hugePart.size)
		hugePart.size = 0
	}
	isAllowed := debug.disablethp == 0 && gcController.memoryLimit.Load() == math.MaxInt64 && physHugePageSize <= pallocChunkBytes
	if ok && isAllowed && pages*pageSize <= mostHugeObject && gcController.heapInUse.load() >= leastHugeHeap {
		hugePart.start, hugePart.size = h.curArena.base-pallocChunkBytes, pallocChunkBytes
		sysHugePage(unsafe.Pointer(hugePart.start), hugePart.size)
	}
	return grown, ok
}

// The smallest goal grows with the program's code, so that it adds a like share to the memory of any process.
func (c *gcControllerState) setGCPercent(percent int32) int32 {
	earlier := c.setPercentAlone(percent)
	if percent > 0 && !c.test {
		c.heapMinimum += uint64(min(leastHeadroom+firstmoduledata.etext-firstmoduledata.text, mostHeadroom)) * uint64(percent) / 100
	}
	return earlier
}
