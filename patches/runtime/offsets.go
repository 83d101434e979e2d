package runtime

import "unsafe"

// The offsets in a linked descriptor are absolute addresses. Those that reflect makes at run time are negative,
// and upstream's lookups find them when the base is in no module.

//gantry:rename resolveNameOff resolveRuntimeNameOff
//gantry:rename rtype.textOff runtimeTextOff

func resolveNameOff(_ unsafe.Pointer, off nameOff) name {
	if off < 0 {
		return resolveRuntimeNameOff(nil, off)
	}
	return name{Bytes: (*byte)(unsafe.Pointer(uintptr(off)))}
}

func resolveTypeOff(_ unsafe.Pointer, off typeOff) *_type {
	if off >= 0 {
		return (*_type)(unsafe.Pointer(uintptr(off)))
	}
	// reflect.StructOf copies pruned methods too, whose types are nil, and upstream's lookup would refuse those.
	reflectOffsLock()
	made := reflectOffs.m[int32(off)]
	reflectOffsUnlock()
	return (*_type)(made)
}

func (rtype) textOff(off textOff) unsafe.Pointer {
	if off < 0 {
		return rtype{}.runtimeTextOff(off)
	}
	return unsafe.Pointer(uintptr(off))
}

// The entries of typelinks are absolute too, so that adding one to its section and resolving it agree.
//
//go:linkname reflect_typelinks reflect.typelinks
func reflect_typelinks() (sections []unsafe.Pointer, offsets [][]int32) {
	for _, module := range activeModules() {
		sections, offsets = append(sections, nil), append(offsets, module.typelinks)
	}
	return sections, offsets
}
