package jsonplan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// aggregates reports those of the only step before it. It reads no rows.
func aggregates(ctx context.Context, job *command.Job, _ []plan.Step) (array.RecordReader, error) {
	var texts []string
	switch options := job.Stages[0].Options.(type) {
	case *kernels.GroupOptions:
		texts = options.Aggregates
	case *kernels.PivotOptions:
		texts = options.Aggregates
	}
	if len(job.Stages) != 2 {
		return nil, fault.Usagef("aggregates must follow one step, a group or a pivot")
	}
	list, err := kernels.ListAggregates(job.Source.Schema(), texts)
	if err != nil {
		return nil, err
	}
	return build(ctx, []arrow.Field{textField("function"), textField("argument")}, func(columns []array.Builder) {
		for _, a := range list {
			columns[0].(*array.StringBuilder).Append(a.Function)
			columns[1].(*array.StringBuilder).Append(a.Argument)
		}
	})
}
