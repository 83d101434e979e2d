package runtime

// Most allocations need none of the general path's work, and without preemption by signal they need no locking.

// Upstream's copy of that path for each size would only serve what our quick paths pass on.
const sizeSpecializedMallocEnabled = false

//gantry:rename mallocgc mallocgcGeneral
//gantry:rename (*mcache).refill refillDirty

func (c *mcache) refill(class spanClass) {
	c.refillDirty(class)
	touchFreshPages(c.alloc[class])
	zeroFreeObjects(c.alloc[class])
}
