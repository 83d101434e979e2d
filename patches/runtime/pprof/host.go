package pprof

import (
	"os"
	"runtime"
	"sync"
	"unsafe"
)

// A program's C lies in a second segment of code, and go tool pprof looks every address up as if it were in the first.
// So profiles name C's functions themselves.

const hostStart, hostLimit = 1 << 30, 1 << 31

//go:linkname hasHost runtime.iscgo
var hasHost bool

//gantry:rename allFrames framesOfGo

func allFrames(address uintptr) ([]runtime.Frame, symbolizeFlag) {
	frames, outcome := framesOfGo(address)
	if !hasHost || address < hostStart || address >= hostLimit || len(frames) > 0 && frames[0].Function != "" {
		return frames, outcome
	}
	return []runtime.Frame{{PC: address - 1, Function: hostFunction(uint64(address - 1))}}, lookupTried
}

type elfSection struct {
	name, kind                   uint32
	flags, address, offset, size uint64
	link, info                   uint32
	align, entrySize             uint64
}

type elfSymbol struct {
	name, _       uint32
	address, size uint64
}

var (
	readSymbols sync.Once
	hostSymbols []elfSymbol
	symbolNames []byte
)

func hostFunction(address uint64) string {
	readSymbols.Do(readHostSymbols)
	for _, symbol := range hostSymbols {
		if address-symbol.address < symbol.size && int(symbol.name) < len(symbolNames) {
			name := symbolNames[symbol.name:]
			for length, letter := range name {
				if letter == 0 {
					return string(name[:length])
				}
			}
		}
	}
	return "[C]"
}

func readHostSymbols() {
	const sectionsOffsetAt, sectionCountAt, symbolTableKind = 0x28, 0x3c, 2
	file, err := os.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer file.Close()
	start, count := readArray[uint64](file, sectionsOffsetAt, 1)[0], readArray[uint16](file, sectionCountAt, 1)[0]
	sections := readArray[elfSection](file, start, uint64(count))
	for _, table := range sections {
		if table.kind != symbolTableKind || int(table.link) >= len(sections) {
			continue
		}
		symbolNames = readArray[byte](file, sections[table.link].offset, sections[table.link].size)
		for _, symbol := range readArray[elfSymbol](file, table.offset, table.size/uint64(unsafe.Sizeof(elfSymbol{}))) {
			if symbol.address >= hostStart {
				hostSymbols = append(hostSymbols, symbol)
			}
		}
	}
}

// What cannot be read is zero.
func readArray[T any](file *os.File, offset, count uint64) []T {
	items := make([]T, count)
	size := uintptr(count) * unsafe.Sizeof(items[0])
	file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), size), int64(offset))
	return items
}
