package kernels

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/dustin/go-humanize/english"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/items"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// SeparateOptions are the options of Separate.
type SeparateOptions struct {
	// Columns chooses the one column of text to cut.
	Columns []string
	// Separator cuts it into the columns Into.
	Separator string
	Into      []string
	// Pattern, instead, is sought in it. Each named group becomes a column or, with Into, each group.
	Pattern string
	// Pad gives nulls where there are too few parts, or no match.
	Pad bool
	// Rest gives the last column all that is left where there are too many parts.
	Rest bool
	// Trim removes the white space around each part.
	Trim bool
}

// Separate cuts text into columns, in its place.
//
//	id  key                id  unit  geo
//	1   EUR,DE   -- , ->   1   EUR   DE
//	2   null               2   null  null
//
// An empty part is null. Parts of text from files get their types as CSV columns do.
func Separate(ctx context.Context, in array.RecordReader, options SeparateOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o SeparateOptions) Step() (plan.Step, error) {
	switch {
	case len(o.Columns) == 0:
		return nil, fault.Usagef("separate needs the column to cut: -c COLUMN")
	case (o.Separator == "") == (o.Pattern == ""):
		return nil, fault.Usagef("separate needs either --sep TEXT with --into NAMES, or --pattern REGEXP")
	case o.Separator != "" && len(o.Into) == 0:
		return nil, fault.Usagef("--sep needs a name for each part, in --into")
	case o.Rest && o.Pattern != "":
		return nil, fault.Usagef("--rest goes with --sep; end the pattern in a group such as (?P<rest>.*)")
	}
	s := separator{SeparateOptions: o, names: o.Into}
	if o.Pattern != "" {
		if err := s.compile(); err != nil {
			return nil, err
		}
	}
	return plan.Cutting(plan.StepFunc(s.plan)), nil
}

type separator struct {
	SeparateOptions
	names []string
	// groups has the group of pattern that gives each of names.
	pattern *regex.Regexp
	groups  []int
}

func (s *separator) compile() (err error) {
	if s.pattern, err = regex.Compile(s.Pattern); err != nil {
		return fault.Usagef("--pattern is not a regular expression: %v", err)
	}
	for group, name := range s.pattern.SubexpNames() {
		if name != "" || group > 0 && s.Into != nil {
			s.groups = append(s.groups, group)
		}
		if name != "" && s.Into == nil {
			s.names = append(s.names, name)
		}
	}
	switch {
	case len(s.groups) == 0:
		return fault.Usagef(`--pattern needs a named group, as in '(?P<year>\d{4})-(?P<month>\d\d)'`)
	case len(s.groups) != len(s.names):
		return fault.Usagef("--into needs one name for each of the %d groups of --pattern, and has %d", len(s.groups), len(s.names))
	}
	return nil
}

func (s separator) plan(in *plan.Node) (*plan.Node, error) {
	chosen, err := resolve(in.Schema, "-c", s.Columns)
	if err != nil {
		return nil, err
	}
	if len(chosen) != 1 {
		return nil, fault.Usagef("separate cuts one column, and -c chooses %d; use a step for each", len(chosen))
	}
	at, from := chosen[0], in.Schema.Columns[chosen[0]]
	if !vec.IsString(from.Type) {
		return nil, fault.Usagef("column %s has the type %s; only text can be cut, so select --cast it to text first", fault.Quote(from.Name), cast.TypeName(from.Type))
	}
	n := in.Then("separate")
	n.Details, n.RowWise, n.SameRows = joined("", s.Columns)+joined("into", s.names), true, true
	// A part that keeps the column's name takes what the user said of that.
	form := plan.AsText
	if slices.Contains(s.names, from.Name) {
		form = plan.AsList
	}
	_, err = n.Need(at, form)
	made, nullWords := make([]plan.Column, len(s.names)), make([][]string, len(s.names))
	for i, name := range s.names {
		made[i], nullWords[i] = n.CutText(name, from, name == from.Name)
	}
	n.Stream(in.Schema.With(slices.Concat(in.Schema.Columns[:at], made, in.Schema.Columns[at+1:])), func(b *flow.Batch, emit flow.Emit) error {
		parts, err := s.cut(b.Arena, b.Cols[at], nullWords)
		if err != nil {
			return b.Explain(from.Name, err)
		}
		return emit(b.With(slices.Concat(b.Cols[:at], parts, b.Cols[at+1:])))
	})
	if err != nil {
		return nil, err
	}
	n.Schema.Headerless = false // The parts have names, even if the lines had none.
	return n, checkNames(n.Schema.Columns, "choose another name with --into or in --pattern")
}

// cut returns the parts of each row of v. A value that repeats is cut once.
func (s separator) cut(a *mem.Arena, v *vec.Vector, nullWords [][]string) ([]*vec.Vector, error) {
	if !v.Repeats() || v.Size == 0 {
		v = v.Flat(a)
	}
	cutAll := s.cutAtSeparator
	if s.pattern != nil {
		cutAll = s.cutByPattern
	}
	parts, fits := cutAll(a, v.Base())
	for row, allFit := 0, vec.Count(fits) == len(fits); !allFit && row < v.Rows(); row++ {
		if at := v.At(row); at >= 0 && !fits[at] {
			return nil, fault.InRow(row, "%s %s", fault.Quote(v.Text(at)), s.misfit(v.Text(at)))
		}
	}
	for i, part := range parts {
		parts[i] = cells.MarkWords(a, s.tidy(a, part.WithType(vec.StorageType(v.Type))), nullWords[i])
		if v.Index != nil {
			parts[i] = parts[i].Take(a, v.Index, v.Gaps)
		}
	}
	return parts, nil
}

func (s separator) misfit(text []byte) string {
	if s.pattern != nil {
		return "does not match --pattern; widen that, or give such rows nulls with --pad"
	}
	parts, hint := bytes.Count(text, []byte(s.Separator))+1, "fill the missing ones with nulls with --pad"
	if parts > len(s.names) {
		hint = "add names, or leave the rest in the last column with --rest"
	}
	return fmt.Sprintf("has %s, and --into names %d; %s", english.Plural(parts, "part", ""), len(s.names), hint)
}

// cutAtSeparator cuts text, which has no Index, and marks the values that have the right number of parts.
func (s separator) cutAtSeparator(a *mem.Arena, text *vec.Vector) (parts []*vec.Vector, fits []bool) {
	lists := items.Splitter{Separator: []byte(s.Separator)}.Of(a, text)
	all, offsets, wanted := lists.Items[0], lists.Offsets, int32(len(s.names))
	for k := range wanted {
		starts, ends := mem.Zeroed[int32](a, text.Size), mem.Zeroed[int32](a, text.Size)
		for row := range starts {
			if item, end := offsets[row]+k, offsets[row+1]; item < end && k == wanted-1 {
				starts[row], ends[row] = all.Starts[item], all.Ends[end-1]
			} else if item < end {
				starts[row], ends[row] = all.Starts[item], all.Ends[item]
			}
		}
		parts = append(parts, &vec.Vector{Type: arrow.BinaryTypes.String, Size: text.Size, Data: all.Data, Starts: starts, Ends: ends})
	}
	fits = mem.Make[bool](a, text.Size)
	for row := range fits {
		n := lists.Len(row)
		fits[row] = (n >= wanted || s.Pad) && (n <= wanted || s.Rest)
	}
	return parts, fits
}

// cutByPattern is cutAtSeparator for a pattern, which a value must match.
func (s separator) cutByPattern(a *mem.Arena, text *vec.Vector) (parts []*vec.Vector, fits []bool) {
	groups, matched := s.pattern.Submatches(a, text)
	if s.Pad {
		matched = mem.Filled(a, text.Size, true)
	}
	return columns.Pick(groups, s.groups), matched
}

// tidy trims a part if that is asked for, and makes it null where it is empty.
func (s separator) tidy(a *mem.Arena, part *vec.Vector) *vec.Vector {
	if s.Trim {
		trimmed := items.Lists{Items: []*vec.Vector{part}}
		trimmed.Trim(a)
		part = trimmed.Items[0]
	}
	null := mem.Make[bool](a, part.Size)
	arith.Equal(null, part.Starts, part.Ends)
	part.Null = nil
	if vec.Any(null) {
		part.Null = null
	}
	return part
}
