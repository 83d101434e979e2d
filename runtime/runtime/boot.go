package runtime

import "unsafe"

// boot runs on the first thread's own stack, once m0 and g0 are current.
func boot(argc int32, argv **byte) {
	settleImage()
	check()
	args(argc, argv)
	osinit()
	schedinit()
	// Upstream calls preemptM only when this is 0, and ours is the only way to ask a thread to stop.
	debug.asyncpreemptoff = 0
	if iscgo {
		allowLazyCalls()
	}
	entry := main
	newproc(*(**funcval)(unsafe.Pointer(&entry)))
	mstart()
}

// exitCurrentThread ends a thread whose locked goroutine has exited. It returns if the C library made the thread.
func exitCurrentThread() {
	mexit(iscgo)
}

// There is one module, so there is nothing to unify.
func typelinksinit() {}

// doNothing stands in for the initialiser of a variable that a release build has dropped.
func doNothing() {}
