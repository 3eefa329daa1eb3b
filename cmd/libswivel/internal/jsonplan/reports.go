package jsonplan

import (
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A report ends a plan with a table about its rows, in place of the rows.
type report func(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error)

var reports = map[string]report{"schema": describe, "reads": reads, "explain": explain, "preview": preview, "aggregates": aggregates}

// describe reports each column's type, as the command schema does.
func describe(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	if err := plan.Run(ctx, job.Source, steps...); err != nil {
		return nil, err
	}
	job.FinishSurveys()
	s := job.Stages[len(job.Stages)-1]
	if s.Output.Path != "" {
		if err := s.Survey.Save(ctx, s.Output.Path); err != nil {
			return nil, err
		}
	}
	var names, types []string
	for _, c := range s.Survey.Columns {
		names, types = append(names, c.Name), append(types, c.Type)
	}
	nulls := column{"nulls", vec.Of(arrow.PrimitiveTypes.Int64, s.Survey.Nulls, nil)}
	return tableOf(ctx, texts("column", names...), texts("type", types...), nulls, texts("why", s.Survey.Reasons...))
}

// reads reports the columns of the input that the steps before it read, so that
// an engine need not ship the others. It reads no rows.
func reads(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	used, err := plan.Reads(ctx, job.Source, steps...)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, name := range job.Source.Schema().Names() {
		if used[i] {
			names = append(names, name)
		}
	}
	return tableOf(ctx, texts("column", names...))
}

// aggregates reports those of the only step before it. It reads no rows.
func aggregates(ctx context.Context, job *command.Job, _ []plan.Step) (array.RecordReader, error) {
	var given []string
	switch options := job.Stages[0].Options.(type) {
	case *kernels.GroupOptions:
		given = options.Aggregates
	case *kernels.PivotOptions:
		given = options.Aggregates
	}
	if len(job.Stages) != 2 {
		return nil, fault.Usagef("aggregates must follow one step, a group or a pivot")
	}
	list, err := kernels.ListAggregates(job.Source.Schema(), given)
	if err != nil {
		return nil, err
	}
	var functions, arguments []string
	for _, a := range list {
		functions, arguments = append(functions, a.Function), append(arguments, a.Argument)
	}
	return tableOf(ctx, texts("function", functions...), texts("argument", arguments...))
}

// explain reports the plan as one text, and runs nothing.
func explain(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	if n := len(job.Stages); n == 1 || len(job.Stages[n-2].Outputs()) == 0 {
		steps = append(steps, plan.Output{Details: "to the caller", Form: plan.Typed})
	}
	text, err := plan.Explain(ctx, job.Source, steps...)
	if err != nil {
		return nil, err
	}
	return tableOf(ctx, texts("plan", text))
}

// preview reports the header and the rows as one JSON array of arrays of text and nulls.
func preview(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	var kept command.Preview
	if err := plan.Run(ctx, job.Source, append(steps, &kept)...); err != nil {
		return nil, err
	}
	text, err := json.Marshal(kept.Rows)
	if err != nil {
		return nil, err
	}
	return tableOf(ctx, texts("rows", string(text)))
}

// A column is one of a report's.
type column struct {
	name   string
	values *vec.Vector
}

func texts(name string, values ...string) column { return column{name, vec.Strings(values...)} }

func tableOf(ctx context.Context, columns ...column) (array.RecordReader, error) {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.name, Type: c.values.Type}
		arrays[i] = vec.ToArrow(flow.SettingsOf(ctx).Allocator, nil, c.values.Type, c.values)
		defer arrays[i].Release()
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
	defer record.Release()
	return array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
}
