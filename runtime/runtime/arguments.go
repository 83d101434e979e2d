package runtime

import (
	"internal/goarch"
	"unsafe"
)

// printArgs prints the copy of its arguments that a function of a debug build keeps. The unwinder gives the frame's
// stack pointer as argp. Away from a call, the copy may not have been made yet.
func printArgs(_ funcInfo, sp unsafe.Pointer, pc uintptr) {
	var m frameMap
	if !m.find(pc + 1) {
		return
	}
	form, offset := m.shownSlot()
	word, separator := add(sp, offset), ""
	for code := form.next(); code != 0; code = form.next() {
		if code != '}' {
			print(separator)
		}
		separator = ", "
		switch code {
		case '{':
			print("{")
			separator = ""
		case '}':
			print("}")
		case '.':
			print("...")
		default:
			print(hex(*(*uint64)(word) & (1<<(8*code) - 1)))
			word = add(word, goarch.PtrSize)
		}
	}
}
