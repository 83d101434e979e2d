package fuzz

import (
	"bytes"
	"math/bits"
	"unsafe"
)

// An input takes few of a program's edges, so the counters are read in blocks, and most blocks are passed by.

//go:linkname edgeCounters runtime.edgeCounters
var edgeCounters [1 << 16]byte

const blockSize = 512

var (
	emptyBlock [blockSize]byte
	// Where the blocks start that are not empty in the snapshot.
	snapshotBlocks []int
)

func coverage() []byte {
	if !isCounted() {
		return nil
	}
	return edgeCounters[:]
}

func SnapshotCoverage() {
	for _, start := range snapshotBlocks {
		clear(coverageSnapshot[start:][:blockSize])
	}
	snapshotBlocks = snapshotBlocks[:0]
	counters := coverage()
	for start := 0; start < len(counters); start += blockSize {
		if block := counters[start:][:blockSize]; !bytes.Equal(block, emptyBlock[:]) {
			snapshotBlocks = append(snapshotBlocks, start)
			roundCounts(coverageSnapshot[start:][:blockSize], block)
		}
	}
}

func wordsOf(block []byte) *[blockSize / 8]uint64 {
	return (*[blockSize / 8]uint64)(unsafe.Pointer((*[blockSize]byte)(block)))
}

// roundCounts keeps only the highest bit of each count.
//
//go:norace
//go:nocheckptr
func roundCounts(rounded, counts []byte) {
	const eachByte = 0x0101010101010101
	into := wordsOf(rounded)
	for index, word := range wordsOf(counts) {
		if word != 0 {
			word |= word >> 1 & (0x7f * eachByte)
			word |= word >> 2 & (0x3f * eachByte)
			word |= word >> 4 & (0x0f * eachByte)
			into[index] = word &^ (word >> 1 & (0x7f * eachByte))
		}
	}
}

//gantry:rename countNewCoverageBits countNewBitsOfAll

func countNewCoverageBits(base, snapshot []byte) (count int) {
	if len(snapshot) == 0 || &snapshot[0] != &coverageSnapshot[0] {
		return countNewBitsOfAll(base, snapshot)
	}
	for _, start := range snapshotBlocks {
		known := wordsOf(base[start:])
		for index, word := range wordsOf(snapshot[start:]) {
			if fresh := word &^ known[index]; fresh != 0 {
				count += bits.OnesCount64(fresh)
			}
		}
	}
	return count
}
