package expr

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func compileRegexp(pattern string) (*regex.Regexp, error) {
	re, err := regex.Compile(pattern)
	if err != nil {
		return nil, fault.Usagef("a regular expression is needed: %v", err)
	}
	return re, nil
}

// withRegexp sets the loop of a call whose second argument is a regular
// expression. Its options, at a position, may hold the letters in allowed.
func (c *Call) withRegexp(position int, allowed string, loop func(re *regex.Regexp, options string) (Loop, error)) error {
	options := c.constantText(position, "the options")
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
		re, err := compileRegexp(flags + pattern)
		if err != nil {
			return nil, err
		}
		return loop(re, options)
	})
}

func bindMatches(c *Call) error {
	return c.withRegexp(2, "cils", func(re *regex.Regexp, _ string) (Loop, error) {
		return func(in *Input) (*vec.Vector, error) { return bools(re.Matches(in.Arena, in.Args[0])), nil }, nil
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
	return c.withRegexp(3, "cils", func(re *regex.Regexp, _ string) (Loop, error) {
		if group < 0 || group > int64(re.NumSubexp()) {
			return nil, noSuchGroup(int(group))
		}
		return func(in *Input) (*vec.Vector, error) { return extract(in.Arena, re, in.Args[0], int(group)), nil }, nil
	})
}

func extract(a *mem.Arena, re *regex.Regexp, text *vec.Vector, group int) *vec.Vector {
	m := re.Matcher()
	defer m.Release()
	starts, ends := mem.Clone(a, text.Starts), mem.Clone(a, text.Starts)
	rows, from := m.Candidates(a, text)
	for i, row := range rows {
		if match := m.Find(text.Text(int(row)), int(from[i])); match != nil && match[2*group] >= 0 {
			starts[row] += int32(match[2*group])
			ends[row] += int32(match[2*group+1])
		}
	}
	return between(text, starts, ends)
}

func noSuchGroup(group int) error {
	return fault.Usagef("the regular expression has no group %d; a group is a part in round brackets", group)
}

func bindRegexpReplace(c *Call) error {
	return c.withRegexp(3, "cgils", func(re *regex.Regexp, options string) (Loop, error) {
		if v := c.Args[2].constant; v != nil {
			if _, err := expand(nil, v.Text(0), nil, make([]int, 2+2*re.NumSubexp())); err != nil {
				return nil, err
			}
		}
		all := strings.Contains(options, "g")
		return func(in *Input) (*vec.Vector, error) { return replaceMatches(in, re, all) }, nil
	})
}

func replaceMatches(in *Input, re *regex.Regexp, all bool) (*vec.Vector, error) {
	m := re.Matcher()
	defer m.Release()
	out := vec.NewBuilder(in.Arena, in.Rows, in.Args[0].TextSize())
	candidates, from := m.Candidates(in.Arena, in.Args[0])
	var changed []byte
	for row := range in.Rows {
		text, done := in.Args[0].Text(row), 0
		if len(candidates) == 0 || int(candidates[0]) > row {
			out.Append(text)
			continue
		}
		changed = changed[:0]
		for match := range m.All(text, int(from[0])) {
			if in.IsNull(row) {
				break
			}
			var err error
			changed, err = expand(append(changed, text[done:match[0]]...), in.Args[2].Text(row), text, match)
			if err != nil {
				return nil, fault.InRow(row, "%v", err)
			}
			done = match[1]
			if !all {
				break
			}
		}
		out.End(append(append(out.Room(len(changed)+len(text)), changed...), text[done:]...))
		candidates, from = candidates[1:], from[1:]
	}
	return out.Vector(textType), nil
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
