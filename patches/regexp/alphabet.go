package regexp

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// An alphabet puts runes that a program cannot tell apart in one column of the automaton.
type alphabet struct {
	ofByte [256]uint8
	// The runes beyond ASCII at which a column starts.
	starts     [mostWideColumns]rune
	startCount int
	firstWide  uint32
	assertions syntax.EmptyOp
}

const (
	// The column of each byte beyond ASCII has no edges.
	noColumn = iota
	endColumn
	firstColumn

	// With more, as for \pL, runes beyond ASCII have no column.
	mostWideColumns = 48

	wordAssertions = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	lineAssertions = syntax.EmptyBeginLine | syntax.EmptyEndLine
)

func (a *alphabet) describe(prog *syntax.Prog) {
	var startsColumn [utf8.RuneSelf]bool
	divide := func(low, high rune) {
		for _, at := range [...]rune{low, high + 1} {
			if at < utf8.RuneSelf {
				startsColumn[at] = true
			} else if at > utf8.RuneSelf && at <= unicode.MaxRune {
				a.startWideColumn(at)
			}
		}
	}
	for i := range prog.Inst {
		inst := &prog.Inst[i]
		if inst.Op == syntax.InstEmptyWidth {
			a.assertions |= syntax.EmptyOp(inst.Arg)
		} else if len(inst.Rune) == 1 {
			only := inst.Rune[0]
			divide(only, only)
			for other := unicode.SimpleFold(only); other != only && inst.MatchRune(other); other = unicode.SimpleFold(other) {
				divide(other, other)
			}
		}
		for ranges := inst.Rune; len(ranges) >= 2; ranges = ranges[2:] {
			divide(ranges[0], ranges[1])
		}
	}
	column := uint8(firstColumn)
	for r := range rune(utf8.RuneSelf) {
		if r > 0 && (startsColumn[r] || a.context(r) != a.context(r-1)) {
			column++
		}
		a.ofByte[r] = column
	}
	a.firstWide = uint32(column) + 1
}

func (a *alphabet) startWideColumn(r rune) {
	if a.startCount == mostWideColumns {
		return
	}
	if at, isKnown := slices.BinarySearch(a.starts[:a.startCount], r); !isKnown {
		copy(a.starts[at+1:], a.starts[at:a.startCount])
		a.starts[at] = r
		a.startCount++
	}
}

func (a *alphabet) columns() uint32 {
	if a.startCount == mostWideColumns {
		return a.firstWide
	}
	return a.firstWide + uint32(a.startCount) + 1
}

func (a *alphabet) columnOf(r rune) uint32 {
	switch {
	case r == endOfText:
		return endColumn
	case r < utf8.RuneSelf:
		return uint32(a.ofByte[r])
	case a.startCount == mostWideColumns:
		return noColumn
	}
	passed, _ := slices.BinarySearch(a.starts[:a.startCount], r+1)
	return a.firstWide + uint32(passed)
}

// context returns one rune for all that the program's assertions treat as they do r.
func (a *alphabet) context(r rune) rune {
	switch {
	case r == endOfText && a.assertions != 0, r == '\n' && a.assertions&lineAssertions != 0:
		return r
	case syntax.IsWordChar(r) && a.assertions&wordAssertions != 0:
		return '_'
	}
	return ' '
}
