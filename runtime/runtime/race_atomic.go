//go:build race

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// The race library carries out each operation of sync/atomic itself, so that it knows their order.

// atomicOperands is what the library is given. It reads the operands from the first word on, each as wide as its type,
// and puts the result in the word after them.
type atomicOperands struct {
	address unsafe.Pointer
	words   [3]uint64
}

// raceAtomic has no stack check, so the frame above its own is that of its caller.
//
//go:nosplit
//go:noinline
func raceAtomic(operation *byte, address unsafe.Pointer, first, second uint64) (uint64, uint64, uint64) {
	// A bad address must fault here, where that is a panic.
	_ = *(*byte)(address)
	operands := atomicOperands{address, [3]uint64{first, second}}
	hasShadow := isvalidaddr(address)
	if !hasShadow {
		RaceDisable()
	}
	racecall(operation, getg().racectx, callerPC(getcallerfp()), sys.GetCallerPC(), uintptr(unsafe.Pointer(&operands)))
	if !hasShadow {
		RaceEnable()
	}
	return operands.words[0], operands.words[1], operands.words[2]
}

//go:linkname tsanLoad32 __tsan_go_atomic32_load
//go:linkname tsanStore32 __tsan_go_atomic32_store
//go:linkname tsanSwap32 __tsan_go_atomic32_exchange
//go:linkname tsanAdd32 __tsan_go_atomic32_fetch_add
//go:linkname tsanAnd32 __tsan_go_atomic32_fetch_and
//go:linkname tsanOr32 __tsan_go_atomic32_fetch_or
//go:linkname tsanCompareAndSwap32 __tsan_go_atomic32_compare_exchange
var tsanLoad32, tsanStore32, tsanSwap32, tsanAdd32, tsanAnd32, tsanOr32, tsanCompareAndSwap32 byte

//go:linkname raceLoad32 sync/atomic.LoadInt32
//go:noinline
func raceLoad32(address *int32) int32 {
	value, _, _ := raceAtomic(&tsanLoad32, unsafe.Pointer(address), 0, 0)
	return int32(value)
}

//go:linkname raceStore32 sync/atomic.StoreInt32
//go:noinline
func raceStore32(address *int32, value int32) {
	raceAtomic(&tsanStore32, unsafe.Pointer(address), uint64(value), 0)
}

//go:linkname raceSwap32 sync/atomic.SwapInt32
//go:noinline
func raceSwap32(address *int32, value int32) int32 {
	_, old, _ := raceAtomic(&tsanSwap32, unsafe.Pointer(address), uint64(value), 0)
	return int32(old)
}

//go:linkname raceAdd32 sync/atomic.AddInt32
//go:noinline
func raceAdd32(address *int32, delta int32) int32 {
	_, old, _ := raceAtomic(&tsanAdd32, unsafe.Pointer(address), uint64(delta), 0)
	return int32(old) + delta
}

//go:linkname raceAnd32 sync/atomic.AndInt32
//go:noinline
func raceAnd32(address *int32, mask int32) int32 {
	_, old, _ := raceAtomic(&tsanAnd32, unsafe.Pointer(address), uint64(mask), 0)
	return int32(old)
}

//go:linkname raceOr32 sync/atomic.OrInt32
//go:noinline
func raceOr32(address *int32, mask int32) int32 {
	_, old, _ := raceAtomic(&tsanOr32, unsafe.Pointer(address), uint64(mask), 0)
	return int32(old)
}

//go:linkname raceCompareAndSwap32 sync/atomic.CompareAndSwapInt32
//go:noinline
func raceCompareAndSwap32(address *int32, old, new int32) bool {
	_, swapped, _ := raceAtomic(&tsanCompareAndSwap32, unsafe.Pointer(address), uint64(uint32(old))|uint64(new)<<32, 0)
	return byte(swapped) != 0
}

//go:linkname tsanLoad64 __tsan_go_atomic64_load
//go:linkname tsanStore64 __tsan_go_atomic64_store
//go:linkname tsanSwap64 __tsan_go_atomic64_exchange
//go:linkname tsanAdd64 __tsan_go_atomic64_fetch_add
//go:linkname tsanAnd64 __tsan_go_atomic64_fetch_and
//go:linkname tsanOr64 __tsan_go_atomic64_fetch_or
//go:linkname tsanCompareAndSwap64 __tsan_go_atomic64_compare_exchange
var tsanLoad64, tsanStore64, tsanSwap64, tsanAdd64, tsanAnd64, tsanOr64, tsanCompareAndSwap64 byte

//go:linkname raceLoad64 sync/atomic.LoadInt64
//go:noinline
func raceLoad64(address *int64) int64 {
	value, _, _ := raceAtomic(&tsanLoad64, unsafe.Pointer(address), 0, 0)
	return int64(value)
}

//go:linkname raceStore64 sync/atomic.StoreInt64
//go:noinline
func raceStore64(address *int64, value int64) {
	raceAtomic(&tsanStore64, unsafe.Pointer(address), uint64(value), 0)
}

//go:linkname raceSwap64 sync/atomic.SwapInt64
//go:noinline
func raceSwap64(address *int64, value int64) int64 {
	_, old, _ := raceAtomic(&tsanSwap64, unsafe.Pointer(address), uint64(value), 0)
	return int64(old)
}

//go:linkname raceAdd64 sync/atomic.AddInt64
//go:noinline
func raceAdd64(address *int64, delta int64) int64 {
	_, old, _ := raceAtomic(&tsanAdd64, unsafe.Pointer(address), uint64(delta), 0)
	return int64(old) + delta
}

//go:linkname raceAnd64 sync/atomic.AndInt64
//go:noinline
func raceAnd64(address *int64, mask int64) int64 {
	_, old, _ := raceAtomic(&tsanAnd64, unsafe.Pointer(address), uint64(mask), 0)
	return int64(old)
}

//go:linkname raceOr64 sync/atomic.OrInt64
//go:noinline
func raceOr64(address *int64, mask int64) int64 {
	_, old, _ := raceAtomic(&tsanOr64, unsafe.Pointer(address), uint64(mask), 0)
	return int64(old)
}

//go:linkname raceCompareAndSwap64 sync/atomic.CompareAndSwapInt64
//go:noinline
func raceCompareAndSwap64(address *int64, old, new int64) bool {
	_, _, swapped := raceAtomic(&tsanCompareAndSwap64, unsafe.Pointer(address), uint64(old), uint64(new))
	return byte(swapped) != 0
}
