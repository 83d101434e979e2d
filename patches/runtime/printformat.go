package runtime

import "unsafe"

// The compiler makes one call of each run of constant text and integers in a print, since the runtime has a thousand.
// A format is that text with these bytes in it.
const (
	formatEnd = iota
	formatSigned
	formatUnsigned
	formatHex
)

//go:noinline
func printText(format *byte) { printFiveWords(format, 0, 0, 0, 0, 0) }

//go:noinline
func printTwoWords(format *byte, a, b uint64) { printFiveWords(format, a, b, 0, 0, 0) }

//go:noinline
func printFiveWords(format *byte, a, b, c, d, e uint64) {
	printlock()
	for length := 0; ; length++ {
		mark := *(*byte)(unsafe.Add(unsafe.Pointer(format), length))
		if mark > formatHex {
			continue
		}
		printstring(unsafe.String(format, length))
		switch mark {
		case formatSigned:
			printint(int64(a))
		case formatUnsigned:
			printuint(a)
		case formatHex:
			printhex(a)
		default:
			printunlock()
			return
		}
		a, b, c, d = b, c, d, e
		format, length = (*byte)(unsafe.Add(unsafe.Pointer(format), length+1)), -1
	}
}
