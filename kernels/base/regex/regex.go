// Package regex matches regular expressions against vectors of text. Its syntax and
// its answers are those of package regexp, which is also its fallback.
//
// A prefilter first rules out the values that lack four bytes that every match has,
// and tells where in the others to start. A DFA, built as the text needs it, reads on
// from there. Its states are lists of the NFA's threads, in order of preference.
//
// To find groups, each thread also names the thread that it came from and the bounds
// that it passed. The search logs its changes of state, and the match is traced back
// through that log. So one automaton serves every pattern, ambiguous or not, in time
// linear in the text.
package regex

import (
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Regexp is a compiled pattern. Any number of goroutines may use it at once.
type Regexp struct {
	fallback *regexp.Regexp
	prog     *syntax.Prog
	// alphabet is nil for a pattern too large for a DFA.
	alphabet   *alphabet
	prefilters func() []prefilter
	// tail, unless negative, says that every match lies in the last tail bytes.
	tail     int
	matchers sync.Pool
}

// Compile parses a pattern in RE2's syntax. Its errors are those of regexp.Compile.
func Compile(pattern string) (*Regexp, error) {
	fallback, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	// These cannot fail, as regexp.Compile has taken the same steps.
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	tree = tree.Simplify()
	prog, _ := syntax.Compile(tree)
	return &Regexp{
		fallback: fallback, prog: prog, alphabet: newAlphabet(prog), tail: tailOf(tree),
		prefilters: sync.OnceValue(func() []prefilter { return prefiltersOf(prog) }),
	}, nil
}

// MustCompile is Compile for a pattern that is known to be valid.
func MustCompile(pattern string) *Regexp {
	re, err := Compile(pattern)
	if err != nil {
		panic(err)
	}
	return re
}

// String returns the pattern.
func (re *Regexp) String() string { return re.fallback.String() }

// NumSubexp is the number of groups in brackets.
func (re *Regexp) NumSubexp() int { return re.fallback.NumSubexp() }

// SubexpNames returns the name of each group, or "". The first is the whole match.
func (re *Regexp) SubexpNames() []string { return re.fallback.SubexpNames() }

// Matches marks the values of text, which has no Index, that have a match anywhere.
// A null counts as empty text.
func (re *Regexp) Matches(a *mem.Arena, text *vec.Vector) []bool {
	m := re.Matcher()
	defer m.Release()
	found := mem.Zeroed[bool](a, text.Size)
	rows, from := m.Candidates(a, text)
	for i, row := range rows {
		found[row] = m.Match(text.Text(int(row)), int(from[i]))
	}
	return found
}

// Submatches finds the first match in each value of text, which has no Index. It
// returns a vector for each group, the whole match first, whose values are spans of
// text. They are null where the group took no part. A null has no match.
//
//	(\d+)(x)? in "a12", "7x", "b"  gives  "12", "7x", null;  "12", "7", null;  null, "x", null
func (re *Regexp) Submatches(a *mem.Arena, text *vec.Vector) (groups []*vec.Vector, matched []bool) {
	m := re.Matcher()
	defer m.Release()
	groups = make([]*vec.Vector, 1+re.NumSubexp())
	for i := range groups {
		groups[i] = &vec.Vector{
			Type: vec.StorageType(text.Type), Size: text.Size, Data: text.Data, Null: mem.Filled(a, text.Size, true),
			Starts: mem.Clone(a, text.Starts[:text.Size]), Ends: mem.Clone(a, text.Starts[:text.Size]),
		}
	}
	matched = mem.Zeroed[bool](a, text.Size)
	rows, from := m.Candidates(a, text)
	for i, row := range rows {
		match, start := m.Find(text.Text(int(row)), int(from[i])), text.Starts[row]
		if match == nil || text.Null != nil && text.Null[row] {
			continue
		}
		matched[row] = true
		for g, group := range groups {
			if match[2*g] >= 0 {
				group.Starts[row], group.Ends[row], group.Null[row] = start+int32(match[2*g]), start+int32(match[2*g+1]), false
			}
		}
	}
	for _, group := range groups {
		if !vec.Any(group.Null) {
			group.Null = nil
		}
	}
	return groups, matched
}

// tailOf returns the most bytes in a match of a pattern that ends with $, or -1.
func tailOf(tree *syntax.Regexp) int {
	last := tree
	for last.Op == syntax.OpConcat || last.Op == syntax.OpCapture {
		last = last.Sub[len(last.Sub)-1]
	}
	if last.Op != syntax.OpEndText {
		return -1
	}
	return longestMatch(tree)
}

// longestMatch bounds the bytes in a match of a simplified tree. It is -1 if nothing does.
func longestMatch(tree *syntax.Regexp) (bytes int) {
	const runeBytes = 4
	switch tree.Op {
	case syntax.OpStar, syntax.OpPlus:
		return -1
	case syntax.OpLiteral:
		return runeBytes * len(tree.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return runeBytes
	}
	for _, sub := range tree.Sub {
		switch n := longestMatch(sub); {
		case n < 0:
			return -1
		case tree.Op == syntax.OpAlternate:
			bytes = max(bytes, n)
		default:
			bytes += n
		}
	}
	return bytes
}
