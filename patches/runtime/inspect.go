package runtime

// Upstream's tools for looking at a program take each goroutine to have one stack, whose size is a power of two.

//gantry:rename dumpgoroutine dumpFrames
//gantry:rename dumpframe dumpContiguousFrame

// The world is stopped during a heap dump.
var beingDumped guintptr

func dumpgoroutine(gp *g) {
	beingDumped.set(gp)
	dumpFrames(gp)
}

// A frame whose caller is on another segment ends with its own segment.
func dumpframe(frame *stkframe, child *childInfo) {
	whole := *frame
	for segment := beingDumped.ptr().segment; segment != 0; segment = segment.ptr().outer {
		if in := segment.ptr().stack; in.contains(whole.sp) && !in.contains(whole.fp-1) {
			whole.fp, whole.varp = in.hi, in.hi
		}
	}
	// A frame that has no link has no varp.
	whole.varp = max(whole.varp, whole.sp)
	dumpContiguousFrame(&whole, child)
}

//gantry:rename traceCompressStackSize compressPowerOfTwo

func traceCompressStackSize(size uintptr) traceArg {
	return compressPowerOfTwo(powerOfTwoAbove(size))
}
