//go:build go1.27

package runtime

import (
	"internal/runtime/atomic"
)

// Upstream walks descriptors and itabs that lie in a row. An overlay erases some and adds others, so our links list them.
//
//gantry:extend
type moduledata struct {
	typelinks []int32
	itablinks []*itab
}

// linkedTypes are those of the only module, once reflect has asked for them.
var linkedTypes atomic.Pointer[[]*_type]

func moduleTypelinks(module *moduledata) []*_type {
	if known := linkedTypes.Load(); known != nil {
		return *known
	}
	types := make([]*_type, len(module.typelinks))
	for i, address := range module.typelinks {
		types[i] = (*_type)(moved(address, typesBias))
	}
	// No variable of the runtime moves to the heap by itself.
	kept := new([]*_type)
	*kept = types
	linkedTypes.Store(kept)
	return types
}

func addModuleItabs(module *moduledata) {
	for _, tab := range module.itablinks {
		itabAdd(tab)
	}
}

func (*_panic) forgetFrame() {}
