package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var (
	sink int
	kept [][]byte
)

func mix(x int) int {
	return (x*x ^ x>>7) % 1000003 * 31 // mixing
}

//go:noinline
func spin() {
	for i := range 1_000_000 {
		sink += mix(i + sink) // spinning
	}
}

func processorSeconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Sec
}

func block() []byte {
	return make([]byte, 1<<20) // allocating
}

//go:noinline
func hoard() {
	for range 8 {
		kept = append(kept, block()) // hoarding
	}
}

func wait(started, never chan bool) {
	started <- true
	<-never // waiting
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.GOMAXPROCS(1)
	pprof.StartCPUProfile(create("cpu.prof"))
	for processorSeconds() < 1 {
		spin() // call-spin
	}
	pprof.StopCPUProfile()

	runtime.MemProfileRate = 1
	hoard() // call-hoard
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.prof"))

	started := make(chan bool, 3)
	for range 3 {
		go wait(started, nil)
	}
	for len(started) < 3 {
		runtime.Gosched()
	}
	pprof.Lookup("goroutine").WriteTo(create("goroutine.prof"), 0)
}
