package runtime

import _ "unsafe"

//gantry:rename FuncForPC funcForExactPC
//gantry:rename (*Func).FileLine exactFileLine

// callSite moves a return address back into its call. Programs look up what Callers reports without subtracting one, and
// the instruction after a call may belong to a function that gc would not have inlined, or not have called at all.
func callSite(pc uintptr) uintptr {
	var call frameMap
	if call.find(pc) {
		return pc - 1
	}
	return pc
}

//go:linkname FuncForPC
func FuncForPC(pc uintptr) *Func { return funcForExactPC(callSite(pc)) }

func (f *Func) FileLine(pc uintptr) (file string, line int) { return f.exactFileLine(callSite(pc)) }
