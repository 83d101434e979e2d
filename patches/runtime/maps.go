package runtime

import (
	"internal/abi"
	"internal/runtime/maps"
	"unsafe"
)

// A map that reflection made hashes through this, and may be converted to a type whose lookups do not.
//gantry:rename typehash hashByKind

//go:linkname typehash
func typehash(t *_type, p unsafe.Pointer, seed uintptr) uintptr {
	switch {
	case t.TFlag&abi.TFlagRegularMemory == 0:
		return hashByKind(t, p, seed)
	case t.Size_ == 8:
		return memhash64(p, seed)
	case t.Size_ == 4:
		return memhash32(p, seed)
	}
	return maps.HashOfBytes(p, seed, t.Size_)
}

//gantry:rename nilinterhash hashAnyValue
//gantry:rename interhash hashAnyImplementer

//go:linkname nilinterhash
func nilinterhash(p unsafe.Pointer, seed uintptr) uintptr {
	if hash, ok := maps.HashOfBoxed((*eface)(p)._type, (*eface)(p).data, seed); ok {
		return hash
	}
	return hashAnyValue(p, seed)
}

func interhash(p unsafe.Pointer, seed uintptr) uintptr {
	if value := (*iface)(p); value.tab != nil {
		if hash, ok := maps.HashOfBoxed(value.tab.Type, value.data, seed); ok {
			return hash
		}
	}
	return hashAnyImplementer(p, seed)
}

// Package maps has their bodies.

func mapAssign32(t *abi.MapType, m *maps.Map, key uint32) unsafe.Pointer
func mapAssign64(t *abi.MapType, m *maps.Map, key uint64) unsafe.Pointer
func mapAssignPointer(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer
func mapAssignString(t *abi.MapType, m *maps.Map, key string) unsafe.Pointer
func mapAssignRecord(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer
func mapAssignBoxed(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer
func mapLookupBoxed(t *abi.MapType, m *maps.Map, key unsafe.Pointer) (unsafe.Pointer, bool)
