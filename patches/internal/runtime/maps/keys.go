package maps

import (
	"internal/abi"
	"unsafe"
)

// Compiled code reaches maps with the commonest kinds of key through these. Upstream's entries hash and compare through
// the map's type, which costs as much as the search. Keys and elements lie in the slots themselves.

// A key knows how to treat the keys of its kind in slots.
type key interface {
	isIn(slot unsafe.Pointer) bool
	// It is also written over an equal key, which may keep other memory alive.
	putIn(typ *abi.MapType, slot unsafe.Pointer)
}

type word[Bits uint32 | uint64 | unsafe.Pointer] struct{ bits Bits }

func (k word[Bits]) isIn(slot unsafe.Pointer) bool             { return *(*Bits)(slot) == k.bits }
func (k word[Bits]) putIn(_ *abi.MapType, slot unsafe.Pointer) { *(*Bits)(slot) = k.bits }

type text struct{ whole string }

func (k text) isIn(slot unsafe.Pointer) bool {
	other := *(*string)(slot)
	return len(other) == len(k.whole) && (unsafe.StringData(other) == unsafe.StringData(k.whole) || other == k.whole)
}

func (k text) putIn(_ *abi.MapType, slot unsafe.Pointer) { *(*string)(slot) = k.whole }

// A record is several whole words, and equal to another with the same bits.
type record struct{ words []uint64 }

func recordAt(typ *abi.MapType, address unsafe.Pointer) record {
	return record{(*[abi.MapMaxKeyBytes]uint64)(address)[:uint8(typ.Key.Size_/8)&127]}
}

func (k record) isIn(slot unsafe.Pointer) bool {
	for i, word := range k.words {
		if *(*uint64)(unsafe.Add(slot, 8*i)) != word {
			return false
		}
	}
	return true
}

func (k record) putIn(typ *abi.MapType, slot unsafe.Pointer) {
	if !k.isIn(slot) {
		typedmemmove(typ.Key, slot, unsafe.Pointer(unsafe.SliceData(k.words)))
	}
}

func (m *Map) isEmpty() bool { return m == nil || m.used == 0 }

func missing() (unsafe.Pointer, bool) { return unsafe.Pointer(&zeroVal), false }

func Lookup32(typ *abi.MapType, m *Map, key uint32) (unsafe.Pointer, bool) {
	if m.isEmpty() {
		return missing()
	}
	return lookup(typ, m, HashOf32(key, m.seed), word[uint32]{key})
}

func Lookup64(typ *abi.MapType, m *Map, key uint64) (unsafe.Pointer, bool) {
	if m.isEmpty() {
		return missing()
	}
	return lookup(typ, m, HashOf64(key, m.seed), word[uint64]{key})
}

func LookupString(typ *abi.MapType, m *Map, key string) (unsafe.Pointer, bool) {
	// Upstream can search a small map for a long key without hashing it.
	if m.isEmpty() || len(key) > longestQuickHash {
		return runtime_mapaccess2_faststr(typ, m, key)
	}
	hash := hashOfString(key, m.seed)
	m.checkNoWriter()
	// Most searches end at the first candidate, and need neither a loop nor its registers.
	group := m.probeFor(typ, hash).group
	if found := group.ctrls().matchH2(h2(hash)); found != 0 {
		if slot := group.key(typ, found.first()); (text{key}).isIn(slot) {
			return unsafe.Add(slot, typ.ElemOff), true
		}
	}
	return lookup(typ, m, hash, text{key})
}

func LookupRecord(typ *abi.MapType, m *Map, key unsafe.Pointer) (unsafe.Pointer, bool) {
	if m.isEmpty() {
		return missing()
	}
	return lookup(typ, m, HashOfBytes(key, m.seed, typ.Key.Size_), recordAt(typ, key))
}

// These have names in the runtime, so that the traceback of their panic starts in the program.

//go:linkname assign32 runtime.mapAssign32
func assign32(typ *abi.MapType, m *Map, key uint32) unsafe.Pointer {
	if m == nil {
		panic(errNilAssign)
	}
	return assign(typ, m, HashOf32(key, m.seed), word[uint32]{key})
}

//go:linkname assign64 runtime.mapAssign64
func assign64(typ *abi.MapType, m *Map, key uint64) unsafe.Pointer {
	if m == nil {
		panic(errNilAssign)
	}
	return assign(typ, m, HashOf64(key, m.seed), word[uint64]{key})
}

//go:linkname assignPointer runtime.mapAssignPointer
func assignPointer(typ *abi.MapType, m *Map, key unsafe.Pointer) unsafe.Pointer {
	if m == nil {
		panic(errNilAssign)
	}
	return assign(typ, m, HashOf64(uint64(uintptr(key)), m.seed), word[unsafe.Pointer]{key})
}

//go:linkname assignString runtime.mapAssignString
func assignString(typ *abi.MapType, m *Map, key string) unsafe.Pointer {
	if m == nil {
		panic(errNilAssign)
	}
	return assign(typ, m, hashOfString(key, m.seed), text{key})
}

//go:linkname assignRecord runtime.mapAssignRecord
func assignRecord(typ *abi.MapType, m *Map, key unsafe.Pointer) unsafe.Pointer {
	if m == nil {
		panic(errNilAssign)
	}
	return assign(typ, m, HashOfBytes(key, m.seed, typ.Key.Size_), recordAt(typ, key))
}

func Delete32(typ *abi.MapType, m *Map, key uint32) {
	if !m.isEmpty() {
		remove(typ, m, HashOf32(key, m.seed), word[uint32]{key})
	}
}

func Delete64(typ *abi.MapType, m *Map, key uint64) {
	if !m.isEmpty() {
		remove(typ, m, HashOf64(key, m.seed), word[uint64]{key})
	}
}

func DeleteString(typ *abi.MapType, m *Map, key string) {
	if !m.isEmpty() {
		remove(typ, m, hashOfString(key, m.seed), text{key})
	}
}
