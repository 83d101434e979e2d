package runtime

import (
	"internal/runtime/maps"
	"unsafe"
)

// A map's type has these, so they must give what its lookups compute.

//go:nosplit
func memhash32(p unsafe.Pointer, seed uintptr) uintptr {
	return maps.HashOf32(*(*uint32)(p), seed)
}

//go:nosplit
func memhash64(p unsafe.Pointer, seed uintptr) uintptr {
	return maps.HashOf64(*(*uint64)(p), seed)
}

//go:nosplit
func strhash(p unsafe.Pointer, seed uintptr) uintptr {
	text := (*stringStruct)(p)
	return maps.HashOfBytes(text.str, seed, uintptr(text.len))
}
