package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func patternOperators() []Function {
	three := []Param{Text, Text, Text}
	return []Function{
		{
			Name: "like", Aliases: []string{"ilike"}, Usage: "text [not] like pattern [escape character], text [not] ilike pattern", Takes: three, Returns: boolType, Bind: bindLike,
			Doc: "Whether all the text fits: `%` is any text and `_` one character. `ilike` ignores case.", Example: "'Swivel' ilike 's%l'",
		},
		{
			Name: "~", Usage: "text ~ regexp, text !~ regexp", Takes: three[:2], Returns: boolType, Bind: bindMatches,
			Doc: "Whether there is a match anywhere in the text, or none.", Example: "'swivel' ~ 'i.e'",
		},
	}
}

func patternFunctions() []Function {
	return []Function{
		{
			Name: "regexp_matches", Usage: "regexp_matches(text, regexp, [options])", Takes: []Param{Text, Text, Text}, Returns: boolType, Bind: bindMatches,
			Doc: "Whether there is a match anywhere. The option `i` ignores case, and `s` lets `.` match a line end.", Example: "regexp_matches('Swivel', '^s', 'i')",
		},
		{
			Name: "regexp_extract", Usage: "regexp_extract(text, regexp, [group], [options])", Takes: []Param{Text, Text, Integer, Text}, Returns: textType, Bind: bindExtract,
			Doc: "The first match, or a group of it; empty if there is none.", Example: `regexp_extract('wk12', '(\d+)', 1)`,
		},
		{
			Name: "regexp_replace", Usage: "regexp_replace(text, regexp, new, [options])", Takes: []Param{Text, Text, Text, Text}, Returns: textType, Bind: bindRegexpReplace,
			Doc: "The text with new for the first match, or for all with the option `g`. In new, `\\1` is a group.", Example: `regexp_replace('Lee, Ann', '(.*), (.*)', '\2 \1')`,
		},
	}
}

func bindLike(c *Call) error {
	escape := c.constantText(2, "the escape character")
	if utf8.RuneCountInString(escape) > 1 {
		return c.Args[2].node.Errorf("escape takes one character")
	}
	folds := c.node.IsCall("ilike")
	return c.compiled(1, func(pattern string) (Loop, error) {
		test, err := compileLike(pattern, escape, folds)
		return func(in *Input) (*vec.Vector, error) {
			text := in.Args[0]
			if folds {
				text = lower.of(in.Arena, text)
			}
			return bools(test(in.Arena, text)), nil
		}, err
	})
}

// compileLike makes a regular expression only of a pattern with _ in it.
func compileLike(pattern, escape string, folds bool) (func(*mem.Arena, *vec.Vector) []bool, error) {
	parts, asRegexp, escaped, hasAnyOne := [][]rune{nil}, []string{`(?s)^`}, false, false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			parts, asRegexp = append(parts, nil), append(asRegexp, ".*")
		case !escaped && r == '_':
			hasAnyOne, asRegexp = true, append(asRegexp, ".")
		default:
			if folds {
				r = lower.other(r)
			}
			parts[len(parts)-1], asRegexp, escaped = append(parts[len(parts)-1], r), append(asRegexp, regexp.QuoteMeta(string(r))), false
		}
	}
	if escaped {
		return nil, fault.Usagef("the pattern ends with its escape character")
	}
	if hasAnyOne {
		re, err := compileRegexp(strings.Join(asRegexp, "") + "$")
		return re.Matches, err
	}
	literals := make([]*vec.Vector, len(parts))
	for i, part := range parts {
		literals[i] = vec.Strings(string(part))
	}
	return func(a *mem.Arena, text *vec.Vector) []bool { return likeLiterals(a, text, literals) }, nil
}

// likeLiterals matches text against literals that have % between them.
func likeLiterals(a *mem.Arena, text *vec.Vector, literals []*vec.Vector) []bool {
	first, last := literals[0], literals[len(literals)-1]
	out := mem.Filled(a, text.Size, true)
	if len(literals) == 1 {
		equalText(out, text, repeated(a, first, text.Size))
		return out
	}
	prefix, suffix := len(first.Text(0)), len(last.Text(0))
	if prefix > 0 {
		out = affixes(a, text, repeated(a, first, text.Size), false)
	}
	if suffix > 0 {
		out = arith.And(a, out, affixes(a, text, repeated(a, last, text.Size), true))
	}
	var middle [][]byte
	for _, literal := range literals[1 : len(literals)-1] {
		middle = append(middle, literal.Text(0))
	}
	if middle == nil && (prefix == 0 || suffix == 0) {
		return out
	}
	if middle != nil && prefix+suffix == 0 {
		out = containing(a, text, middle[0])
		if len(middle) == 1 {
			return out
		}
	}
	for _, row := range vec.Where(a, out, true) {
		rest := text.Text(int(row))
		if len(rest) < prefix+suffix {
			out[row] = false
			continue
		}
		rest = rest[prefix : len(rest)-suffix]
		out[row] = !slices.ContainsFunc(middle, func(part []byte) (missing bool) {
			at := index(rest, part)
			if at >= 0 {
				rest = rest[at+len(part):]
			}
			return at < 0
		})
	}
	return out
}
