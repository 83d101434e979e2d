package reflect

import (
	"internal/abi"
	"internal/goarch"
	"sync/atomic"
	"unsafe"
)

// A word numbers the places where a scalar can travel: the integer registers, the float registers, then the
// stack slots.
type word int

const (
	firstFloatWord = abi.IntParamRegisters
	firstStackWord = firstFloatWord + abi.FloatParamRegisters
)

// registers holds the words that are not on the stack, arguments before a call and results after it. The collector
// takes each word on a stack as a possible pointer only if its type says so, and tolerates any value there.
type registers [firstStackWord]unsafe.Pointer

// A callPlan relates upstream's frame for a function type to the calling convention.
type callPlan struct {
	frame   *abi.Type
	scalars []scalarMove
	blocks  []blockMove
	context word
	// How many slots the arguments take on the stack.
	stackWords int

	// Results come back as scalars or, with a result pointer, as blocks.
	hasResultPointer bool
	resultScalars    []scalarMove
	resultBlocks     []resultBlock
	resultsSize      uintptr
}

type scalarMove struct {
	word         word
	offset, size uintptr
}

// A blockMove is an argument that travels by address.
type blockMove = scalarMove

type resultBlock struct {
	frameOffset, resultOffset, size uintptr
}

// wordAllocator hands out words in the order of the arguments.
type wordAllocator struct {
	ints, floats, slots int
}

func (a *wordAllocator) next(float bool) word {
	switch {
	case float && a.floats < abi.FloatParamRegisters:
		a.floats++
		return word(firstFloatWord + a.floats - 1)
	case !float && a.ints < abi.IntParamRegisters:
		a.ints++
		return word(a.ints - 1)
	}
	a.slots++
	return word(firstStackWord + a.slots - 1)
}

func (a *wordAllocator) moves(scalars []abi.Scalar, offset uintptr) (moves []scalarMove) {
	for _, scalar := range scalars {
		moves = append(moves, scalarMove{a.next(scalar.Float), offset + scalar.Offset, uintptr(scalar.Size)})
	}
	return moves
}

func newCallPlan(t *funcType, hasReceiver bool, frame *abi.Type, layout *abiDesc) *callPlan {
	plan := &callPlan{frame: frame, hasResultPointer: t.HasResultPointer()}
	var arguments, results wordAllocator
	if plan.hasResultPointer {
		arguments.next(false)
	}
	first := 0
	if hasReceiver {
		first = 1
		plan.scalars = []scalarMove{{arguments.next(false), 0, goarch.PtrSize}}
	}
	for i, param := range t.InSlice() {
		if param.Size() == 0 {
			continue
		}
		offset := layout.call.stepsForValue(first + i)[0].stkOff
		if scalars, flat := param.Flatten(); flat {
			plan.scalars = append(plan.scalars, arguments.moves(scalars, offset)...)
		} else {
			plan.blocks = append(plan.blocks, blockMove{arguments.next(false), offset, param.Size()})
		}
	}
	plan.context = arguments.next(false)
	plan.stackWords = arguments.slots

	resultOffsets, resultsSize := t.ResultLayout()
	for i, result := range t.OutSlice() {
		if result.Size() == 0 {
			continue
		}
		offset := layout.ret.stepsForValue(i)[0].stkOff
		if plan.hasResultPointer {
			plan.resultsSize = resultsSize
			plan.resultBlocks = append(plan.resultBlocks, resultBlock{offset, resultOffsets[i], result.Size()})
		} else {
			scalars, _ := result.Flatten()
			plan.resultScalars = append(plan.resultScalars, results.moves(scalars, offset)...)
		}
	}
	return plan
}

// Upstream hands call nothing but the frame's type. Frames are never compared, so its Equal field holds the plan.
func planSlot(frame *abi.Type) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Pointer(&frame.Equal))
}

func planOf(frame *abi.Type) *callPlan { return (*callPlan)(atomic.LoadPointer(planSlot(frame))) }

func attachPlan(frame *abi.Type, plan *callPlan) {
	atomic.StorePointer(planSlot(frame), unsafe.Pointer(plan))
}
