package jsonplan

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels/base/format"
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
	fields := []arrow.Field{textField("column"), textField("type"), {Name: "nulls", Type: arrow.PrimitiveTypes.Int64}, textField("why")}
	return build(ctx, fields, func(columns []array.Builder) {
		for i, c := range s.Survey.Columns {
			columns[0].(*array.StringBuilder).Append(c.Name)
			columns[1].(*array.StringBuilder).Append(c.Type)
			columns[2].(*array.Int64Builder).Append(s.Survey.Nulls[i])
			columns[3].(*array.StringBuilder).Append(s.Survey.Reasons[i])
		}
	})
}

// reads reports the columns of the input that the steps before it read, so that
// an engine need not ship the others. It reads no rows.
func reads(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	used, err := plan.Reads(ctx, job.Source, steps...)
	if err != nil {
		return nil, err
	}
	return build(ctx, []arrow.Field{textField("column")}, func(columns []array.Builder) {
		for i, name := range job.Source.Schema().Names() {
			if used[i] {
				columns[0].(*array.StringBuilder).Append(name)
			}
		}
	})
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
	return oneValue(ctx, "plan", text)
}

// preview reports the header and the rows as one JSON array of arrays of text and nulls. The
// cells of a CSV file stay as they are written, so after a head the rest of it is not read.
func preview(ctx context.Context, job *command.Job, steps []plan.Step) (array.RecordReader, error) {
	var rows [][]*string
	keep := func(b *flow.Batch) {
		for row := range b.Rows {
			cells := make([]*string, len(b.Cols))
			for i, col := range b.Cols {
				if col.At(row) >= 0 {
					cells[i] = new(strings.Clone(format.Value(col, row)))
				}
			}
			rows = append(rows, cells)
		}
	}
	output := plan.Output{Form: plan.AsText, Open: func(_ *flow.Env, schema plan.Schema) (flow.Sink, error) {
		rows = [][]*string{{}}
		for _, name := range schema.Names() {
			rows[0] = append(rows[0], &name)
		}
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error {
				keep(b)
				return nil
			}, nil
		}, func() error { return nil }), nil
	}}
	if err := plan.Run(ctx, job.Source, append(steps, output)...); err != nil {
		return nil, err
	}
	text, err := json.Marshal(rows)
	if err != nil {
		return nil, err
	}
	return oneValue(ctx, "rows", string(text))
}

func oneValue(ctx context.Context, column, text string) (array.RecordReader, error) {
	return build(ctx, []arrow.Field{textField(column)}, func(columns []array.Builder) { columns[0].(*array.StringBuilder).Append(text) })
}

func textField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String}
}

func build(ctx context.Context, fields []arrow.Field, fill func([]array.Builder)) (array.RecordReader, error) {
	builder := array.NewRecordBuilder(flow.SettingsOf(ctx).Allocator, arrow.NewSchema(fields, nil))
	defer builder.Release()
	fill(builder.Fields())
	record := builder.NewRecordBatch()
	defer record.Release()
	return array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
}
