package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A numbering is how notes refer to the rows of a table: as lines or as rows.
type numbering struct {
	noun string
	// first is the number of the first one that --skip counts.
	first int64
}

var inLines = numbering{"line", 1}

func (n numbering) titlesNote(header int64) string {
	return fmt.Sprintf("skipped %s above the header on %s %d; if that is wrong, give the number of %[2]ss above the header with --skip N",
		Plural(header-n.first, n.noun), n.noun, header)
}

// headerNotes tells what is in doubt about the row numbered first, which the row numbered next follows.
func (n numbering) headerNotes(l *layout, o ReadOptions, judged verdict, first, next int64) (notes []string) {
	switch {
	case judged == isData && l.headed:
		notes = append(notes, fmt.Sprintf("%s %d looks like data, so the columns are named c1, c2, ...; --header makes it the header, and --no-header or --names says that there is none", n.noun, first))
	case judged == isUnclear:
		notes = append(notes, fmt.Sprintf("took %s %d as the header, though it could be data; --header or --no-header settles it", n.noun, first))
	}
	if judged == isData || o.HeaderRows > 0 {
		return notes
	}
	if rows := l.headerRows(); rows > 1 {
		notes = append(notes, fmt.Sprintf("%s %d has names or units above columns of numbers, and is read as data; --header-rows %d joins it to the header, --skip %d makes it the header, and --header-rows 1 says that it is data",
			n.noun, next, rows, next-n.first))
	}
	return notes
}

// MakeUnique changes the names that are blank or repeated. It returns a note on
// them, which is empty if there are none.
func MakeUnique(names []string) (note string) {
	given, taken := map[string]bool{}, map[string]int{}
	for _, name := range names {
		given[name] = true
	}
	var changes []string
	for i, name := range names {
		stem := cmp.Or(name, "c"+strconv.Itoa(i+1))
		unique := stem
		for taken[unique] > 0 || unique != name && given[unique] {
			taken[stem] = max(taken[stem], 1) + 1
			unique = stem + "_" + strconv.Itoa(taken[stem])
		}
		names[i], taken[unique] = unique, max(taken[unique], 1)
		if unique != name {
			changes = append(changes, fmt.Sprintf("column %d is %s", i+1, fault.Quote(unique)))
		}
	}
	if changes == nil {
		return ""
	}
	return "made blank or repeated names unique: " + ListFirst(changes, 5)
}

// ListFirst names the first few of items for a message, and counts the others.
func ListFirst(items []string, few int) string {
	if len(items) > few {
		items = append(items[:few:few], fmt.Sprintf("and %d more", len(items)-few))
	}
	return strings.Join(items, ", ")
}

// dropEmptyColumns drops those of the last unnamed columns that are empty in the
// whole input, as a delimiter at the end of each line makes them.
func (s *Source) dropEmptyColumns(ctx context.Context, unnamed int) error {
	first, keep := s.width-unnamed, s.width-unnamed
	err := s.probe(ctx, first, s.width, func(b *flow.Batch) func() bool {
		filled := s.width
		for filled > first && b.Cols[filled-1-first].TextSize() == 0 {
			filled--
		}
		return func() bool {
			keep = max(keep, filled)
			return keep == s.width
		}
	})
	s.names = s.names[:keep]
	if keep < s.width {
		s.notef("dropped %s at the end with no name and no value", Plural(s.width-keep, "column"))
	}
	return err
}

var errProbed = errors.New("the probe has its answer")

// probe reads the columns from position first up to end in a pass of its own. The
// function that look returns for each batch is called in order, and reports
// whether that was enough.
func (s *Source) probe(ctx context.Context, first, end int, look func(*flow.Batch) func() bool) error {
	probe := *s
	probe.options.PadRows, probe.options.BadRow, probe.options.Footer = true, func(BadRow) error { return nil }, new(0)
	probe.notes, probe.nullWords, probe.schema.Columns = nil, make([][]string, s.width), nil
	probe.firstColumn = first
	for range end - first {
		probe.schema.Columns = append(probe.schema.Columns, plan.NewColumn("", arrow.BinaryTypes.String))
	}
	probe.input.Open = func(bool) (io.ReadCloser, error) { return s.input.Open(true) }
	settings := flow.SettingsOf(ctx)
	settings.Note, settings.Stats = nil, nil
	err := plan.Run(flow.WithSettings(ctx, settings), &probe, plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			isEnough := look(b)
			return func() error {
				if isEnough() {
					return errProbed
				}
				return nil
			}, nil
		}, func() error { return nil }), nil
	}})
	// The real pass reports a fault in the input, or ends before it.
	if _, inData := errors.AsType[*fault.Data](err); inData || errors.Is(err, errProbed) {
		return nil
	}
	return err
}
