package regexp

import "regexp/syntax"

// A larger program gets no automaton.
const mostInstructions = 2048

// A follower finds the state that comes after another.
type follower struct {
	// The instructions that have been reached before the rune, and after it.
	before, after instructionSet
	choices       [mostInstructions]uint16
	key           [keyThreads + mostInstructions]uint32
	keyLength     int
}

type instructionSet [mostInstructions / 64]uint64

// add reports whether the instruction is new.
func (set *instructionSet) add(pc uint32) bool {
	isNew := set[pc/64]>>(pc%64)&1 == 0
	set[pc/64] |= 1 << (pc % 64)
	return isNew
}

// step returns the key of the next state, and the flags of the edge that leads there.
func (f *follower) step(a *automaton, from []uint32, r rune) ([]uint32, edge) {
	f.before, f.after, f.keyLength = instructionSet{}, instructionSet{}, keyThreads
	holds := syntax.EmptyOpContext(rune(from[keyContext]), r)
	var flags edge
	endOfElders := keyThreads
	for rank, pc := range from[keyThreads:] {
		isElder, matches := uint32(rank) < from[keyElders], f.run(a.prog, pc, holds, r)
		if isElder {
			endOfElders = f.keyLength
		}
		// A match ends the threads that are less preferred.
		if matches {
			if flags = endsMatch; isElder {
				flags |= endsEldestMatch
			}
			break
		}
	}
	hasSurvivors, seeds := f.keyLength > keyThreads, from[keySeeds] != 0 && flags == 0
	if seeds && f.run(a.prog, uint32(a.prog.Start), holds, r) {
		flags, seeds = endsMatch|endsEmptyMatch, false
	}
	if !hasSurvivors {
		flags, endOfElders = flags|restarts, f.keyLength
	}
	f.key[keyContext], f.key[keySeeds], f.key[keyElders] = uint32(a.context(r)), 0, uint32(endOfElders-keyThreads)
	if seeds && !a.isAnchored && r != endOfText {
		f.key[keySeeds] = 1
	}
	return f.key[:f.keyLength], flags
}

// run adds the threads that take the rune, on each path from pc in order of preference, until one matches before it.
func (f *follower) run(prog *syntax.Prog, pc uint32, holds syntax.EmptyOp, r rune) (matches bool) {
	for untried := f.choices[:0]; ; {
		inst, goesOn := &prog.Inst[pc], false
		if f.before.add(pc) {
			switch inst.Op {
			case syntax.InstMatch:
				return true
			case syntax.InstAlt, syntax.InstAltMatch:
				untried, goesOn = append(untried, uint16(inst.Arg)), true
			case syntax.InstCapture, syntax.InstNop:
				goesOn = true
			case syntax.InstEmptyWidth:
				goesOn = syntax.EmptyOp(inst.Arg)&^holds == 0
			default:
				if inst.MatchRune(r) && f.after.add(inst.Out) {
					f.key[f.keyLength] = inst.Out
					f.keyLength++
				}
			}
		}
		switch last := len(untried) - 1; {
		case goesOn:
			pc = inst.Out
		case last >= 0:
			pc, untried = uint32(untried[last]), untried[:last]
		default:
			return false
		}
	}
}
