// Package columns resolves the ways in which users choose columns.
package columns

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// Split cuts a comma-separated list, quoted as in CSV, into its items. A
// /regexp/ may hold commas without quotes.
func Split(list string) ([]string, error) { return split(list, false) }

// SplitPairs is Split for items such as VALUE=NAME, where the name may have quotes of its own.
func SplitPairs(list string) ([]string, error) { return split(list, true) }

func split(list string, pairs bool) ([]string, error) {
	var items []string
	for rest, more := list, true; more; {
		var item string
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			item, rest, ok = unquote(quoted)
			if !ok {
				return nil, fault.Usagef("a quote in the list %s is not closed; write a quote inside quotes twice", fault.Quote(list))
			}
		} else if end := strings.Index(rest[min(1, len(rest)):]+",", "/,"); strings.HasPrefix(rest, "/") && end >= 0 {
			item, rest = rest[:end+2], rest[end+2:]
		}
		if value, quoted, ok := strings.Cut(rest, `="`); ok && pairs && !strings.Contains(value, ",") {
			name, after, closed := unquote(quoted)
			if !closed || strings.Contains(name, "=") {
				return nil, fault.Usagef("a name in the list %s needs a closing quote, and cannot hold =", fault.Quote(list))
			}
			item, rest = item+value+"="+name, after
		}
		var tail string
		tail, rest, more = strings.Cut(rest, ",")
		items = append(items, item+tail)
	}
	return items, nil
}

// Unquote removes the double quotes around a whole name, in which a quote is written twice.
func Unquote(text string) string {
	if quoted, ok := strings.CutPrefix(strings.TrimSpace(text), `"`); ok {
		if name, rest, closed := unquote(quoted); closed && rest == "" {
			return name
		}
	}
	return text
}

func unquote(quoted string) (item, rest string, ok bool) {
	for {
		part, after, closed := strings.Cut(quoted, `"`)
		item += part
		quoted, ok = strings.CutPrefix(after, `"`)
		if !ok {
			return item, after, closed
		}
		item += `"`
	}
}

// Resolve returns the positions of the columns that specs choose, in the order
// written and each once. A spec is a name, a position from 1, a range a:b of
// either, whose ends may be left out, or a /regexp/.
func Resolve(names, specs []string) ([]int, error) {
	finder := NewFinder(names)
	var positions []int
	chosen := make([]bool, len(names))
	for _, spec := range specs {
		found, err := finder.all(spec)
		if err != nil {
			return nil, err
		}
		for _, i := range found {
			if !chosen[i] {
				chosen[i], positions = true, append(positions, i)
			}
		}
	}
	return positions, nil
}

// Others returns the positions below count that are in none of the lists.
func Others(count int, lists ...[]int) []int {
	taken := make([]bool, count)
	for _, list := range lists {
		for _, i := range list {
			taken[i] = true
		}
	}
	var others []int
	for i := range count {
		if !taken[i] {
			others = append(others, i)
		}
	}
	return others
}

// Pick returns the elements of all at positions.
func Pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = all[position]
	}
	return picked
}

// A Finder looks columns up by name or position.
type Finder struct {
	names         []string
	exact, folded map[string][]int
}

// NewFinder returns a finder among names.
func NewFinder(names []string) *Finder {
	f := &Finder{names, map[string][]int{}, map[string][]int{}}
	for i, name := range names {
		f.exact[name] = append(f.exact[name], i)
		f.folded[fold(name)] = append(f.folded[fold(name)], i)
	}
	return f
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (f *Finder) named(name string) []int {
	if found := f.exact[name]; found != nil {
		return found
	}
	return f.folded[fold(name)]
}

// One returns the column with a name or position. An exact name wins; then the
// one name that matches ignoring letter case and outer spaces.
func (f *Finder) One(spec string) (int, error) {
	found := f.named(spec)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return 0, fault.Usagef("%s could be column %d (%s) or column %d (%s); give its exact name or its position",
			fault.Quote(spec), found[0]+1, fault.Quote(f.names[found[0]]), found[1]+1, fault.Quote(f.names[found[1]]))
	}
	position, err := strconv.Atoi(strings.TrimSpace(spec))
	switch {
	case err == nil && position >= 1 && position <= len(f.names):
		return position - 1, nil
	case len(f.names) == 0:
		return 0, fault.At(fault.Place{}, "", "there is no column %s, as the input is empty", fault.Quote(spec))
	case err == nil:
		return 0, fault.Usagef("there is no column %s: positions run from 1 to %d", fault.Quote(spec), len(f.names))
	}
	if nearest, distance := f.nearest(spec); distance < max(len(nearest), len(spec))*3/4 {
		return 0, &Unknown{spec, fault.Usagef("there is no column %s; did you mean %s? %s", fault.Quote(spec), fault.Quote(nearest), f.list())}
	}
	return 0, &Unknown{spec, fault.Usagef("there is no column %s. %s", fault.Quote(spec), f.list())}
}

// Unknown is the usage error for a name that no column has.
type Unknown struct {
	Spec string
	error
}

func (u *Unknown) Unwrap() error { return u.error }

func (f *Finder) all(spec string) ([]int, error) {
	one, err := f.One(spec)
	if err == nil || f.named(spec) != nil {
		return []int{one}, err
	}
	if len(spec) > 2 && spec[0] == '/' && spec[len(spec)-1] == '/' {
		return f.matching(spec)
	}
	// Names may hold colons, so every one is tried as the middle of a range.
	for at := range len(spec) {
		if spec[at] == ':' {
			var found []int
			if found, err = f.between(spec[:at], spec[at+1:]); err == nil {
				return found, nil
			}
		}
	}
	return nil, err
}

func (f *Finder) matching(spec string) ([]int, error) {
	pattern, err := regexp.Compile(spec[1 : len(spec)-1])
	if err != nil {
		return nil, fault.Usagef("%s is not a regular expression: %v", fault.Quote(spec), err)
	}
	var found []int
	for i, name := range f.names {
		if pattern.MatchString(name) {
			found = append(found, i)
		}
	}
	if found == nil {
		return nil, fault.Usagef("no column matches %s. %s", fault.Quote(spec), f.list())
	}
	return found, nil
}

func (f *Finder) between(first, last string) (found []int, err error) {
	if first == "" {
		first = "1"
	}
	from, err := f.One(first)
	to := len(f.names) - 1
	if err == nil && last != "" {
		to, err = f.One(last)
	}
	if err != nil {
		return nil, err
	}
	step := 1
	if to < from {
		step = -1
	}
	for i := from; i != to+step; i += step {
		found = append(found, i)
	}
	return found, nil
}

func (f *Finder) nearest(name string) (best string, least int) {
	const longest = 100 // Distance takes time by the product of the lengths.
	short := func(s string) string { return fold(s[:min(len(s), longest)]) }
	least = longest + 1
	for _, candidate := range f.names {
		if distance := levenshtein.ComputeDistance(short(name), short(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best, least
}

func (f *Finder) list() string { return "The columns are " + List(f.names) }

// List quotes the first few of names, for a message.
func List(names []string) string {
	const shown = 10
	quoted := make([]string, 0, shown+1)
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, fault.Quote(name))
	}
	if len(names) > shown {
		quoted = append(quoted, "and "+strconv.Itoa(len(names)-shown)+" more")
	}
	return strings.Join(quoted, ", ")
}
