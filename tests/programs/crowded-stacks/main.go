// Many goroutines that wait hold little more stack than they wait on, whatever they did before.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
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

// afterDeepOnes lets a collection see deep goroutines, so that the next ones start on large stacks.
func afterDeepOnes() uint64 {
	var waiting sync.WaitGroup
	release := make(chan struct{})
	var deep func(kib int) byte
	deep = func(kib int) byte {
		var pad [960]byte
		if pad[kib%len(pad)] = 1; kib > 0 {
			return deep(kib-1) + pad[kib*7%len(pad)]
		}
		waiting.Done()
		<-release
		return 0
	}
	waiting.Add(200)
	for range 200 {
		go deep(100)
	}
	waiting.Wait()
	runtime.GC()
	close(release)

	const count = 2000
	waiting.Add(count)
	for range count {
		go func() {
			descend(50)
			waiting.Done()
			select {}
		}()
	}
	waiting.Wait()
	for range 8 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.StackInuse / count
}

// A heap dump ends, with frames on several segments and goroutines that have not run.
func dumpSize(kib int) int64 {
	var pad [960]byte
	if pad[kib%len(pad)] = 1; kib > 0 {
		return dumpSize(kib-1) + int64(pad[(kib+1)%len(pad)])
	}
	file, _ := os.CreateTemp("", "dump")
	defer os.Remove(file.Name())
	limit := syscall.Rlimit{Cur: 64 << 20, Max: 64 << 20}
	syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	for range 100 {
		go func() {}()
	}
	debug.WriteHeapDump(file.Fd())
	info, _ := file.Stat()
	return info.Size()
}

func main() {
	debug.SetGCPercent(-1)
	println(dumpSize(400) < 16<<20, afterDeepOnes() < 16<<10)
	// The first ones may get roomy stacks.
	bytesEach(0)
	println(bytesEach(0) < 3500, bytesEach(5) < 9000)
}
