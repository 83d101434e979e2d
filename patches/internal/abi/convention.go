package abi

import "unsafe"

// The runtime and reflect both call functions whose types are known only at run time, so they share this
// description of the calling convention.

const maxFlatScalars = 8

// A Scalar is a part of a value that travels in one register or one stack slot.
type Scalar struct {
	Offset uintptr
	Size   uint8
	Float  bool
}

// Flatten returns the scalars of t in memory order. If t is a block, which travels by address, flat is false.
func (t *Type) Flatten() (scalars []Scalar, flat bool) {
	return t.appendScalars(nil, 0)
}

func (t *Type) appendScalars(scalars []Scalar, offset uintptr) (_ []Scalar, flat bool) {
	if t.Size_ == 0 {
		return scalars, true
	}
	parts, float := uintptr(1), false
	switch t.Kind() {
	case Struct:
		for _, field := range (*StructType)(unsafe.Pointer(t)).Fields {
			if scalars, flat = field.Typ.appendScalars(scalars, offset+field.Offset); !flat {
				return nil, false
			}
		}
		return scalars, true
	case Array:
		array := (*ArrayType)(unsafe.Pointer(t))
		if array.Len > 1 {
			return nil, false
		}
		return array.Elem.appendScalars(scalars, offset)
	case Float32, Float64:
		float = true
	case Complex64, Complex128:
		parts, float = 2, true
	case String, Interface:
		parts = 2
	case Slice:
		parts = 3
	}
	size := t.Size_ / parts
	for part := range parts {
		scalars = append(scalars, Scalar{offset + part*size, uint8(size), float})
	}
	return scalars, len(scalars) <= maxFlatScalars
}

// HasResultPointer reports whether t's results are written through a pointer that precedes its arguments.
func (t *FuncType) HasResultPointer() bool {
	ints, floats := 0, 0
	for _, result := range t.OutSlice() {
		// SetFinalizer asks this for each file that is opened, so it must not allocate.
		var room [2 * maxFlatScalars]Scalar
		scalars, flat := result.appendScalars(room[:0], 0)
		if !flat {
			return true
		}
		for _, scalar := range scalars {
			if scalar.Float {
				floats++
			} else {
				ints++
			}
		}
	}
	return ints > IntResultRegisters || floats > FloatResultRegisters
}

// ResultLayout returns the offset of each of t's results behind a result pointer, and a size that holds them all.
func (t *FuncType) ResultLayout() (offsets []uintptr, size uintptr) {
	for _, result := range t.OutSlice() {
		mask := uintptr(result.Align_) - 1
		size = (size + mask) &^ mask
		offsets = append(offsets, size)
		size += result.Size_
	}
	// A struct that ends in an empty field is padded.
	return offsets, size&^7 + 8
}
