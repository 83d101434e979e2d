package runtime

// These run after an assembly stub has saved the callee-saved registers for the collector.
//gantry:rename entersyscall entersyscallSaved
//gantry:rename entersyscallblock entersyscallblockSaved

//go:nosplit
func entersyscall()

//go:nosplit
func entersyscallblock()

// A goroutine gives up its stack segment before it is recycled.
//gantry:rename gdestroy gdestroyAtHome

func gdestroy(gp *g) {
	gp.registers = calleeSaved{}
	releaseSegment(gp)
	gdestroyAtHome(gp)
}

// Only here is a finalizer's type known, which says how its results come back.
//gantry:rename SetFinalizer setPlainFinalizer

func SetFinalizer(obj any, finalizer any) {
	setPlainFinalizer(obj, withoutResultPointer(finalizer))
}

// Our hashes of short keys have secrets of their own.
//gantry:rename alginit initLongHashes

func alginit() {
	initLongHashes()
	initHashSecrets()
}
