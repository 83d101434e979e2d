package regexp

import (
	"regexp/syntax"
	"slices"
	"unsafe"
)

// An automaton runs all threads of a program at once. It makes each state and each edge when a text first needs it.
//
// A state lists the instructions at which threads wait, in order of preference. Its first ones are the elders: they
// began where the latest edge that restarts was taken, and no thread is older.
type automaton struct {
	alphabet
	prog       *syntax.Prog
	prefix     string
	isAnchored bool
	// Bytes of text that have not yet paid for an edge.
	credit int
	// Each state is its edges by column, the earlier state in its bucket, the length of its key, and the key.
	table   []uint32
	buckets [256]state
	// By the context before the text.
	firstEdges [4]edge
	firstTable [1 << 10]uint32
}

// A state is an offset in the table.
type state uint16

// An edge is a state and these flags, or 0 if it is not known.
type edge uint32

const (
	// It has no other flag but restarts.
	isPlain edge = 1 << (16 + iota)
	// No thread that began before the rune lives on.
	restarts
	// A match ends before the rune. It may be known to start there, or where the elders did.
	endsMatch
	endsEmptyMatch
	endsEldestMatch
	// No thread lives on, and none will begin.
	isLast
	// No thread lives on, and none can before the program's prefix.
	awaitsPrefix
)

// The words of a state's key.
const (
	keyContext = iota
	// 1 if a thread begins at each rune.
	keySeeds
	keyElders
	keyThreads
)

const (
	mostTableWords = 1 << 16
	// So that a text which leads to ever new states costs little more than it would without an automaton.
	bytesPerEdge = 16
)

func newAutomaton(re *Regexp) *automaton {
	a := &automaton{prog: re.prog, isAnchored: re.isAnchored(), credit: leastUse}
	if !a.isAnchored {
		a.prefix = re.prefix
	}
	a.table = a.firstTable[:1]
	a.describe(re.prog)
	return a
}

func (a *automaton) bytesAtFirst() int {
	return int(unsafe.Sizeof(*a)) + len(a.prog.Inst)*int(unsafe.Sizeof(syntax.Inst{}))
}

func (a *automaton) key(of state) []uint32 {
	rest := a.table[uint32(of)+a.columns()+1:]
	return rest[1:][:rest[0]]
}

func (a *automaton) firstEdge(s *searcher, before rune) edge {
	before = a.context(before)
	known := &a.firstEdges[slices.Index([]rune{' ', endOfText, '_', '\n'}, before)]
	if *known == 0 {
		*known = a.edgeTo(s, []uint32{keyContext: uint32(before), keySeeds: 1, keyElders: 0}, 0)
	}
	return *known
}

func (a *automaton) edge(s *searcher, from state, r rune) edge {
	column := a.columnOf(r)
	at := uint32(from) + column
	if a.table[at] == 0 && column != noColumn && a.credit >= bytesPerEdge {
		a.credit -= bytesPerEdge
		key, flags := s.follower.step(a, a.key(from), r)
		// Making it may move the table.
		made := a.edgeTo(s, key, flags)
		a.table[at] = uint32(made)
	}
	return edge(a.table[at])
}

func (a *automaton) edgeTo(s *searcher, key []uint32, flags edge) edge {
	if len(key) == keyThreads && key[keySeeds] == 0 {
		return flags | isLast
	}
	if len(key) == keyThreads && a.prefix != "" {
		flags |= awaitsPrefix
	}
	if flags&^restarts == 0 {
		flags |= isPlain
	}
	if target := a.stateOf(s, key); target != 0 {
		return flags | edge(target)
	}
	return 0
}

// stateOf returns 0 if the table is full.
func (a *automaton) stateOf(s *searcher, key []uint32) state {
	var hash uint32
	for _, word := range key {
		hash = (hash + word) * 0x9e3779b1
	}
	bucket, columns := &a.buckets[hash>>24], int(a.columns())
	for known := *bucket; known != 0; known = state(a.table[int(known)+columns]) {
		if slices.Equal(a.key(known), key) {
			return known
		}
	}
	made, end := len(a.table), len(a.table)+columns+2+len(key)
	if end > mostTableWords {
		// The edge stays unknown, so what each try costs must be earned anew.
		a.credit = -leastUse
		return 0
	}
	if end > cap(a.table) {
		room := min(4*end, mostTableWords)
		s.bytes += 4 * (room - cap(a.table))
		a.table = append(make([]uint32, 0, room), a.table...)
	}
	a.table = append(append(a.table[:made+columns], uint32(*bucket), uint32(len(key))), key...)
	*bucket = state(made)
	return *bucket
}
