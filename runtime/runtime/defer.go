package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// Upstream matches deferred calls to frames by stack pointer, which for us varies within a function and across
// segments. Here a record's sp is the address of the deferring function's deferFrame.

// A deferFrame says where to continue after a recovery. It is filled only if its function can recover.
type deferFrame struct {
	registers  calleeSaved
	floats     savedFloats
	bp, sp, pc uintptr
}

const deferFrameSize = unsafe.Sizeof(deferFrame{})

// deferMark returns false, and again true when resumeFrame is called.
//
//go:noescape
func deferMark(frame *deferFrame) bool

// callAbortable calls fn, and also returns when resumeFrame is called.
//
//go:noescape
func callAbortable(fn func(), frame *deferFrame)

//go:noescape
func resumeFrame(frame *deferFrame)

// deferStack links a record that is in the caller's frame. The stores need no barriers: the record is on the
// stack, and scanstack looks at the head of the list.
//
//go:nosplit
func deferStack(frame *deferFrame, record *_defer, fn func()) {
	gp := getg()
	record.heap, record.rangefunc = false, false
	record.sp = uintptr(unsafe.Pointer(frame))
	*(*uintptr)(unsafe.Pointer(&record.fn)) = *(*uintptr)(unsafe.Pointer(&fn))
	// Delve follows it in every record.
	*(*uintptr)(unsafe.Pointer(&record.head)) = 0
	*(*uintptr)(unsafe.Pointer(&record.link)) = uintptr(unsafe.Pointer(gp._defer))
	*(*uintptr)(unsafe.Pointer(&gp._defer)) = uintptr(unsafe.Pointer(record))
}

func deferHeap(frame *deferFrame, fn func()) {
	pushHeapRecord(frame).fn = fn
}

func deferToken(frame *deferFrame) any {
	record := pushHeapRecord(frame)
	record.rangefunc, record.head = true, new(atomic.Pointer[_defer])
	return record.head
}

func pushHeapRecord(frame *deferFrame) *_defer {
	gp, record := getg(), newdefer()
	record.sp = uintptr(unsafe.Pointer(frame))
	record.link, gp._defer = gp._defer, record
	return record
}

// takeDeferred unlinks the newest record. A token's record has no call, and gives way to those made through it.
func takeDeferred(gp *g) (fn func(), isCall bool) {
	record := gp._defer
	fn, isCall = record.fn, !record.rangefunc
	if !record.heap {
		deferPop()
		return fn, true
	}
	if record.rangefunc {
		deferconvert(record)
	}
	popDefer(gp)
	return fn, isCall
}

//go:noinline
func deferreturn(frame *deferFrame) {
	for gp := getg(); gp._defer != nil && gp._defer.sp == uintptr(unsafe.Pointer(frame)); {
		if fn, isCall := takeDeferred(gp); isCall {
			fn()
		}
	}
}

func (p *_panic) start(_ uintptr, callerSP unsafe.Pointer) {
	gp := getg()
	// startPC is free to say which frame panicked, in a form that the collector does not take for a pointer.
	p.startPC = ^uintptr(callerSP)
	p.forgetFrame()
	p.link, gp._panic = gp._panic, (*_panic)(noescape(unsafe.Pointer(p)))
}

// nextDefer returns the next call to run, and leaves its frame in p.sp. After a recovery it does not return.
func (p *_panic) nextDefer() (func(), bool) {
	gp := getg()
	if p.recovered {
		resumeFrame(endPanics(gp, (*deferFrame)(p.sp)))
	}
	for gp._defer != nil {
		p.sp = unsafe.Pointer(gp._defer.sp)
		if fn, isCall := takeDeferred(gp); isCall {
			return fn, true
		}
	}
	return nil, false
}

// endPanics drops the panics that began in calls made from frame, and returns where to continue: at frame, unless
// a Goexit is among them, which cannot be stopped.
func endPanics(gp *g, frame *deferFrame) *deferFrame {
	p := gp._panic
	for ; p != nil && isDeeper(gp, uintptr(unsafe.Pointer(p)), uintptr(unsafe.Pointer(frame))); p = p.link {
		if p.goexit {
			frame = (*deferFrame)(p.startSP)
			break
		}
		runningPanicDefers.Add(-1)
	}
	gp._panic = p
	if p == nil {
		gp.sig = 0
	}
	return frame
}

//go:noinline
func Goexit() {
	var loop deferFrame
	exit := _panic{goexit: true, startSP: noescape(unsafe.Pointer(&loop))}
	exit.start(0, nil)
	for fn, more := exit.nextDefer(); more; fn, more = exit.nextDefer() {
		if fn == nil {
			sigpanic()
		}
		callAbortable(fn, &loop)
	}
	goexit1()
}

// gorecover succeeds when exactly one function, wrappers aside, lies between it and the newest panic. Upstream's
// counts on a physical frame of its own.
func gorecover() any {
	if p := getg()._panic; p != nil && !p.goexit && !p.recovered {
		return p.recoverFrom(sys.GetCallerPC(), sys.GetCallerSP())
	}
	return nil
}

//go:noinline
func (p *_panic) recoverFrom(pc, sp uintptr) any {
	var frames unwinder
	functions := 0
	for frames.initAt(pc, sp, 0, getg(), 0); frames.valid(); frames.next() {
		if frames.frame.fp == ^p.startPC {
			p.recovered = functions == 1
			break
		}
		for inlined, at := newInlineUnwinder(frames.frame.fn, frames.symPC()); at.valid(); at = inlined.next(at) {
			if inlined.srcFunc(at).funcID != abi.FuncIDWrapper {
				functions++
			}
		}
		if functions > 1 {
			break
		}
	}
	if !p.recovered {
		return nil
	}
	return p.arg
}

// deferPop unlinks the newest record, which is on the stack. The caller makes the call itself.
//
//go:nosplit
func deferPop() {
	gp := getg()
	*(*uintptr)(unsafe.Pointer(&gp._defer)) = uintptr(unsafe.Pointer(gp._defer.link))
}
