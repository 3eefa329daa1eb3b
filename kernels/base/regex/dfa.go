package regex

import (
	"cmp"
	"regexp/syntax"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A thread is a place in the NFA, just after a rune. Instructions that consume
// nothing are followed only on the next rune, when assertions can be decided.
type thread struct {
	pc int32
	// parent is the position of the thread that this came from, in the state before.
	parent int32
	// slots has a bit for each bound of a group that lies just before the rune.
	slots uint64
}

const (
	// seekingPC is the last thread until there is a match. It starts one at each rune.
	seekingPC = -1
	// matchedPC is the last thread from then on. Those before it may find a better match.
	matchedPC = -2

	maxSlots = 64
)

// A state is the position of its row in dfa.table, negated if the search ends
// there. Such a final state has one thread if there is a match, and else none.
type state = int32

// unknown is a transition not yet worked out, or one that the cache has no room for.
const unknown state = 0

const (
	// byteRow is the spare capacity of a table, by which any byte can index any row unchecked.
	byteRow    = 256
	cacheBytes = 2 << 20
	// A transition costs about as much to work out as the fallback spends on this many bytes.
	transitionCost = 8
)

// A dfa is a cache of states, for one goroutine.
type dfa struct {
	*alphabet
	prog *syntax.Prog
	// tracksGroups is clear if only the presence of a match matters.
	tracksGroups bool
	anchored     bool

	table   []state
	threads []thread
	states  map[string]state
	starts  [len(contexts)]state
	// size is the bytes in the cache, and limit the most that it may have.
	size, limit int
	// credit is the bytes searched since the cache was reset, less the cost of filling it.
	credit int
	// penalty is the bytes to leave to the fallback, after a cache that did not pay.
	penalty int

	// visited holds the value of visit for the instructions that this transition has passed.
	visited     []int
	visit       int
	next, stack []thread
}

func newDFA(re *Regexp, tracksGroups bool) *dfa {
	if re.alphabet == nil || tracksGroups && 2*(1+re.NumSubexp()) > maxSlots {
		return nil
	}
	return &dfa{
		alphabet: re.alphabet, prog: re.prog, tracksGroups: tracksGroups, anchored: re.prog.StartCond()&syntax.EmptyBeginText != 0,
		table: make([]state, 1), states: map[string]state{}, limit: cacheBytes, visited: make([]int, len(re.prog.Inst)),
	}
}

// accepts reports whether the DFA, and not the fallback, should search so many bytes.
func (d *dfa) accepts(bytes int) bool {
	if d == nil {
		return false
	}
	if d.penalty > 0 {
		d.penalty -= bytes + 1
		return false
	}
	d.credit += bytes
	return true
}

// start returns the state in which to search text from position at.
func (d *dfa) start(text []byte, at int) state {
	context := int32(0)
	if at > 0 {
		context = d.contextAfter(rune(text[at-1]))
	}
	if d.starts[context] == unknown {
		d.next = append(d.next[:0], thread{pc: seekingPC})
		d.starts[context] = d.intern(context)
	}
	return d.starts[context]
}

// step is the slow path past the first rune of text, or past its end. If it returns
// unknown, the cache was full and all earlier states are invalid.
func (d *dfa) step(from state, text []byte) (to state, width int) {
	column, width := d.decode(text)
	to = d.table[from+column]
	if to == unknown {
		to = d.transition(from, d.representatives[column])
		if to == unknown {
			return unknown, 0
		}
		d.table[from+column] = to
	}
	if to == from && d.oneHighClass && d.byteColumns[text[0]] == highColumn {
		d.table[from+highColumn] = from
	}
	return to, width
}

// transition moves the threads of a state over r, the preferred ones first.
func (d *dfa) transition(from state, r rune) state {
	d.credit -= transitionCost
	d.visit++
	d.next = d.next[:0]
	holds := syntax.EmptyOpContext(contexts[d.table[from+contextColumn]], r)
	for i, t := range d.threads[d.table[from+firstThreadColumn]:][:d.table[from+threadCountColumn]] {
		parent, matched := int32(i), false
		switch t.pc {
		case matchedPC:
			d.next = append(d.next, thread{pc: matchedPC, parent: parent})
		case seekingPC:
			matched = d.follow(thread{pc: int32(d.prog.Start), parent: parent, slots: 1}, r, holds)
			if !matched && !d.anchored && r != noRune {
				d.next = append(d.next, thread{pc: seekingPC, parent: parent})
			}
		default:
			matched = d.follow(thread{pc: t.pc, parent: parent}, r, holds)
		}
		if matched && !d.tracksGroups {
			d.next = append(d.next[:0], thread{pc: matchedPC})
		}
		if matched {
			break
		}
	}
	if !d.tracksGroups {
		// Without order and history, more states are the same.
		for i, t := range d.next {
			d.next[i] = thread{pc: t.pc}
		}
		slices.SortFunc(d.next, func(a, b thread) int { return cmp.Compare(b.pc, a.pc) })
		d.next = slices.Compact(d.next)
	}
	return d.intern(d.contextAfter(r))
}

// follow adds to d.next the threads that t becomes by consuming r. It stops at a
// match, which is preferred to all that would come after.
func (d *dfa) follow(t thread, r rune, holds syntax.EmptyOp) (matched bool) {
	d.stack = append(d.stack[:0], t)
	for len(d.stack) > 0 {
		t, d.stack = d.stack[len(d.stack)-1], d.stack[:len(d.stack)-1]
		if d.visited[t.pc] == d.visit {
			continue
		}
		d.visited[t.pc] = d.visit
		inst := &d.prog.Inst[t.pc]
		t.pc = int32(inst.Out)
		switch inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			d.next = append(d.next, thread{matchedPC, t.parent, t.slots | 1<<1})
			return true
		case syntax.InstAlt:
			d.stack = append(d.stack, thread{int32(inst.Arg), t.parent, t.slots}, t)
		case syntax.InstCapture:
			t.slots |= 1 << inst.Arg
			d.stack = append(d.stack, t)
		case syntax.InstNop, syntax.InstEmptyWidth:
			if inst.Op == syntax.InstNop || syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, t)
			}
		default:
			if inst.MatchRune(r) {
				d.next = append(d.next, t)
			}
		}
	}
	return false
}

// intern returns the state that has the threads of d.next, or unknown if the cache is full.
func (d *dfa) intern(context int32) state {
	const mapEntryBytes = 48
	threads := d.next
	d.next = append(d.next, thread{pc: context})
	key := mem.Cast[byte](d.next)
	if s, ok := d.states[string(key)]; ok {
		return s
	}
	d.size += 4*len(d.representatives) + 2*len(key) + mapEntryBytes
	if d.size > d.limit {
		d.reset()
		return unknown
	}
	s := state(len(d.table))
	d.table = slices.Grow(append(d.table, make([]state, len(d.representatives))...), byteRow)
	d.table[s+firstThreadColumn], d.table[s+threadCountColumn], d.table[s+contextColumn] = int32(len(d.threads)), int32(len(threads)), context
	d.threads = append(d.threads, threads...)
	if len(threads) == 0 || threads[0].pc == matchedPC {
		s = -s
	}
	d.states[string(key)] = s
	return s
}

// reset forgets every state. If they cost more than they saved, the fallback gets
// enough text to make that loss a small part of the whole.
func (d *dfa) reset() {
	d.penalty = 16 * max(-d.credit, 0)
	d.table, d.threads, d.starts, d.size, d.credit = d.table[:1], d.threads[:0], [len(contexts)]state{}, 0, 0
	clear(d.states)
}
