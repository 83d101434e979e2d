package runtime

import (
	"internal/abi"
	"unsafe"
)

// A release link packs each function's inlined calls: src/link/tables/inlined.rs gives the form. Code that a program
// generates, and a debug build, have upstream's.

//gantry:rename newInlineUnwinder newPlainInlineUnwinder
//gantry:rename (*inlineUnwinder).next nextPlain
//gantry:rename (*inlineUnwinder).srcFunc plainSrcFunc

const markSize = 2

type packedCalls struct {
	markAndWidth uint32
	halves       [1 << 25]uint16
}

func (calls *packedCalls) calleeOffset(index int32) uintptr {
	if calls.markAndWidth&1 == 0 {
		return uintptr(calls.halves[index])
	}
	return uintptr(calls.halves[2*index]) | uintptr(calls.halves[2*index+1])<<16
}

func (f funcInfo) packedCalls() *packedCalls {
	if f.deferreturn == 0 || f.datap != &firstmoduledata {
		return nil
	}
	return (*packedCalls)(unsafe.Pointer(f.datap.gofunc + uintptr(f.deferreturn)))
}

//go:linkname newInlineUnwinder
func newInlineUnwinder(f funcInfo, pc uintptr) (inlineUnwinder, inlineFrame) {
	if f.packedCalls() == nil {
		return newPlainInlineUnwinder(f, pc)
	}
	u := inlineUnwinder{f: f}
	return u, u.resolveInternal(pc)
}

func (u *inlineUnwinder) next(frame inlineFrame) inlineFrame {
	if calls := u.f.packedCalls(); calls != nil && u.isInlined(frame) {
		return u.resolveInternal(u.f.entry() + uintptr(calls.markAndWidth/2) + markSize*uintptr(frame.index))
	}
	return u.nextPlain(frame)
}

func (u *inlineUnwinder) srcFunc(frame inlineFrame) srcFunc {
	calls := u.f.packedCalls()
	if calls == nil || !u.isInlined(frame) {
		return u.plainSrcFunc(frame)
	}
	table := u.f.datap.gofunc
	callee := varints(table + uintptr(*(*uint32)(unsafe.Pointer(table))) + calls.calleeOffset(frame.index))
	name, line, id := callee.next(), callee.next(), callee.next()
	return srcFunc{datap: u.f.datap, nameOff: int32(name), startLine: int32(line), funcID: abi.FuncID(id)}
}
