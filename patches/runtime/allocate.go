package runtime

// Most allocations need none of the general path's work, and without preemption by signal they need no locking.

//gantry:rename mallocgc mallocgcGeneral
//gantry:rename (*mcache).refill refillDirty

func (c *mcache) refill(class spanClass) {
	c.refillDirty(class)
	touchFreshPages(c.alloc[class])
	zeroFreeObjects(c.alloc[class])
}
