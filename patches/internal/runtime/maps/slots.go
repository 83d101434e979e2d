package maps

import (
	"internal/abi"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"math/bits"
	"unsafe"
)

// Here a small map is like a table of one group, which may be full.

// A probe goes through the groups that may hold a hash.
type probe struct {
	group groupReference
	// Nil in a small map.
	table    *table
	at, step uintptr
}

// The one group of a small map is read while the hash is still being computed.
func (m *Map) probeFor(typ *abi.MapType, hash uintptr) probe {
	if m.dirLen == 0 {
		return probe{group: groupReference{data: m.dirPtr}}
	}
	return m.directoryAt(m.directoryIndex(hash)).probeAt(typ, h1(hash), 0)
}

func (t *table) probeAt(typ *abi.MapType, at, step uintptr) probe {
	at &= uintptr(t.groups.lengthMask)
	return probe{groupReference{data: unsafe.Add(t.groups.data, at*typ.GroupSize)}, t, at, step}
}

func (p probe) next(typ *abi.MapType) probe { return p.table.probeAt(typ, p.at+p.step+1, p.step+1) }

func (p probe) isAtLast() bool { return p.table == nil || p.step >= uintptr(p.table.groups.lengthMask) }

// find returns a group without data if the key is missing.
func find[Key key](typ *abi.MapType, p probe, hash uintptr, key Key) (groupReference, uintptr) {
	for ; ; p = p.next(typ) {
		group := p.group
		controls := *group.ctrls()
		for found := controls.matchH2(h2(hash)); found != 0; found = found.removeFirst() {
			if key.isIn(group.key(typ, found.first())) {
				return group, found.first()
			}
		}
		if controls.matchEmpty() != 0 || p.isAtLast() {
			return groupReference{}, 0
		}
	}
}

// claim takes the first free slot for a key that is missing. It returns nil if the table must first make room.
func claim(typ *abi.MapType, p probe, hash uintptr) unsafe.Pointer {
	for ; ; p = p.next(typ) {
		group, t := p.group, p.table
		free := group.ctrls().matchEmptyOrDeleted()
		if free == 0 {
			if p.isAtLast() {
				return nil
			}
			continue
		}
		if t != nil {
			if group.ctrls().get(free.first()) == ctrlEmpty {
				if t.growthLeft == 0 {
					return nil
				}
				t.growthLeft--
			}
			t.used++
		}
		group.ctrls().set(free.first(), ctrl(h2(hash)))
		return group.key(typ, free.first())
	}
}

//go:noinline
func (m *Map) claimWithRoom(typ *abi.MapType, hash uintptr) unsafe.Pointer {
	for {
		start := m.probeFor(typ, hash)
		if slot := claim(typ, start, hash); slot != nil {
			return slot
		}
		if t := start.table; t == nil {
			m.growToTable(typ)
		} else if t.pruneTombstones(typ, m); t.growthLeft == 0 {
			t.rehash(typ, m)
		}
	}
}

// toggleWriting notices another writer. The load is atomic so that the compiler does not know its result.
func (m *Map) toggleWriting(from uint8) {
	if atomic.Load8(&m.writing) != from {
		fatal("concurrent map writes")
	}
	m.writing = from ^ 1
}

func (m *Map) checkNoWriter() {
	if m.writing != 0 {
		fatal("concurrent map read and map write")
	}
}

func lookup[Key key](typ *abi.MapType, m *Map, hash uintptr, key Key) (unsafe.Pointer, bool) {
	m.checkNoWriter()
	if group, index := find(typ, m.probeFor(typ, hash), hash, key); group.data != nil {
		return group.elem(typ, index), true
	}
	return missing()
}

func assign[Key key](typ *abi.MapType, m *Map, hash uintptr, key Key) unsafe.Pointer {
	m.toggleWriting(0)
	if m.dirPtr == nil {
		m.growToSmall(typ)
	}
	var slot unsafe.Pointer
	start := m.probeFor(typ, hash)
	if group, index := find(typ, start, hash, key); group.data != nil {
		slot = group.key(typ, index)
	} else {
		if slot = claim(typ, start, hash); slot == nil {
			slot = m.claimWithRoom(typ, hash)
		}
		m.used++
	}
	key.putIn(typ, slot)
	m.toggleWriting(1)
	return unsafe.Add(slot, typ.ElemOff)
}

func remove[Key key](typ *abi.MapType, m *Map, hash uintptr, key Key) {
	m.toggleWriting(0)
	start := m.probeFor(typ, hash)
	if group, index := find(typ, start, hash, key); group.data != nil {
		m.vacate(typ, start.table, group, index)
	}
	m.toggleWriting(1)
}

// A search goes on past a group without an empty slot, so such a group must not get one.
func (m *Map) vacate(typ *abi.MapType, t *table, group groupReference, index uintptr) {
	if writeBarrier.enabled {
		typedmemclr(typ.Key, group.key(typ, index))
		typedmemclr(typ.Elem, group.elem(typ, index))
	} else {
		clear(slotBytes(typ, group.key(typ, index)))
	}
	control := ctrlEmpty
	if t != nil {
		t.used--
		if group.ctrls().matchEmpty() == 0 {
			control, m.tombstonePossible = ctrlDeleted, true
		} else {
			t.growthLeft++
		}
	}
	group.ctrls().set(index, control)
	if m.used--; m.used == 0 {
		m.seed = uintptr(rand())
	}
}

// While this is off, pointers may be written as bytes, up to the next call that can be preempted.
//
//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct{ enabled bool }

func slotBytes(typ *abi.MapType, slot unsafe.Pointer) []byte {
	const most = abi.MapMaxKeyBytes + abi.MapMaxElemBytes
	return (*[most]byte)(slot)[:min((typ.GroupSize-unsafe.Sizeof(ctrlGroup(0)))/abi.MapGroupSlots, most)]
}

//gantry:rename (*table).rehash growOrSplit

// Growth hashes each key again. In a large map, the text of each would be a wait for memory.
func (t *table) rehash(typ *abi.MapType, m *Map) {
	if m.dirLen > 1 && typ.Key.TFlag&abi.TFlagRegularMemory == 0 && !typ.IndirectKey() {
		for at := range t.groups.lengthMask + 1 {
			group := t.groups.group(typ, at)
			for full := group.ctrls().matchFull(); full != 0; full = full.removeFirst() {
				prefetchTargets(group.key(typ, full.first()), typ.Key)
			}
		}
	}
	t.growOrSplit(typ, m)
}

// A word that is no pointer does no harm.
func prefetchTargets(value unsafe.Pointer, typ *abi.Type) {
	for offset := uintptr(0); offset < typ.PtrBytes; offset += unsafe.Sizeof(offset) {
		sys.Prefetch(*(*uintptr)(unsafe.Add(value, offset)))
	}
}

//gantry:rename (*table).uncheckedPutSlot putAnyEntry

// Growth moves every entry through this, from a slot of the old table.
func (t *table) uncheckedPutSlot(typ *abi.MapType, hash uintptr, key, elem unsafe.Pointer) {
	if typ.IndirectKey() || typ.IndirectElem() || t.growthLeft == 0 {
		t.putAnyEntry(typ, hash, key, elem)
		return
	}
	slot := claim(typ, t.probeAt(typ, h1(hash), 0), hash)
	if writeBarrier.enabled {
		typedmemmove(typ.Key, slot, key)
		typedmemmove(typ.Elem, unsafe.Add(slot, typ.ElemOff), elem)
		return
	}
	copy(slotBytes(typ, slot), slotBytes(typ, key))
}

//gantry:rename (*Iter).Next nextInAnyState

// Next finds the following entry by its group's controls while the map is small and has not grown.
func (it *Iter) Next() {
	m, typ := it.m, it.typ
	if m == nil || m.dirLen != 0 || m.writing != 0 || typ.IndirectKey() || typ.IndirectElem() {
		it.nextInAnyState()
		return
	}
	inOrder := bits.RotateLeft64(uint64(it.group.ctrls().matchFull()), -8*int(it.entryOffset%abi.MapGroupSlots))
	ahead := bitset(inOrder >> (8 * it.entryIdx))
	if ahead == 0 {
		it.key, it.elem, it.entryIdx = nil, nil, abi.MapGroupSlots
		return
	}
	it.entryIdx += uint64(ahead.first())
	index := uintptr(it.entryIdx+it.entryOffset) % abi.MapGroupSlots
	it.key, it.elem = it.group.key(typ, index), it.group.elem(typ, index)
	it.entryIdx++
}
