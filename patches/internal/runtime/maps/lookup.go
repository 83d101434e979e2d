package maps

import (
	"internal/abi"
	"unsafe"
)

// Compiled code looks up the commonest keys through these. Upstream's lookups may call the hash function through the
// map's type, which costs as much as the search. Each returns the zero value's address for a missing key.

func Lookup32(typ *abi.MapType, m *Map, key uint32) (unsafe.Pointer, bool) {
	if m == nil || m.used == 0 {
		return unsafe.Pointer(&zeroVal), false
	}
	hash := HashOf32(key, m.seed)
	return search(typ, m, hash, key)
}

func Lookup64(typ *abi.MapType, m *Map, key uint64) (unsafe.Pointer, bool) {
	if m == nil || m.used == 0 {
		return unsafe.Pointer(&zeroVal), false
	}
	hash := HashOf64(key, m.seed)
	return search(typ, m, hash, key)
}

func LookupString(typ *abi.MapType, m *Map, key string) (unsafe.Pointer, bool) {
	// Upstream can search a small map for a long key without hashing it.
	if m == nil || m.used == 0 || len(key) > 64 {
		return runtime_mapaccess2_faststr(typ, m, key)
	}
	hash := HashOfBytes(unsafe.Pointer(unsafe.StringData(key)), m.seed, uintptr(len(key)))
	return search(typ, m, hash, key)
}

func search[Key uint32 | uint64 | string](typ *abi.MapType, m *Map, hash uintptr, key Key) (unsafe.Pointer, bool) {
	if m.writing != 0 {
		fatal("concurrent map read and map write")
	}
	// A small map is one group, which may be full.
	groups, last := m.dirPtr, uintptr(0)
	if m.dirLen != 0 {
		table := m.directoryAt(m.directoryIndex(hash))
		groups, last = table.groups.data, uintptr(table.groups.lengthMask)
	}
	for at, step := h1(hash)&last, uintptr(1); ; at, step = (at+step)&last, step+1 {
		group := groupReference{data: unsafe.Add(groups, at*typ.GroupSize)}
		controls := *group.ctrls()
		for found := controls.matchH2(h2(hash)); found != 0; found = found.removeFirst() {
			if slot := group.key(typ, found.first()); *(*Key)(slot) == key {
				return unsafe.Add(slot, typ.ElemOff), true
			}
		}
		if controls.matchEmpty() != 0 || last == 0 {
			return unsafe.Pointer(&zeroVal), false
		}
	}
}
