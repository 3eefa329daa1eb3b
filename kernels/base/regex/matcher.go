package regex

import (
	"iter"
	"math/bits"
	"unicode/utf8"
)

// A Matcher searches one text at a time, for one goroutine. It allocates only
// while its caches fill, and when it has to use the fallback.
type Matcher struct {
	re *Regexp
	// matchDFA and groupDFA are nil if the pattern is too large for them.
	matchDFA, groupDFA *dfa
	log                []logEntry
	match              []int

	// prefilter is the one that did best on a sample, or nil if none did well.
	prefilter *prefilter
	// untilSample is the number of values after which to choose again.
	untilSample int
}

// A logEntry says that the rune at a position led to a new state. The runes up to
// the next entry led to that state again.
type logEntry struct {
	at    int32
	state state
}

// maxLog bounds the memory of one search. A longer one is left to the fallback.
const maxLog = 1 << 18

// Matcher returns a matcher, which should be released so that its caches are used again.
func (re *Regexp) Matcher() *Matcher {
	if m, ok := re.matchers.Get().(*Matcher); ok {
		return m
	}
	return &Matcher{re: re, matchDFA: newDFA(re, false), groupDFA: newDFA(re, true), match: make([]int, 2*(1+re.NumSubexp()))}
}

// Release ends the use of m and of the matches that it returned.
func (m *Matcher) Release() { m.re.matchers.Put(m) }

// Match reports whether text has a match. Here and below, at is 0 or a position
// from Candidates: no match starts before it.
func (m *Matcher) Match(text []byte, at int) bool {
	if d := m.matchDFA; d.accepts(len(text)) {
		s := d.start(text, at)
		for s > 0 {
			s, at = d.run(s, text, at)
			if s > 0 {
				var width int
				s, width = d.step(s, text[at:])
				at += width
			}
		}
		if s != unknown {
			return d.table[-s+threadCountColumn] > 0
		}
	}
	return m.re.fallback.Match(text)
}

// run follows known transitions, up to a final state or something that needs step.
func (d *dfa) run(s state, text []byte, at int) (state, int) {
	table, columns := d.table, &d.byteColumns
	for ; uint(at) < uint(len(text)); at++ {
		next := table[uint(s)+uint(columns[text[at]])]
		if next == s {
			next, at = skipSelfLoop(table, columns, s, text, at)
			if next == s {
				break
			}
		}
		if next == unknown {
			return s, at
		}
		if next < 0 {
			return next, at
		}
		s = next
	}
	if next := table[s+endOfTextColumn]; next != unknown {
		return next, at
	}
	return s, at
}

// skipSelfLoop passes the bytes that lead from s to s, and returns where the next leads, or s
// at the end. While the processor predicts that they do, no load waits for the last.
func skipSelfLoop(table []state, columns *[256]uint8, s state, text []byte, at int) (state, int) {
	row := (*[byteRow]state)(table[s : s+byteRow])
	for at++; uint(at) < uint(len(text)); at++ {
		if next := row[columns[text[at]]]; next != s {
			return next, at
		}
	}
	return s, at
}

// Find returns the start and the end of the first match and then of each group, as
// regexp's FindSubmatchIndex does, or nil. They are valid until the next search.
func (m *Matcher) Find(text []byte, at int) []int {
	if m.groupDFA.accepts(len(text)) {
		if match, ok := m.search(text, at); ok {
			return match
		}
	}
	return m.re.fallback.FindSubmatchIndex(text)
}

// All yields the matches that regexp's FindAllSubmatchIndex lists. Each is valid until
// the next. As there, text that one search read past its match is read again by the next.
func (m *Matcher) All(text []byte, at int) iter.Seq[[]int] {
	return func(yield func([]int) bool) { m.all(text, at, yield) }
}

func (m *Matcher) all(text []byte, at int, yield func([]int) bool) {
	yielded, lastEnd := 0, -1
	for ok := m.groupDFA.accepts(len(text)); ok; {
		var match []int
		match, ok = m.search(text, at)
		if !ok {
			break
		}
		if match == nil {
			return
		}
		// An empty match does not count where the one before has ended.
		if match[1] != lastEnd {
			yielded++
			if !yield(match) {
				return
			}
		}
		lastEnd = match[1]
		switch {
		case lastEnd > at:
			at = lastEnd
		case at == len(text):
			return
		default:
			_, width := utf8.DecodeRune(text[at:])
			at += width
		}
	}
	for _, match := range m.re.fallback.FindAllSubmatchIndex(text, -1)[yielded:] {
		if !yield(match) {
			return
		}
	}
}

// search finds the first match from position at. It is not ok if it had to give up.
func (m *Matcher) search(text []byte, at int) (match []int, ok bool) {
	d, log := m.groupDFA, m.log[:0]
	s := d.start(text, at)
	for s > 0 {
		s, at, log = d.runLogging(s, text, at, log)
		if s < 0 {
			break
		}
		if len(log) >= maxLog {
			return nil, false
		}
		next, width := d.step(s, text[at:])
		if next != s {
			log = append(log, logEntry{int32(at), next})
		}
		s, at = next, at+width
	}
	m.log = log
	if s == unknown || d.table[-s+threadCountColumn] == 0 {
		return nil, s != unknown
	}
	d.trace(m.match, text, log)
	return m.match, true
}

// runLogging is run with a log. It also stops when that is full.
func (d *dfa) runLogging(s state, text []byte, at int, log []logEntry) (state, int, []logEntry) {
	table, columns := d.table, &d.byteColumns
	for ; uint(at) < uint(len(text)); at++ {
		next := table[uint(s)+uint(columns[text[at]])]
		if next == s {
			next, at = skipSelfLoop(table, columns, s, text, at)
		}
		if next == s || next == unknown || len(log) == cap(log) {
			break
		}
		log = log[:len(log)+1]
		log[len(log)-1], s = logEntry{int32(at), next}, next
		if s < 0 {
			break
		}
	}
	return s, at, log
}

// trace walks back from the one thread of the final state to the start of its match.
// The first bound that it meets for a slot is the last that was passed, and so stands.
func (d *dfa) trace(match []int, text []byte, log []logEntry) {
	unset := ^uint64(0) >> (maxSlots - len(match))
	position, end := int32(0), int(log[len(log)-1].at)+1
	for i := len(log) - 1; unset&1 != 0; i-- {
		from, s := int(log[i].at), log[i].state
		first := d.table[max(s, -s)+firstThreadColumn]
		for at := end; at > from; {
			at--
			if at > from && text[at] >= utf8.RuneSelf {
				_, width := utf8.DecodeLastRune(text[from : at+1])
				at -= width - 1
			}
			t := &d.threads[first+position]
			for slots := t.slots & unset; slots != 0; slots &= slots - 1 {
				match[bits.TrailingZeros64(slots)] = at
			}
			unset &^= t.slots
			if t.parent == position {
				break // The earlier runes of this entry would tell the same.
			}
			position = t.parent
		}
		end = from
	}
	for ; unset != 0; unset &= unset - 1 {
		match[bits.TrailingZeros64(unset)] = -1
	}
}
