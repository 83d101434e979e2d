package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/sys"
	"unsafe"
)

// A frameMap says what a frame holds during one call. src/object/frame_map.rs gives the encoding.
type frameMap struct {
	// The bytes from the stack pointer to the frame pointer, and those among them for outgoing stack arguments.
	size, argumentsSize uintptr
	// The callee-saved registers that the prologue saved, one bit each, and the offset of the first.
	saved, savedAt uintptr
	// The position of each, with savedApart.
	places varints
	// The registers that are still needed, with readsArguments, and the runs of words that are.
	liveRegisters uintptr
	liveWords     varints
	// The variables with pointers whose address is taken.
	objects varints
}

// readsArguments is set while a function has not yet loaded all of its own stack arguments.
const readsArguments = 1 << len(calleeSaved{})

// savedApart is set if the saved registers do not lie in a row.
const savedApart = 1 << len(calleeSaved{})

// varints is an address in the pc table.
type varints uintptr

func (v *varints) next() (number uintptr) {
	for shift := 0; ; shift += 7 {
		digit := *(*byte)(unsafe.Pointer(*v))
		*v++
		number |= uintptr(digit&0x7f) << shift
		if digit < 0x80 {
			return number
		}
	}
}

// nextSize reads a number of words, and returns it in bytes.
func (v *varints) nextSize() uintptr { return v.next() * goarch.PtrSize }

func (v *varints) skipRuns() {
	for v.next() != 0 {
		v.next()
	}
}

// find loads the map of the call that returns to pc, if there is one. It takes the place of gc's stack-pointer deltas.
func (m *frameMap) find(pc uintptr) bool {
	fn := findfunc(pc)
	if !fn.valid() || fn.pcsp == 0 || fn.flag&abi.FuncFlagAsm != 0 {
		return false
	}
	table := varints(unsafe.Pointer(&fn.datap.pctab[fn.pcsp]))
	m.size = table.nextSize()
	m.argumentsSize = table.nextSize()
	m.saved = table.next()
	m.savedAt = table.nextSize()
	m.places = table
	if m.saved&savedApart != 0 {
		for range sys.OnesCount64(uint64(m.saved)) - 1 {
			table.next()
		}
	}
	callsSize := table.next()
	setsSize := table.next()
	sets := table + varints(callsSize)
	m.objects = sets + varints(setsSize)
	for at := fn.entry(); at < pc && table < sets; {
		at += table.next()
		if set := table.next(); at == pc {
			m.liveWords = sets + varints(set)
			m.liveRegisters = m.liveWords.next()
			return true
		}
	}
	return false
}

// shownSlot returns how to print the function's arguments, and where in the frame they are.
func (m *frameMap) shownSlot() (form varints, offset uintptr) {
	rest := m.objects
	for rest.next() != 0 {
		rest.next()
		rest.skipRuns()
	}
	form = rest
	for rest.next() != 0 {
	}
	if rest == form+1 {
		return form, 0
	}
	return form, rest.nextSize()
}

// assemblyDepth returns how far the return address is above the stack pointer, in assembly that may keep data in the
// frame pointer, and whether the caller's frame pointer is just below it. src/asm/depths.rs gives the encoding.
func assemblyDepth(fn funcInfo, pc uintptr) (depth uintptr, hasLink, known bool) {
	if fn.pcsp == 0 || fn.flag&abi.FuncFlagAsm == 0 {
		return 0, false, false
	}
	table, end := varints(unsafe.Pointer(&fn.datap.pctab[fn.pcsp])), fn.entry()
	for size := table.next(); size != 0; size = table.next() {
		end += size
		if number := table.next(); pc < end {
			return number/2 - 1, number%2 != 0, number != 0
		}
	}
	return 0, false, false
}
