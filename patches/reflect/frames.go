package reflect

import (
	"internal/abi"
	"sync"
	"unsafe"
)

// Upstream assigns values to gc's registers. With none on offer it lays every call out as one frame in memory,
// and a callPlan moves values between that frame and our calling convention.

func (a *abiSeq) assignIntN(offset, size uintptr, n int, ptrMap uint8) bool { return false }
func (a *abiSeq) assignFloatN(offset, size uintptr, n int) bool             { return false }

// This frees the name for our own call. What upstream links it to now serves only finalizers.
//gantry:rename call runtimeCall

//gantry:rename funcLayout frameLayout

func funcLayout(t *funcType, rcvr *abi.Type) (*abi.Type, *sync.Pool, abiDesc) {
	frame, pool, layout := frameLayout(t, rcvr)
	if planOf(frame) == nil {
		attachPlan(frame, newCallPlan(t, rcvr != nil, frame, &layout))
	}
	return frame, pool, layout
}

// The closure context has no fixed register, so a made function's code depends on its type.

//gantry:extend
type makeFuncCtxt struct {
	plan     *callPlan
	isMethod bool
}

//gantry:rename MakeFunc makeUnboundFunc
//gantry:rename makeMethodValue makeUnboundMethodValue

func MakeFunc(typ Type, fn func(args []Value) (results []Value)) Value {
	return bindEntry(makeUnboundFunc(typ, fn), false)
}

// Only Value.Method makes what needs this, so a program without it carries no code for made functions.
var methodValueMaker func(op string, v Value) Value

//gantry:rename Value.Method selectMethod

func (v Value) Method(i int) Value {
	if methodValueMaker == nil {
		methodValueMaker = makeBoundMethodValue
	}
	return v.selectMethod(i)
}

func makeMethodValue(op string, v Value) Value {
	return methodValueMaker(op, v)
}

func makeBoundMethodValue(op string, v Value) Value {
	return bindEntry(makeUnboundMethodValue(op, v), true)
}

// firstEntry is 0 until a function has been made.
var firstEntry uintptr

func bindEntry(made Value, isMethod bool) Value {
	frame, _, _ := funcLayout((*funcType)(unsafe.Pointer(made.typ())), nil)
	context := (*makeFuncCtxt)(made.ptr)
	context.plan, context.isMethod = planOf(frame), isMethod
	if firstEntry == 0 {
		firstEntry = entryFor(0)
	}
	context.fn = entryFor(context.plan.context)
	return made
}

// Programs see one code pointer for all method values, and one for all other made functions.

//gantry:rename Value.Pointer rawPointer
//gantry:rename Value.UnsafePointer rawUnsafePointer

func (v Value) Pointer() uintptr {
	return v.sharedEntry(v.rawPointer())
}

func (v Value) UnsafePointer() unsafe.Pointer {
	pointer := v.rawUnsafePointer()
	if v.kind() != Func {
		return pointer
	}
	code := v.sharedEntry(uintptr(pointer))
	return *(*unsafe.Pointer)(unsafe.Pointer(&code))
}

func (v Value) sharedEntry(code uintptr) uintptr {
	switch {
	case v.kind() != Func || firstEntry == 0 || code-firstEntry >= entryCount*entrySize:
		return code
	case (*makeFuncCtxt)(v.pointer()).isMethod:
		return methodValueCallCodePtr()
	}
	return firstEntry
}
