package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
)

// Each goroutine's start and end asks whether it is the runtime's own, and upstream reads the function's name for that.
//gantry:rename isSystemGoroutine isSystemGoroutineByName

// userStarts holds recent entries of goroutines that are never the runtime's.
var userStarts [64]atomic.Uintptr

func isSystemGoroutine(gp *g, fixed bool) bool {
	known := &userStarts[gp.startpc>>4%uintptr(len(userStarts))]
	if known.Load() == gp.startpc {
		return false
	}
	if isSystemGoroutineByName(gp, fixed) {
		return true
	}
	// The goroutines that run finalizers and cleanups change sides, and their functions have ids of their own.
	if start := findfunc(gp.startpc); start.valid() && (start.funcID == abi.FuncIDNormal || start.funcID == abi.FuncIDWrapper) {
		known.Store(gp.startpc)
	}
	return false
}
