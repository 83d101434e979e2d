// Many goroutines that wait hold little more stack than they wait on, whatever they did before.
package main

import (
	"runtime"
	"runtime/debug"
	"sync"
)

//go:noinline
func descend(kib int) byte {
	var pad [960]byte
	pad[kib%len(pad)] = 1
	if kib == 0 {
		return 0
	}
	return descend(kib-1) + pad[kib*7%len(pad)]
}

// bytesEach starts goroutines that go so deep and then wait, and returns the stack memory that each adds.
func bytesEach(kib int) uint64 {
	const count = 20_000
	var before, after runtime.MemStats
	var ready sync.WaitGroup
	runtime.ReadMemStats(&before)
	ready.Add(count)
	for range count {
		go func() {
			if kib > 0 {
				descend(kib)
			}
			ready.Done()
			select {}
		}()
	}
	ready.Wait()
	runtime.ReadMemStats(&after)
	return (after.StackInuse - before.StackInuse) / count
}

func main() {
	debug.SetGCPercent(-1)
	// The first ones may get roomy stacks.
	bytesEach(0)
	println(bytesEach(0) < 3500, bytesEach(5) < 9000)
}
