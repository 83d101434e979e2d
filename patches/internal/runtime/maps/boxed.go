package maps

import (
	"internal/abi"
	"unsafe"
)

// Most keys in an interface are pointers, such as a reflect.Type or a syntax node, or else strings or integers. Any
// other takes upstream's entries, which also panic if it cannot be hashed.

type boxForm uint8

const (
	otherBox boxForm = iota
	// The interface's second word is the key.
	directBox
	wordBox
	textBox
)

// A boxed key is equal to no key of another type, and to every one with the same two words.
type boxed struct {
	typeOrTable, data unsafe.Pointer
	form              boxForm
}

func formOf(t *abi.Type) boxForm {
	switch {
	case t == nil:
	case t.Kind() == abi.String:
		return textBox
	case t.Size_ != 8 || t.TFlag&abi.TFlagRegularMemory == 0:
	case t.IsDirectIface():
		return directBox
	default:
		return wordBox
	}
	return otherBox
}

func boxedAt(typ *abi.MapType, key unsafe.Pointer) boxed {
	words := (*[2]unsafe.Pointer)(key)
	dynamic := (*abi.Type)(words[0])
	if dynamic != nil && len((*abi.InterfaceType)(unsafe.Pointer(typ.Key)).Methods) != 0 {
		dynamic = (*abi.ITab)(words[0]).Type
	}
	return boxed{words[0], words[1], formOf(dynamic)}
}

func (k boxed) hash(seed uintptr) uintptr {
	bits := uint64(uintptr(k.data))
	switch k.form {
	case textBox:
		return hashOfString(*(*string)(k.data), seed)
	case wordBox:
		bits = *(*uint64)(k.data)
	}
	return HashOf64(bits, seed)
}

// HashOfBoxed gives what these entries compute, if they take an interface with this content.
func HashOfBoxed(t *abi.Type, data unsafe.Pointer, seed uintptr) (hash uintptr, ok bool) {
	if key := (boxed{data: data, form: formOf(t)}); key.form != otherBox {
		return key.hash(seed), true
	}
	return 0, false
}

func (k boxed) isIn(slot unsafe.Pointer) bool {
	other := (*[2]unsafe.Pointer)(slot)
	switch {
	case other[0] != k.typeOrTable:
		return false
	case other[1] == k.data:
		return true
	case k.form == textBox:
		return text{*(*string)(k.data)}.isIn(other[1])
	}
	return k.form == wordBox && *(*uint64)(other[1]) == *(*uint64)(k.data)
}

func (k boxed) putIn(_ *abi.MapType, slot unsafe.Pointer) {
	*(*[2]unsafe.Pointer)(slot) = [2]unsafe.Pointer{k.typeOrTable, k.data}
}

// These have names in the runtime, so that the traceback of their panic starts in the program.

//go:linkname lookupBoxed runtime.mapLookupBoxed
func lookupBoxed(typ *abi.MapType, m *Map, address unsafe.Pointer) (unsafe.Pointer, bool) {
	if key := boxedAt(typ, address); key.form != otherBox && !m.isEmpty() {
		return lookup(typ, m, key.hash(m.seed), key)
	}
	return runtime_mapaccess2(typ, m, address)
}

//go:linkname assignBoxed runtime.mapAssignBoxed
func assignBoxed(typ *abi.MapType, m *Map, address unsafe.Pointer) unsafe.Pointer {
	if key := boxedAt(typ, address); key.form != otherBox && m != nil {
		return assign(typ, m, key.hash(m.seed), key)
	}
	return runtime_mapassign(typ, m, address)
}
