package runtime

import "unsafe"

// The offsets in a linked descriptor are the addresses of the link. Those that reflect makes at run time are negative,
// and upstream's lookups find them when the base is in no module.

// How far the program lies from where it was linked. The system's linker may move each section by another amount.
var textBias, typesBias uintptr

func moved(address int32, bias uintptr) unsafe.Pointer {
	if address == 0 {
		return nil
	}
	return unsafe.Pointer(uintptr(address) + bias)
}

//gantry:rename resolveNameOff resolveRuntimeNameOff
//gantry:rename rtype.textOff runtimeTextOff

func resolveNameOff(_ unsafe.Pointer, off nameOff) name {
	if off < 0 {
		return resolveRuntimeNameOff(nil, off)
	}
	return name{Bytes: (*byte)(moved(int32(off), typesBias))}
}

func resolveTypeOff(_ unsafe.Pointer, off typeOff) *_type {
	if off >= 0 {
		return (*_type)(moved(int32(off), typesBias))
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
	return moved(int32(off), textBias)
}

// The entries of typelinks are such addresses too, so that adding one to its section and resolving it agree.
//
//go:linkname reflect_typelinks reflect.typelinks
func reflect_typelinks() (sections []unsafe.Pointer, offsets [][]int32) {
	for _, module := range activeModules() {
		sections, offsets = append(sections, unsafe.Pointer(typesBias)), append(offsets, module.typelinks)
	}
	return sections, offsets
}
