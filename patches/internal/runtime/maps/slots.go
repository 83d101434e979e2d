package maps

import (
	"internal/abi"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"math/bits"
	"unsafe"
)

// Here a small map is like a table of one group, which may be full.

// groupsFor returns the groups that may hold a hash, the index of the last, and their table if there is one.
func (m *Map) groupsFor(hash uintptr) (groups unsafe.Pointer, last uintptr, t *table) {
	if m.dirLen == 0 {
		return m.dirPtr, 0, nil
	}
	t = m.directoryAt(m.directoryIndex(hash))
	return t.groups.data, uintptr(t.groups.lengthMask), t
}

// find returns a group without data if the key is missing.
func find[Key key](typ *abi.MapType, groups unsafe.Pointer, last, hash uintptr, key Key) (groupReference, uintptr) {
	for at, step := h1(hash)&last, uintptr(1); ; at, step = (at+step)&last, step+1 {
		group := groupReference{data: unsafe.Add(groups, at*typ.GroupSize)}
		controls := *group.ctrls()
		for found := controls.matchH2(h2(hash)); found != 0; found = found.removeFirst() {
			if key.isIn(group.key(typ, found.first())) {
				return group, found.first()
			}
		}
		if controls.matchEmpty() != 0 || last == 0 {
			return groupReference{}, 0
		}
	}
}

// claim takes the first free slot for a key that is missing. It returns nil if the table must first make room.
func claim(typ *abi.MapType, groups unsafe.Pointer, last, hash uintptr, t *table) unsafe.Pointer {
	for at, step := h1(hash)&last, uintptr(1); step <= last+1; at, step = (at+step)&last, step+1 {
		group := groupReference{data: unsafe.Add(groups, at*typ.GroupSize)}
		free := group.ctrls().matchEmptyOrDeleted()
		if free == 0 {
			continue
		}
		if t != nil {
			if group.ctrls().get(free.first()) == ctrlEmpty {
				if t.growthLeft == 0 {
					break
				}
				t.growthLeft--
			}
			t.used++
		}
		group.ctrls().set(free.first(), ctrl(h2(hash)))
		return group.key(typ, free.first())
	}
	return nil
}

//go:noinline
func (m *Map) claimWithRoom(typ *abi.MapType, hash uintptr) unsafe.Pointer {
	for {
		groups, last, t := m.groupsFor(hash)
		if slot := claim(typ, groups, last, hash, t); slot != nil {
			return slot
		}
		if t == nil {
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
	groups, last, _ := m.groupsFor(hash)
	if group, index := find(typ, groups, last, hash, key); group.data != nil {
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
	groups, last, t := m.groupsFor(hash)
	if group, index := find(typ, groups, last, hash, key); group.data != nil {
		slot = group.key(typ, index)
	} else {
		if slot = claim(typ, groups, last, hash, t); slot == nil {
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
	groups, last, t := m.groupsFor(hash)
	if group, index := find(typ, groups, last, hash, key); group.data != nil {
		m.vacate(typ, t, group, index)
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
	slot := claim(typ, t.groups.data, uintptr(t.groups.lengthMask), hash, t)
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
