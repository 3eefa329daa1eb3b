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

// nameColumns makes blank and repeated names unique.
func (s *Source) nameColumns() {
	given, taken := map[string]bool{}, map[string]int{}
	for _, name := range s.names {
		given[name] = true
	}
	var changes []string
	for i, name := range s.names {
		stem := cmp.Or(name, "c"+strconv.Itoa(i+1))
		unique := stem
		for taken[unique] > 0 || unique != name && given[unique] {
			taken[stem] = max(taken[stem], 1) + 1
			unique = stem + "_" + strconv.Itoa(taken[stem])
		}
		s.names[i], taken[unique] = unique, max(taken[unique], 1)
		if unique != name && !s.schema.Headerless {
			changes = append(changes, fmt.Sprintf("column %d is %s", i+1, fault.Quote(unique)))
		}
	}
	const shown = 5
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	if changes != nil {
		s.notef("made blank or repeated names unique: %s", strings.Join(changes, ", "))
	}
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
		s.notef("dropped %s at the end with no name and no value", plural(s.width-keep, "column"))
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
