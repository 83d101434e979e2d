package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// A frameScan visits a goroutine's frames from the innermost out. It scans the live words of a frame that has a map,
// and all the words of any other. A variable whose address is taken is also scanned if a scanned word points into it.
type frameScan struct {
	gcw *gcWork
	// A copy of the segment in use, with the stack pointer. Positions count on from each segment to the one before.
	current stackSegment
	// The variables and the pointers into the stack, both by position.
	variables stackScanState

	// The next frame, and the registers as it left them. A register that has been scanned is zero.
	pc, sp, fp uintptr
	registers  calleeSaved
	// Whether the frame's callee may still read its stack arguments.
	argumentsLive bool
}

// callFromPrologue keeps the integer arguments at the bottom of its frame.
func callFromPrologue()

func isCallFromPrologue(pc uintptr) bool {
	fn := findfunc(pc)
	return fn.valid() && fn.entry() == abi.FuncPCABI0(callFromPrologue)
}

func (s *stackSegment) used() stack { return stack{s.sp, s.stack.hi} }

// position returns 0 for an address outside the stack.
func (s *frameScan) position(address uintptr) uintptr {
	position := uintptr(goarch.PtrSize)
	for segment := &s.current; segment != nil; segment = segment.outer.ptr() {
		if segment.used().contains(address) {
			return position + address - segment.sp
		}
		position += segment.used().size()
	}
	return 0
}

func (s *frameScan) address(position uintptr) uintptr {
	segment := &s.current
	for position -= goarch.PtrSize; position >= segment.used().size(); segment = segment.outer.ptr() {
		position -= segment.used().size()
	}
	return segment.sp + position
}

// Most words that are no pointers are smaller. The heap holds every stack, and no arena has address 0.
const lowestHeapAddress = heapArenaBytes

func (s *frameScan) words(start, size uintptr) {
	mayReachHeap := false
	for at := start; at < start+size; at += goarch.PtrSize {
		word := *(*uintptr)(unsafe.Pointer(at))
		if word < lowestHeapAddress {
			continue
		}
		if position := s.position(word); position != 0 {
			s.variables.putPtr(position, false)
		} else {
			mayReachHeap = true
		}
	}
	if mayReachHeap {
		scanWords(start, size, s.gcw)
	}
}

func (s *frameScan) word(at unsafe.Pointer) { s.words(uintptr(at), goarch.PtrSize) }

func (s *frameScan) runs(start uintptr, runs varints) {
	for size := runs.nextSize(); size != 0; size = runs.nextSize() {
		start += runs.nextSize()
		s.words(start, size)
		start += size
	}
}

func (s *frameScan) scan(gp *g) {
	s.variables.stack.hi = ^uintptr(0)
	s.word(unsafe.Pointer(&gp._panic))
	for record := gp._defer; record != nil; record = record.link {
		s.word(unsafe.Pointer(&record.fn))
		// This loop visits a record in a frame, so only one on the heap needs marking.
		scanWords(uintptr(unsafe.Pointer(&record.link)), goarch.PtrSize, s.gcw)
	}
	s.argumentsLive = true
	if isOnSystemStack(s.pc) {
		s.registers = *(*calleeSaved)(unsafe.Pointer(s.sp))
		s.leaveFrame()
	}

	segment := &s.current
	for s.frames(segment.used()) && segment.outer != 0 && s.fp == segment.outer.ptr().sp+crossingBytes {
		// The stack arguments were copied to the inner segment.
		if s.argumentsLive {
			s.words(s.sp, segment.stack.hi-s.sp)
		}
		s.leaveFrame()
		segment = segment.outer.ptr()
	}
	s.unknownFrames(segment.stack.hi)
	for segment = segment.outer.ptr(); segment != nil; segment = segment.outer.ptr() {
		s.words(segment.sp, segment.used().size())
	}
	s.reachedVariables()
}

// frames scans as long as the frame pointers lead up this segment, and reports whether they then cross to another.
func (s *frameScan) frames(in stack) bool {
	var m frameMap
	var mapPC uintptr
	var isMapped bool
	for s.fp%goarch.PtrSize == 0 && s.sp <= s.fp && s.fp <= in.hi-unsafe.Sizeof(frameLink{}) {
		if s.pc != mapPC {
			mapPC, isMapped = s.pc, m.find(s.pc)
		}
		switch {
		case isMapped && m.size == s.fp-s.sp:
			s.mappedFrame(&m)
		case isCallFromPrologue(s.pc):
			// The function whose prologue this is has only its arguments so far.
			s.words(s.sp, abi.IntParamRegisters*goarch.PtrSize)
			s.argumentsLive = true
			s.leaveFrame()
		default:
			s.unknownFrames(s.fp + unsafe.Sizeof(frameLink{}))
		}
		s.leaveFrame()
		if isAfterCrossing(s.pc) {
			return true
		}
	}
	return false
}

func (s *frameScan) leaveFrame() {
	link := (*frameLink)(unsafe.Pointer(s.fp))
	s.pc, s.sp, s.fp = link.returnPC, s.fp+unsafe.Sizeof(*link), link.callerFP
}

// unknownFrames scans every word up to end. What the callers left in registers is still there or among those words.
func (s *frameScan) unknownFrames(end uintptr) {
	s.words(uintptr(unsafe.Pointer(&s.registers)), unsafe.Sizeof(s.registers))
	s.words(s.sp, end-s.sp)
	s.registers, s.argumentsLive = calleeSaved{}, true
}

func (s *frameScan) mappedFrame(m *frameMap) {
	if s.argumentsLive {
		s.words(s.sp, m.argumentsSize)
	}
	s.argumentsLive = m.liveRegisters&readsArguments != 0
	s.runs(s.sp, m.liveWords)
	savedAt, places := s.sp+m.savedAt, m.places
	for index := range s.registers {
		if m.liveRegisters>>index&1 != 0 {
			s.word(unsafe.Pointer(&s.registers[index]))
		}
		if m.saved>>index&1 != 0 {
			if m.saved&savedApart != 0 {
				savedAt = s.sp + places.nextSize()
			}
			s.registers[index] = *(*uintptr)(unsafe.Pointer(savedAt))
			savedAt += goarch.PtrSize
		}
	}

	objects := m.objects
	for size := objects.nextSize(); size != 0; size = objects.nextSize() {
		s.variables.addObject(s.position(s.sp+objects.nextSize()), &stackObjectRecord{size: int32(size)})
		// In place of a record, each variable has the runs of its pointers until it is scanned.
		added := s.variables.tail
		added.obj[added.nobj-1].setRecord((*stackObjectRecord)(unsafe.Pointer(objects)))
		objects.skipRuns()
	}
}

// reachedVariables scans each variable that a scanned word points into, which may find more such words.
func (s *frameScan) reachedVariables() {
	pending, _ := s.variables.getPtr()
	if pending != 0 {
		s.variables.buildIndex()
	}
	for ; pending != 0; pending, _ = s.variables.getPtr() {
		s.variableAt(pending)
	}
	s.releaseVariables()
}

func (s *frameScan) variableAt(position uintptr) {
	variable := s.variables.findObject(position)
	if variable == nil || variable.r == nil {
		return
	}
	pointers := varints(unsafe.Pointer(variable.r))
	variable.setRecord(nil)
	s.runs(s.address(uintptr(variable.off)), pointers)
}

func (s *frameScan) releaseVariables() {
	for buffer := s.variables.head; buffer != nil; {
		emptied := buffer
		buffer, emptied.nobj = buffer.next, 0
		putempty((*workbuf)(unsafe.Pointer(emptied)))
	}
}
