//go:build race

package runtime

import (
	"internal/abi"
	_ "runtime/race/internal/amd64v1"
	"unsafe"
)

// raceEnter reports the start of the function that calls it.
func raceEnter()

// Upstream's insists on cgo.
//
//go:nosplit
func raceinit() (goroutine, processor uintptr) {
	lockInit(&raceFiniLock, lockRankRaceFini)
	callback := abi.FuncPCABI0(racecallbackthunk)
	racecall(&__tsan_init, uintptr(unsafe.Pointer(&goroutine)), uintptr(unsafe.Pointer(&processor)), callback, 0)

	// The library takes the first range that it is given for that of the global variables.
	module := &firstmoduledata
	racedatastart = min(module.noptrdata, module.data, module.bss, module.noptrbss)
	racedataend = max(module.enoptrdata, module.edata, module.ebss, module.enoptrbss)
	start := alignDown(racedatastart, pageSize)
	racecall(&__tsan_map_shadow, start, alignUp(racedataend, pageSize)-start, 0, 0)
	return goroutine, processor
}
