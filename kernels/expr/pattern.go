package expr

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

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

// withMatcher sets the loop of a call whose second argument is a regular
// expression. Its options, at a position, may hold the letters in allowed.
func (c *Call) withMatcher(position int, allowed string, loop func(m matcher, options string) (Loop, error)) error {
	options, err := c.constantText(position, "the options")
	if err != nil {
		return err
	}
	if strings.Trim(options, allowed) != "" {
		return c.Args[position].node.Errorf("the options here are the letters %s", allowed)
	}
	flags := ""
	if strings.LastIndexByte(options, 'i') > strings.LastIndexByte(options, 'c') {
		flags += "(?i)"
	}
	if strings.Contains(options, "s") {
		flags += "(?s)"
	}
	return c.compiled(1, func(pattern string) (Loop, error) {
		if strings.Contains(options, "l") {
			pattern = regexp.QuoteMeta(pattern)
		}
		m, err := compileMatcher(flags + pattern)
		if err != nil {
			return nil, err
		}
		return loop(m, options)
	})
}

func bindMatches(c *Call) error {
	return c.withMatcher(2, "cils", func(m matcher, _ string) (Loop, error) {
		return func(in *Input) (*vec.Vector, error) { return bools(m.matches(in.Arena, in.Args[0])), nil }, nil
	})
}

func bindExtract(c *Call) error {
	group := int64(0)
	if len(c.Args) > 2 {
		v := c.Constant(2)
		if v == nil {
			return c.Args[2].node.Errorf("the group must be one number for every row")
		}
		group = vec.Values[int64](v)[0]
	}
	return c.withMatcher(3, "cils", func(m matcher, _ string) (Loop, error) {
		if group < 0 || group > int64(m.groups()) {
			return nil, noSuchGroup(int(group))
		}
		return func(in *Input) (*vec.Vector, error) {
			return cut(in, func(_ int, text []byte) (from, to int) {
				if match := m.find(text); match != nil && match[2*group] >= 0 {
					return match[2*group], match[2*group+1]
				}
				return 0, 0
			})
		}, nil
	})
}

func noSuchGroup(group int) error {
	return fault.Usagef("the regular expression has no group %d; a group is a part in round brackets", group)
}

func bindRegexpReplace(c *Call) error {
	return c.withMatcher(3, "cgils", func(m matcher, options string) (Loop, error) {
		if v := c.Args[2].constant; v != nil {
			if _, err := expand(nil, v.Text(0), nil, make([]int, 2+2*m.groups())); err != nil {
				return nil, err
			}
		}
		all := strings.Contains(options, "g")
		return func(in *Input) (*vec.Vector, error) {
			out := vec.NewBuilder(in.Arena, in.Rows, in.Args[0].TextSize())
			var changed []byte
			for row := range in.Rows {
				text, done := in.Args[0].Text(row), 0
				var matches [][]int
				switch {
				case in.IsNull(row):
				case all:
					matches = m.findAll(text)
				default:
					if match := m.find(text); match != nil {
						matches = [][]int{match}
					}
				}
				changed = changed[:0]
				for _, match := range matches {
					var err error
					changed, err = expand(append(changed, text[done:match[0]]...), in.Args[2].Text(row), text, match)
					if err != nil {
						return nil, fault.InRow(row, "%v", err)
					}
					done = match[1]
				}
				out.End(append(append(out.Room(len(changed)+len(text)), changed...), text[done:]...))
			}
			return out.Vector(textType), nil
		}, nil
	})
}

// expand appends template, with the groups of a match in text for \0 to \9.
func expand(out, template, text []byte, match []int) ([]byte, error) {
	for {
		before, rest, found := bytes.Cut(template, []byte(`\`))
		out = append(out, before...)
		switch {
		case len(out) > vec.MaxText:
			panic(vec.TooLarge{})
		case !found:
			return out, nil
		case len(rest) > 0 && rest[0] == '\\':
			out = append(out, '\\')
		case len(rest) == 0 || rest[0]-'0' > 9:
			return nil, fault.Usagef(`in the new text, a backslash goes before the number of a group; write \\ for a backslash`)
		case 2*int(rest[0]-'0') >= len(match):
			return nil, noSuchGroup(int(rest[0] - '0'))
		default:
			group := match[2*(rest[0]-'0'):]
			out = append(out, text[max(group[0], 0):max(group[1], 0)]...)
		}
		template = rest[1:]
	}
}

func bindLike(c *Call) error {
	escape, err := c.constantText(2, "the escape character")
	if err != nil {
		return err
	}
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
		m, err := compileMatcher(strings.Join(asRegexp, "") + "$")
		return m.matches, err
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
		out = without(a, out, inverted(a, affixes(a, text, repeated(a, last, text.Size), true)))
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
