package runtime

import "internal/abi"

// The return addresses by which the unwinder and the collector know three frames of our assembly.

// onSegment runs a function on a further segment. It starts with a call of two bytes.
func onSegment()

//go:nosplit
func isAfterCrossing(pc uintptr) bool { return pc == abi.FuncPCABI0(onSegment)+2 }

// sigpanic0 links a frame and aligns the stack before its call.
//
//go:nosplit
func isAfterFault(pc uintptr) bool { return pc == abi.FuncPCABI0(sigpanic0)+13 }

// systemstack leaves this address in the goroutine, so that it looks like a return into systemstack_switch.
//
//go:nosplit
func isOnSystemStack(pc uintptr) bool { return pc == abi.FuncPCABI0(systemstack_switch)+1 }
