package reflect

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// Both directions work on a copy of the frame that is on the stack, because callees write to blocks and results
// without barriers, and upstream's callReflect does too.

//go:linkname withStackArea runtime.withStackArea
//go:noescape
func withStackArea(size uintptr, fn func(state, area unsafe.Pointer), state unsafe.Pointer)

//go:linkname copyToHeapFrame runtime.reflectcallmove
//go:noescape
func copyToHeapFrame(frame *abi.Type, to, from unsafe.Pointer, size uintptr, _ *abi.RegArgs)

// callRegisters calls code with these words, and leaves the results in registers.
//
//go:noescape
func callRegisters(code uintptr, registers *registers, stack unsafe.Pointer, stackWords int)

// words are the arguments or the results of one call.
type words struct {
	registers *registers
	stack     unsafe.Pointer
}

func (w words) at(index word) unsafe.Pointer {
	if index < firstStackWord {
		return unsafe.Pointer(&w.registers[index])
	}
	return unsafe.Add(w.stack, int(index-firstStackWord)*goarch.PtrSize)
}

func (w words) setAddress(index word, address unsafe.Pointer) {
	*(*uintptr)(w.at(index)) = uintptr(address)
}

func (w words) address(index word) unsafe.Pointer { return *(*unsafe.Pointer)(w.at(index)) }

func (w words) loadFrom(frame unsafe.Pointer, moves []scalarMove) {
	for _, move := range moves {
		copyScalar(w.at(move.word), unsafe.Add(frame, move.offset), move.size)
	}
}

func (w words) storeTo(frame unsafe.Pointer, moves []scalarMove) {
	for _, move := range moves {
		copyScalar(unsafe.Add(frame, move.offset), w.at(move.word), move.size)
	}
}

func copyScalar(to, from unsafe.Pointer, size uintptr) {
	if size == goarch.PtrSize {
		*(*uintptr)(to) = *(*uintptr)(from)
	} else {
		memmove(to, from, size)
	}
}

type outgoingCall struct {
	plan         *callPlan
	fn, frame    unsafe.Pointer
	resultsStart uintptr
	unused       *abi.RegArgs
}

func call(frameType *abi.Type, fn, frame unsafe.Pointer, _, resultsStart, _ uint32, unused *abi.RegArgs) {
	plan := planOf(frameType)
	state := outgoingCall{plan, fn, frame, uintptr(resultsStart), unused}
	size := frameType.Size() + plan.resultsSize + uintptr(plan.stackWords)*goarch.PtrSize
	withStackArea(size, callInArea, unsafe.Pointer(&state))
	escapes(fn)
	escapes(frame)
}

// callInArea has room for the frame, the results and the stack arguments, in that order.
func callInArea(state, frame unsafe.Pointer) {
	c := (*outgoingCall)(state)
	plan := c.plan
	results := unsafe.Add(frame, plan.frame.Size())
	var registers registers
	w := words{&registers, unsafe.Add(results, plan.resultsSize)}

	memmove(frame, c.frame, c.resultsStart)
	if plan.hasResultPointer {
		w.setAddress(0, results)
	}
	w.loadFrom(frame, plan.scalars)
	for _, block := range plan.blocks {
		w.setAddress(block.word, unsafe.Add(frame, block.offset))
	}
	w.setAddress(plan.context, c.fn)

	callRegisters(*(*uintptr)(c.fn), &registers, w.stack, plan.stackWords)

	w.storeTo(frame, plan.resultScalars)
	for _, block := range plan.resultBlocks {
		memmove(unsafe.Add(frame, block.frameOffset), unsafe.Add(results, block.resultOffset), block.size)
	}
	if size := plan.frame.Size() - c.resultsStart; size > 0 {
		to, from := unsafe.Add(c.frame, c.resultsStart), unsafe.Add(frame, c.resultsStart)
		copyToHeapFrame(plan.frame, to, from, size, c.unused)
	}
}

// makeFuncStub is a row of entries, one for each word that the closure context can be in.
const (
	entrySize  = 6*goarch.IsAmd64 + 8*goarch.IsArm64
	entryCount = 1280
)

func entryFor(context word) uintptr {
	if context >= entryCount {
		panic("reflect: a made function has too many arguments")
	}
	return abi.FuncPCABI0(makeFuncStub) + uintptr(context)*entrySize
}

type incomingCall struct {
	context *makeFuncCtxt
	words
}

// enterMadeFunc is called by an entry, with the address of its last byte.
func enterMadeFunc(entry uintptr, registers *registers, stack unsafe.Pointer) {
	state := incomingCall{words: words{registers, stack}}
	state.context = (*makeFuncCtxt)(state.address(word((entry - entryFor(0)) / entrySize)))
	withStackArea(state.context.plan.frame.Size(), enterInArea, unsafe.Pointer(&state))
}

func enterInArea(state, frame unsafe.Pointer) {
	c := (*incomingCall)(state)
	plan := c.context.plan
	c.storeTo(frame, plan.scalars)
	for _, block := range plan.blocks {
		memmove(unsafe.Add(frame, block.offset), c.address(block.word), block.size)
	}

	var unused abi.RegArgs
	var done bool
	if c.context.isMethod {
		callMethod((*methodValue)(unsafe.Pointer(c.context)), frame, &done, &unused)
	} else {
		callReflect((*makeFuncImpl)(unsafe.Pointer(c.context)), frame, &done, &unused)
	}

	for _, block := range plan.resultBlocks {
		memmove(unsafe.Add(c.address(0), block.resultOffset), unsafe.Add(frame, block.frameOffset), block.size)
	}
	c.loadFrom(frame, plan.resultScalars)
}
