package runtime

import (
	"internal/abi"
	"unsafe"
)

// A finalizer takes a pointer, or an interface of two words.
type (
	oneWordFunc    = func(unsafe.Pointer)
	twoWordsFunc   = func(_, _ unsafe.Pointer)
	threeWordsFunc = func(_, _, _ unsafe.Pointer)
)

// reflectcall runs a finalizer, whose argument is in the first registers. Package reflect has its own call.
func reflectcall(_ *_type, fn, _ unsafe.Pointer, _, _, _ uint32, registers *abi.RegArgs) {
	first, second := unsafe.Pointer(registers.Ints[0]), unsafe.Pointer(registers.Ints[1])
	// A conservative scan of this goroutine must not keep the object once it is done with.
	clear(registers.Ints[:2])
	if second == nil {
		(*(*oneWordFunc)(unsafe.Pointer(&fn)))(first)
	} else {
		(*(*twoWordsFunc)(unsafe.Pointer(&fn)))(first, second)
	}
}

// withoutResultPointer returns a finalizer of the same type that reflectcall can call without knowing its results.
func withoutResultPointer(finalizer any) any {
	value := efaceOf(&finalizer)
	if value._type == nil || value._type.Kind() != abi.Func {
		return finalizer
	}
	signature := value._type.FuncType()
	if signature.InCount != 1 || !signature.HasResultPointer() {
		return finalizer
	}
	_, size := signature.ResultLayout()
	code := value.data
	var adapted any
	if signature.In(0).Kind() == abi.Interface {
		call := *(*threeWordsFunc)(unsafe.Pointer(&code))
		adapted = func(tab, object unsafe.Pointer) {
			withStackArea(size, func(_, results unsafe.Pointer) { call(results, tab, object) }, nil)
		}
	} else {
		call := *(*twoWordsFunc)(unsafe.Pointer(&code))
		adapted = func(object unsafe.Pointer) {
			withStackArea(size, func(_, results unsafe.Pointer) { call(results, object) }, nil)
		}
	}
	value.data = efaceOf(&adapted).data
	return finalizer
}
