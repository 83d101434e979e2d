package runtime

import (
	"internal/abi"
	"unsafe"
)

// These stand in for the C of runtime/cgo in a program that loads the C library without cgo, as purego's do. They run
// on the system stack, where the limit may be a goroutine's.

type libcThreadAttributes [8]uintptr

//go:linkname libcInitAttributes C.pthread_attr_init
//go:noescape
func libcInitAttributes(*libcThreadAttributes)

//go:linkname libcGetStackSize C.pthread_attr_getstacksize
//go:noescape
func libcGetStackSize(*libcThreadAttributes, *uintptr)

//go:linkname libcCreateThread C.pthread_create
//go:noescape
func libcCreateThread(thread *uintptr, _ *libcThreadAttributes, entry uintptr, g0 *g) int32

//go:linkname libcDetach C.pthread_detach
func libcDetach(thread uintptr)

//go:linkname libcPutVariable C.setenv
func libcPutVariable(name, value unsafe.Pointer, overwrite int32)

//go:linkname libcRemoveVariable C.unsetenv
func libcRemoveVariable(name unsafe.Pointer)

func libcEnterThread()

//go:nosplit
func libcStackSize() (size uintptr) {
	var defaults libcThreadAttributes
	libcInitAttributes(&defaults)
	libcGetStackSize(&defaults, &size)
	return size
}

//go:nosplit
func libcStart(g0 *g) {
	g0.stack.lo = min(g0.stack.lo, g0.stack.hi-libcStackSize()+smallestPage)
}

//go:nosplit
func libcStarted() {}

//go:nosplit
func libcStartThread(request *cgothreadstart) {
	g0 := request.g.ptr()
	// The new thread finds the bounds from the size.
	g0.stack.hi = libcStackSize()
	var mask sigset
	var thread uintptr
	// The library may hold its lock until this thread has taken one of its own signals, which that set leaves out.
	rtsigprocmask(_SIG_SETMASK, &sigsetAllExiting, &mask, int32(unsafe.Sizeof(mask)))
	for pause := uint32(1000); libcCreateThread(&thread, nil, abi.FuncPCABIInternal(libcEnterThread), g0) != 0; pause *= 2 {
		if pause > 100_000 {
			setStackLimit(0)
			throw("pthread_create failed")
		}
		usleep(pause)
	}
	rtsigprocmask(_SIG_SETMASK, &mask, nil, int32(unsafe.Sizeof(mask)))
	libcDetach(thread)
}

//go:nosplit
func libcSetenv(pair *[2]unsafe.Pointer) { libcPutVariable(pair[0], pair[1], 1) }

//go:nosplit
func libcUnsetenv(name *unsafe.Pointer) { libcRemoveVariable(*name) }
