//go:build profile

package main

import (
	"os"
	"runtime/pprof"
)

// Writes a CPU profile to standard output.
func init() {
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		panic(err)
	}
	repeat(busy{}, 3_000_000)
	pprof.StopCPUProfile()
	os.Exit(0)
}
