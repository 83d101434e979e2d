package regexp

import (
	"internal/race"
	"io"
	"regexp/syntax"
	"sync"
	"unsafe"
)

// An expression that is much used gets an automaton, which reads a byte with one load. That answers most searches. For
// the others it tells upstream's matchers where to begin.

const (
	// An expression gets its automaton once it has been given this many bytes.
	leastUse = 4 << 10
	// Of all the automata of one searcher, with the programs that they keep alive.
	mostSearcherBytes = 2 << 20
)

// A searcher is in one goroutine's hands at a time, so automata grow without locks. None is kept in its Regexp, because
// programs compare those with reflect.DeepEqual.
type searcher struct {
	automata map[*syntax.Prog]*automaton
	latest   *automaton
	bytes    int
	// By a hash of the program's address, which keeps no program alive.
	use      [256]uint16
	follower *follower
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

func (re *Regexp) search(r io.RuneReader, b []byte, s string, pos, ncap int, dstCap []int) []int {
	text := s
	if b != nil {
		text = unsafe.String(unsafe.SliceData(b), len(b))
	}
	// The race detector would not see the reads of text. And where groups are wanted from the start of the text, an
	// automaton has nothing to add.
	isHopeless := ncap > 2 && re.isAnchored() || len(text) < re.minInputLen || len(re.prog.Inst) > mostInstructions
	if r != nil || race.Enabled || isHopeless {
		return re.searchByThreads(r, b, s, pos, ncap, dstCap)
	}
	found, searcher := finding{kind: unknownFrom, start: pos}, searchers.Get().(*searcher)
	if automaton := searcher.automatonOf(re, len(text)-pos); automaton != nil {
		found = automaton.scan(searcher, text, pos, ncap == 2 && !re.longest)
	}
	searchers.Put(searcher)
	switch {
	case found.kind == noMatch:
		return nil
	case found.kind == wholeMatch:
		return append(dstCap, found.start, found.end)
	case found.kind == matchFrom && ncap == 0:
		return arrayNoInts[:]
	}
	return re.searchByThreads(nil, b, s, found.start, ncap, dstCap)
}

func (re *Regexp) isAnchored() bool { return re.cond&syntax.EmptyBeginText != 0 }

// automatonOf counts that so many more bytes are to be searched.
func (s *searcher) automatonOf(re *Regexp, length int) *automaton {
	if s.bytes > mostSearcherBytes {
		clear(s.automata)
		s.latest, s.bytes = nil, 0
	}
	found := s.latest
	if found == nil || found.prog != re.prog {
		found = s.automata[re.prog]
	}
	if found == nil {
		use := &s.use[uint64(uintptr(unsafe.Pointer(re.prog)))*0x9e3779b97f4a7c15>>56]
		if int(*use)+length < leastUse {
			*use += uint16(length)
			return nil
		}
		if s.automata == nil {
			s.automata, s.follower = map[*syntax.Prog]*automaton{}, new(follower)
		}
		*use, found = 0, newAutomaton(re)
		s.automata[re.prog] = found
		s.bytes += found.bytesAtFirst()
	}
	found.credit += length
	s.latest = found
	return found
}
