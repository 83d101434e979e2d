// Package counted describes a program's counters to upstream's code, which writes the files of GOCOVERDIR.
package counted

import (
	"internal/coverage"
	"internal/coverage/cfile"
	"internal/coverage/encodemeta"
	"internal/coverage/rtcov"
	"internal/coverage/slicewriter"
	"strconv"
	"strings"
	"unsafe"
)

type Package struct {
	Path, Name, Module string
	// A line for each: its name, its file, whether it is a literal, and five numbers for each block.
	Functions string
	// For each function a header, which Register fills, and a counter for each block. It is nil if the package is not
	// linked.
	Counters [][]uint32
}

//go:linkname counterLists runtime.coverageCounters
var counterLists []rtcov.CovCounterBlob

func Program(mode string, packages []Package) {
	Register(mode, packages)
	cfile.InitHook(false)
}

func Register(mode string, packages []Package) {
	for _, p := range packages {
		p.register(coverage.ParseCounterMode(mode))
	}
}

func (p Package) register(mode coverage.CounterMode) {
	description, err := encodemeta.NewCoverageMetaDataBuilder(p.Path, p.Name, p.Module)
	if err != nil {
		panic(err)
	}
	for line := range strings.Lines(p.Functions) {
		description.AddFunc(parseFunction(line))
	}
	var encoded slicewriter.WriteSeeker
	hash, err := description.Emit(&encoded)
	if err != nil {
		panic(err)
	}
	const noFixedID = -1
	blob := encoded.BytesWritten()
	id := rtcov.AddMeta(unsafe.Pointer(&blob[0]), uint32(len(blob)), hash, p.Path, noFixedID, uint8(mode), uint8(coverage.CtrGranularityPerBlock))
	// A test without any counters would leave no file for its report to read.
	counterLists = append(counterLists, rtcov.CovCounterBlob{})
	for function, counters := range p.Counters {
		if blocks := uint32(len(counters) - coverage.FirstCtrOffset); blocks != 0 {
			counters[coverage.NumCtrsOffset], counters[coverage.PkgIdOffset], counters[coverage.FuncIdOffset] = blocks, id, uint32(function)
			counterLists = append(counterLists, rtcov.CovCounterBlob{Counters: &counters[0], Len: uint64(len(counters))})
		}
	}
}

func parseFunction(line string) coverage.FuncDesc {
	fields := strings.Split(line, "\t")
	function := coverage.FuncDesc{Funcname: fields[0], Srcfile: fields[1], Lit: fields[2] == "true"}
	numbers := strings.Fields(fields[3])
	next := func() uint32 {
		number, _ := strconv.Atoi(numbers[0])
		numbers = numbers[1:]
		return uint32(number)
	}
	for len(numbers) > 0 {
		block := coverage.CoverableUnit{StLine: next(), StCol: next(), EnLine: next(), EnCol: next(), NxStmts: next()}
		function.Units = append(function.Units, block)
	}
	return function
}
