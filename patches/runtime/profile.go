package runtime

import (
	"internal/abi"
	_ "unsafe"
)

//gantry:rename stkbucket findBucket

func stkbucket(typ bucketType, size uintptr, stack []uintptr, alloc bool) *bucket {
	if typ == memProfile {
		stack = withUpstreamAllocator(stack)
	}
	return findBucket(typ, size, stack, alloc)
}

// Their own names would close a cycle of initialisation, through the allocator's tables of functions.

//go:linkname mallocgcByName runtime.mallocgc
func mallocgcByName()

//go:linkname newobjectByName runtime.newobject
func newobjectByName()

// withUpstreamAllocator replaces the frames of the quick paths by those that readers of a heap profile know.
func withUpstreamAllocator(stack []uintptr) []uintptr {
	// These stand for return addresses, which lie after a function's first byte.
	inMallocgc, inNewobject := abi.FuncPCABIInternal(mallocgcByName)+1, abi.FuncPCABIInternal(newobjectByName)+1
	name := func(index int) string {
		if index >= len(stack) {
			return ""
		}
		unwinder, frame := newInlineUnwinder(findfunc(stack[index]), stack[index]-1)
		return unwinder.srcFunc(frame).name()
	}
	if name(0) != "runtime.mallocgcGeneral" {
		return stack
	}
	switch caller := name(1); {
	case caller == "runtime.mallocgc":
		return stack[1:]
	case caller != "runtime.newScanned" && caller != "runtime.newUnscanned":
	case name(2) == "runtime.mallocgc":
		return stack[2:]
	default:
		stack[1] = inNewobject
	}
	stack[0] = inMallocgc
	return stack
}
