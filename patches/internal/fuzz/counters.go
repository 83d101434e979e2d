package fuzz

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"
)

// An input takes few of a program's edges, so the counters are read in blocks, and most blocks are passed by.

//go:linkname edgeCounters runtime.edgeCounters
var edgeCounters [1 << 16]byte

const blockSize = 256

var (
	emptyBlock [blockSize]byte
	// The places of the snapshot's words that are not zero.
	snapshotWords []uint16
)

func coverage() []byte {
	if !isCounted() {
		return nil
	}
	return edgeCounters[:]
}

func wordsOf(counters []byte) *[len(edgeCounters) / 8]uint64 {
	return (*[len(edgeCounters) / 8]uint64)(unsafe.Pointer((*[len(edgeCounters)]byte)(counters)))
}

// appendTaken appends the places of the words that are not zero.
//
//go:norace
//go:nocheckptr
func appendTaken(places []uint16, counters []byte) []uint16 {
	for start := 0; start < len(counters); start += blockSize {
		if bytes.Equal(counters[start:][:blockSize], emptyBlock[:]) {
			continue
		}
		for index, word := range wordsOf(counters)[start/8:][:blockSize/8] {
			if word != 0 {
				places = append(places, uint16(start/8+index))
			}
		}
	}
	return places
}

// SnapshotCoverage keeps only the highest bit of each count.
//
//go:norace
//go:nocheckptr
func SnapshotCoverage() {
	if !isCounted() {
		return
	}
	const eachByte = 0x0101010101010101
	counts, rounded := wordsOf(edgeCounters[:]), wordsOf(coverageSnapshot)
	for _, place := range snapshotWords {
		rounded[place] = 0
	}
	snapshotWords = appendTaken(snapshotWords[:0], edgeCounters[:])
	for _, place := range snapshotWords {
		word := counts[place]
		word |= word >> 1 & (0x7f * eachByte)
		word |= word >> 2 & (0x3f * eachByte)
		word |= word >> 4 & (0x0f * eachByte)
		rounded[place] = word &^ (word >> 1 & (0x7f * eachByte))
	}
}

// taken is appendTaken, which for the snapshot has been done already.
func taken(counters []byte) []uint16 {
	if len(counters) > 0 && &counters[0] == &coverageSnapshot[0] {
		return snapshotWords
	}
	return appendTaken(nil, counters)
}

func countNewCoverageBits(known, counters []byte) (count int) {
	for _, place := range taken(counters) {
		count += bits.OnesCount64(wordsOf(counters)[place] &^ wordsOf(known)[place])
	}
	return count
}

func isCoverageSubset(part, whole []byte) bool {
	return countNewCoverageBits(whole, part) == 0
}

func hasCoverageBit(wanted, counters []byte) bool {
	return slices.ContainsFunc(taken(counters), func(place uint16) bool {
		return wordsOf(wanted)[place]&wordsOf(counters)[place] != 0
	})
}

func diffCoverage(known, counters []byte) (fresh []byte) {
	if countNewCoverageBits(known, counters) > 0 {
		fresh = make([]byte, len(counters))
		for _, place := range taken(counters) {
			wordsOf(fresh)[place] = wordsOf(counters)[place] &^ wordsOf(known)[place]
		}
	}
	return fresh
}
