// Runtime-services uses the parts of the runtime that watch a program.
package main

import (
	"bytes"
	"fmt"
	"runtime"
	"runtime/trace"
	"time"
)

// scribble overwrites the frames that earlier calls left on the stack.
//
//go:noinline
func scribble() byte {
	var area [16 << 10]byte
	for i := range area {
		area[i] = 0xa5
	}
	return area[len(area)/2]
}

// The tracer's goroutines outlive the calls that start them.
func executionTrace() {
	for range 3 {
		var recorded bytes.Buffer
		err := trace.Start(&recorded)
		scribble()
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
		trace.Stop()
		fmt.Println("trace:", err, bytes.HasPrefix(recorded.Bytes(), []byte("go 1.26 trace")))
	}
}

func main() {
	executionTrace()
}
