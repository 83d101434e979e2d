// Segment-crossing panics, exits and asks for callers from frames that lie far below their handlers.
package main

import (
	"fmt"
	"runtime"
	"strings"
)

// descend takes arguments on the stack too, and checks that they arrive.
//
//go:noinline
func descend(depth int, a, b, c, d, e, f int, text string, bottom func()) int {
	var ballast [64]int
	ballast[depth%64] = a + b + c + d + e + f + len(text)
	if depth == 0 {
		bottom()
		return 0
	}
	return descend(depth-1, b, c, d, e, f, a, text, bottom) + ballast[depth%64]
}

func deep(bottom func()) int { return descend(5000, 1, 2, 3, 4, 5, 6, "seven", bottom) }

func main() {
	fmt.Println(deep(func() {
		pcs := make([]uintptr, 6000)
		frames, count := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)]), 0
		for more := true; more; {
			var frame runtime.Frame
			if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "main.") {
				count++
			}
		}
		fmt.Println("frames in main:", count)
	}))

	for range 2 {
		func() {
			defer func() { fmt.Println("recovered:", recover()) }()
			deep(func() { panic("from below") })
		}()
	}

	exited := make(chan string)
	go func() {
		defer close(exited)
		defer func() { exited <- fmt.Sprint("recovered during Goexit: ", recover()) }()
		defer deep(func() { panic("while exiting") })
		deep(runtime.Goexit)
		exited <- "not reached"
	}()
	for message := range exited {
		fmt.Println(message)
	}
}
