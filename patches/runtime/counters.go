package runtime

import (
	"internal/coverage/rtcov"
	_ "unsafe"
)

// Counters are ordinary variables here, and not a section of the executable, so an incremental link can add them.

// coverageCounters has those of each covered package, once the main package has started.
//
//go:linkname coverageCounters
var coverageCounters []rtcov.CovCounterBlob

//go:linkname coverage_getCovCounterList internal/coverage/cfile.getCovCounterList
func coverage_getCovCounterList() []rtcov.CovCounterBlob { return coverageCounters }

// edgeCounters is what code that is compiled for the fuzzer counts in.
//
//go:linkname edgeCounters
var edgeCounters [1 << 16]byte
