package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

// linkedAt has addresses as the link gave them, whereas firstmoduledata has those of the running program.
var linkedAt linkedAddresses

type linkedAddresses struct {
	self, text, types uintptr
	// The list of the pointers that an executable must adjust by itself, each as a 32-bit address.
	pointers, pointersEnd uintptr
}

// threadWordsShift is how far the words that belong just below the thread pointer are from there.
var threadWordsShift uintptr

// settleImage runs once the pointers in the image are right.
func settleImage() {
	module := &firstmoduledata
	textBias, typesBias = module.text-linkedAt.text, module.types-linkedAt.types
	if linkedAt.pointers != 0 {
		makeReadOnly(module.types, module.etypes)
		makeReadOnly(uintptr(unsafe.Pointer(module.pcHeader)), linkedAt.pointersEnd+typesBias)
	}
}

func makeReadOnly(start, end uintptr) {
	start = alignDown(start, smallestPage)
	linux.Syscall6(linux.SYS_MPROTECT, start, end-start, _PROT_READ, 0, 0, 0)
}

const smallestPage = 4096

// The arguments of the process, from a library's constructor to the thread that starts the runtime.
var (
	libraryArgc int32
	libraryArgv **byte
)
