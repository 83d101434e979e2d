package fuzz

import (
	"encoding/binary"
	"slices"
)

// Some mutations put in a constant that the code compares with. The coordinator rebuilds an input by repeating the
// worker's random numbers, so both choose from the same words: those that the coverage of the request has reached.

// dictionary is set by the link of a test that is compiled for fuzzing. src/instrument/dictionary.rs gives the format.
var dictionary string

// The packages that every test links have constants, so the dictionary is empty only if no edge is counted.
func isCounted() bool { return dictionary != "" }

type word struct {
	bytes     string
	isInteger bool
}

//gantry:extend
type mutator struct {
	// The comparisons of the open words have so far always come out the same.
	reached, open []word
}

func (m *mutator) selectWords(covered []byte) {
	m.reached, m.open = m.reached[:0], m.open[:0]
	for rest := dictionary; rest != "" && len(covered) > 0; {
		const header = 6
		isTaken := func(at int) bool { return covered[int(rest[at])|int(rest[at+1])<<8] != 0 }
		end := header + int(rest[5])
		next := word{rest[header:end], rest[4] != 0}
		if isTaken(0) || isTaken(2) {
			m.reached = append(m.reached, next)
		}
		if isTaken(0) != isTaken(2) {
			m.open = append(m.open, next)
		}
		rest = rest[end:]
	}
}

// chooseWord has a word for one mutation in four.
func (m *mutator) chooseWord() (word, bool) {
	if len(m.reached) == 0 || m.rand(4) != 0 {
		return word{}, false
	}
	if len(m.open) > 0 && m.rand(4) != 0 {
		return m.open[m.rand(len(m.open))], true
	}
	return m.reached[m.rand(len(m.reached))], true
}

//gantry:rename (*mutator).mutateBytes mutateBytesBlindly
//gantry:rename (*mutator).mutateInt mutateIntBlindly
//gantry:rename (*mutator).mutateUInt mutateUIntBlindly

func (m *mutator) mutateBytes(input *[]byte) {
	data := *input
	chosen, ok := m.chooseWord()
	if !ok || len(data)+len(chosen.bytes) > cap(data) {
		m.mutateBytesBlindly(input)
		return
	}
	piece := []byte(chosen.bytes)
	if chosen.isInteger && m.rand(2) == 0 {
		slices.Reverse(piece)
	}
	// Formats have their marks at the start, or right after what has been understood so far.
	at := [...]int{0, len(data), m.rand(len(data) + 1), m.rand(min(len(data), 32) + 1)}[m.rand(4)]
	replaced := [...]int{0, len(piece), len(piece), len(data)}[m.rand(4)]
	*input = slices.Replace(data, at, min(at+replaced, len(data)), piece...)
}

// chooseInteger gives a constant or one of its neighbours, for the comparisons that are not for equality.
func (m *mutator) chooseInteger() (unsigned uint64, signed int64, ok bool) {
	chosen, ok := m.chooseWord()
	if !ok || !chosen.isInteger {
		return 0, 0, false
	}
	var padded [8]byte
	spare := 64 - 8*copy(padded[:], chosen.bytes)
	unsigned = binary.LittleEndian.Uint64(padded[:]) + uint64(m.rand(4)+1)/2 - 1
	return unsigned, int64(unsigned) << spare >> spare, true
}

func (m *mutator) mutateInt(value, limit int64) int64 {
	if _, constant, ok := m.chooseInteger(); ok && -limit-1 <= constant && constant <= limit {
		return constant
	}
	return m.mutateIntBlindly(value, limit)
}

func (m *mutator) mutateUInt(value, limit uint64) uint64 {
	if constant, _, ok := m.chooseInteger(); ok && constant <= limit {
		return constant
	}
	return m.mutateUIntBlindly(value, limit)
}
