package items

import (
	"math"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// splitAtPattern marks the starts and the ends of items, a bit for each byte of
// text, so that their spans can then be allocated once, at their true size.
func (s Splitter) splitAtPattern(a *mem.Arena, v *vec.Vector, offsets []int32) *vec.Vector {
	most := v.Size + v.TextSize()/scan.BlockBytes
	startMasks, endMasks, bases := mem.Zeroed[uint64](a, most), mem.Zeroed[uint64](a, most), mem.Make[int32](a, most)[:0]
	matches, release := matcherOf(s.Pattern)
	defer release()
	items := 0
	var cell []byte
	var origin int // the bit of the cell's first byte
	mark := func(masks []uint64, at int) {
		masks[(origin+at)/scan.BlockBytes] |= 1 << ((origin + at) % scan.BlockBytes)
	}
	cut := func(from, to int) {
		// An empty match at either end separates nothing.
		if to > 0 && from < len(cell) {
			mark(endMasks, from)
			mark(startMasks, to)
			items++
		}
	}
	for row, start := range v.Starts {
		cell, origin, offsets[row] = v.Text(row), len(bases)*scan.BlockBytes, int32(items)
		for window := range int32(windowsOf(start, v.Ends[row])) {
			bases = append(bases, start+window*scan.BlockBytes)
		}
		mark(startMasks, 0)
		mark(endMasks, len(cell))
		items++
		matches(cell, cut)
	}
	s.checkCount(items)
	return &vec.Vector{
		Data:   v.Data,
		Starts: scan.Positions(mem.Make[int32](a, items)[:0], startMasks[:len(bases)], bases),
		Ends:   scan.Positions(mem.Make[int32](a, items)[:0], endMasks[:len(bases)], bases),
	}
}

// A matcher calls found with each match that Regexp.FindAllIndex would list.
type matcher func(text []byte, found func(from, to int))

func matcherOf(pattern *regex.Regexp) (_ matcher, release func()) {
	if simple := simplePatternOf(pattern); simple != nil {
		return simple.matches, func() {}
	}
	m := pattern.Matcher()
	return func(text []byte, found func(from, to int)) {
		for match := range m.All(text, 0) {
			found(match[0], match[1])
		}
	}, m.Release
}

// A simplePattern is ASCII characters of one class, with padding of others that may
// come before and after: [,;] or \s+ or \s*,\s*. Most separators are such, and
// tables find them sooner than an automaton does.
type simplePattern struct{ before, core, after term }

// A term matches up to most characters of a class.
type term struct {
	class [256]bool
	most  int
}

func (p *simplePattern) matches(text []byte, found func(from, to int)) {
	for at, last := 0, 0; at < len(text); {
		if !p.core.class[text[at]] {
			at++
			continue
		}
		from := at
		for from > last && at-from < p.before.most && p.before.class[text[from-1]] {
			from--
		}
		at = p.after.skip(text, p.core.skip(text, at))
		last = at
		found(from, at)
	}
}

func (t *term) skip(text []byte, from int) (to int) {
	to = from
	for to < len(text) && to-from < t.most && t.class[text[to]] {
		to++
	}
	return to
}

// simplePatternOf returns nil for a pattern that is not simple.
func simplePatternOf(pattern *regex.Regexp) *simplePattern {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return nil
	}
	p, rest := new(simplePattern), []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		rest = tree.Sub
	}
	for _, t := range []*term{&p.before, &p.core, &p.after} {
		if len(rest) > 0 && (rest[0].Op == syntax.OpStar || rest[0].Op == syntax.OpQuest) == (t != &p.core) {
			if !t.parse(rest[0]) {
				return nil
			}
			rest = rest[1:]
		}
	}
	for c, inCore := range p.core.class {
		if inCore && p.before.class[c] {
			return nil // The padding might have to give characters back.
		}
	}
	if len(rest) > 0 || p.core.most == 0 {
		return nil
	}
	return p
}

func (t *term) parse(tree *syntax.Regexp) (ok bool) {
	if tree.Flags&syntax.NonGreedy != 0 {
		return false
	}
	t.most = 1
	switch tree.Op {
	case syntax.OpStar, syntax.OpPlus:
		tree, t.most = tree.Sub[0], math.MaxInt
	case syntax.OpQuest:
		tree = tree.Sub[0]
	}
	ranges := tree.Rune
	if tree.Op == syntax.OpLiteral && len(ranges) == 1 && tree.Flags&syntax.FoldCase == 0 {
		ranges = []rune{ranges[0], ranges[0]}
	} else if tree.Op != syntax.OpCharClass {
		return false
	}
	for i := 0; i < len(ranges); i += 2 {
		if ranges[i+1] >= utf8.RuneSelf {
			return false
		}
		for c := ranges[i]; c <= ranges[i+1]; c++ {
			t.class[c] = true
		}
	}
	return true
}
