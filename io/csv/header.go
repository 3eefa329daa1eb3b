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
		s.notes = append(s.notes, "made blank or repeated names unique: "+strings.Join(changes, ", "))
	}
}

var errHasValue = errors.New("the column has a value")

// dropEmptyColumns drops those of the last unnamed columns that are empty in the
// whole input, as a delimiter at the end of each line makes them.
func (s *Source) dropEmptyColumns(ctx context.Context, unnamed int) error {
	probe := *s
	probe.options.PadRows, probe.options.BadRow, probe.notes = true, func(BadRow) error { return nil }, nil
	probe.nullWords = make([][]string, s.width)
	for range s.width {
		probe.schema.Columns = append(probe.schema.Columns, plan.NewColumn("", arrow.BinaryTypes.String))
	}
	probe.input.Open = func(bool) (io.ReadCloser, error) { return s.input.Open(true) }
	first, keep := s.width-unnamed, s.width-unnamed
	settings := flow.SettingsOf(ctx)
	settings.Note, settings.Stats = nil, nil
	err := plan.Run(flow.WithSettings(ctx, settings), &probe, plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			filled := s.width
			for filled > first && b.Cols[filled-1].TextSize() == 0 {
				filled--
			}
			return func() error {
				keep = max(keep, filled)
				if keep == s.width {
					return errHasValue
				}
				return nil
			}, nil
		}, func() error { return nil }), nil
	}})
	// The real pass reports a fault in the input, or ends before it.
	if _, inData := errors.AsType[*fault.Data](err); err != nil && !inData && !errors.Is(err, errHasValue) {
		return err
	}
	s.names = s.names[:keep]
	if keep < s.width {
		s.notes = append(s.notes, "dropped "+plural(s.width-keep, "column")+" at the end with no name and no value")
	}
	return nil
}
