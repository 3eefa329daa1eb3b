package expr

import (
	"regexp"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A matcher is a regular expression in RE2's syntax. It is all that expressions
// know of the engine, and workers share it.
type matcher struct{ re *regexp.Regexp }

func compileMatcher(pattern string) (matcher, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return matcher{}, fault.Usagef("a regular expression is needed: %v", err)
	}
	return matcher{re}, nil
}

// groups is the number of groups in brackets.
func (m matcher) groups() int { return m.re.NumSubexp() }

// matches marks the values of text, which has no Index, that have a match anywhere.
func (m matcher) matches(a *mem.Arena, text *vec.Vector) []bool {
	out := mem.Make[bool](a, text.Size)
	for row := range out {
		out[row] = m.re.Match(text.Text(row))
	}
	return out
}

// find returns the start and the end of the first match and then of each group, or nil.
func (m matcher) find(text []byte) []int { return m.re.FindSubmatchIndex(text) }

// findAll is find for every match.
func (m matcher) findAll(text []byte) [][]int { return m.re.FindAllSubmatchIndex(text, -1) }
