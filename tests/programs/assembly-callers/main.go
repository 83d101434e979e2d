// Loggers find their caller quickly by reading a return address or the frame pointer in assembly.
package main

import (
	"fmt"
	"runtime"
	"strings"
)

func returnAddress() uintptr
func callersCaller() uintptr
func beforeArguments(unused int) uintptr
func throughCopy() uintptr
func bySubtraction() uintptr
func walk(steps int) uintptr

func name(pc uintptr) string {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return frame.Function[strings.LastIndex(frame.Function, ".")+1:]
}

//go:noinline
func logger() {
	fmt.Println(name(returnAddress()), name(callersCaller()), name(beforeArguments(0)))
	fmt.Println(name(throughCopy()), name(bySubtraction()))
	fmt.Println(name(walk(0)), name(walk(1)), name(walk(2)))
}

//go:noinline
func user() { logger() }

func main() { user() }
