package regexp

import (
	"strings"
	"unicode/utf8"
)

type finding struct {
	kind       findingKind
	start, end int
}

type findingKind uint8

const (
	noMatch findingKind = iota
	wholeMatch
	// There is a match, and none starts before start.
	matchFrom
	// Only the latter is known.
	unknownFrom
)

// scan stops at the first sign of a match, unless it wantsBounds.
func (a *automaton) scan(s *searcher, text string, at int, wantsBounds bool) finding {
	before := endOfText
	if at > 0 {
		before = rune(text[at-1])
	}
	found, start := finding{kind: noMatch}, at
	next := a.firstEdge(s, before)
	for next != 0 {
		if next&isLast != 0 {
			return found
		}
		if next&awaitsPrefix != 0 {
			skipped := strings.Index(text[at:], a.prefix)
			if skipped < 0 {
				return found
			}
			at += skipped
		}
		var from state
		from, at, start = a.followPlainEdges(state(next), text, at, start)
		r, width := endOfText, 0
		if at < len(text) {
			r, width = utf8.DecodeRuneInString(text[at:])
		}
		next = a.edge(s, from, r)
		switch {
		case next&endsMatch == 0:
		case !wantsBounds:
			return finding{kind: matchFrom, start: start}
		case next&endsEmptyMatch != 0:
			found = finding{wholeMatch, at, at}
		case next&endsEldestMatch != 0:
			found = finding{wholeMatch, start, at}
		default:
			found = finding{kind: matchFrom, start: start}
		}
		if next&restarts != 0 {
			start = at
		}
		at += width
	}
	return finding{kind: unknownFrom, start: start}
}

func (a *automaton) followPlainEdges(from state, text string, at, start int) (state, int, int) {
	table, columns := a.table, &a.ofByte
	for ; uint(at) < uint(len(text)); at++ {
		next := edge(table[int(from)+int(columns[text[at]])])
		if next&isPlain == 0 {
			break
		}
		if next&restarts != 0 {
			start = at
		}
		from = state(next)
	}
	return from, at, start
}
