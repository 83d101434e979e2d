// Runtime-services uses the parts of the runtime that watch a program or start another.
package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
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

// A process's first child is a probe that shares its memory, and must not answer a request to stop.
func startWhileCollecting() {
	go func() {
		for {
			runtime.GC()
		}
	}()
	time.Sleep(time.Millisecond)
	if err := exec.Command(os.Args[0], "exit").Run(); err != nil {
		panic(err)
	}
}

func firstChildren() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		cmd := exec.CommandContext(ctx, os.Args[0], "start")
		// A probe that runs on keeps the pipe open.
		cmd.WaitDelay = 5 * time.Second
		_, err = cmd.Output()
	}
	fmt.Println("first children:", err)
}

// A setting's counter is registered at its first use, before or after metrics are first read.
func countSettings() {
	os.Setenv("GODEBUG", "panicnil=1,randautoseed=0")
	samples := []metrics.Sample{
		{Name: "/godebug/non-default-behavior/randautoseed:events"},
		{Name: "/godebug/non-default-behavior/panicnil:events"},
	}
	rand.Int()
	for range 2 {
		metrics.Read(samples)
		fmt.Println("settings used:", samples[0].Value.Uint64(), samples[1].Value.Uint64())
		func() {
			defer func() { recover() }()
			panic(nil)
		}()
	}
}

func main() {
	if len(os.Args) > 1 {
		if os.Args[1] == "start" {
			startWhileCollecting()
		}
		return
	}
	firstChildren()
	executionTrace()
	countSettings()
}
