package jsonplan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A report ends a plan with a table about its rows, in place of the rows.
type report func(ctx context.Context, source plan.Source) (array.RecordReader, error)

// describe reports each column's type, as the command schema does.
func describe(s *stage) (flags, func() error) {
	var path string
	return flagsOf(options.SchemaOutput(&path)), func() error {
		p := s.plan
		if path != "" {
			p.outputs = append(p.outputs, path)
		}
		p.report = func(ctx context.Context, source plan.Source) (array.RecordReader, error) {
			survey := new(table.Survey)
			if err := plan.Run(ctx, source, append(p.steps, survey)...); err != nil {
				return nil, err
			}
			if in, ok := source.(*table.Input); ok && !p.reshapes {
				survey.SetDialect(in)
			}
			if path != "" {
				if err := survey.Save(path); err != nil {
					return nil, err
				}
			}
			fields := []arrow.Field{textField("column"), textField("type"), {Name: "nulls", Type: arrow.PrimitiveTypes.Int64}, textField("why")}
			return build(ctx, fields, func(columns []array.Builder) {
				for i, c := range survey.Columns {
					columns[0].(*array.StringBuilder).Append(c.Name)
					columns[1].(*array.StringBuilder).Append(c.Type)
					columns[2].(*array.Int64Builder).Append(survey.Nulls[i])
					columns[3].(*array.StringBuilder).Append(survey.Reasons[i])
				}
			})
		}
		return nil
	}
}

// reads reports the columns of the input that the steps before it read, so that
// an engine need not ship the others. It reads no rows.
func reads(s *stage) (flags, func() error) {
	return nil, func() error {
		s.plan.report = func(ctx context.Context, source plan.Source) (array.RecordReader, error) {
			used, err := plan.Reads(ctx, source, s.plan.steps...)
			if err != nil {
				return nil, err
			}
			return build(ctx, []arrow.Field{textField("column")}, func(columns []array.Builder) {
				for i, name := range source.Schema().Names() {
					if used[i] {
						columns[0].(*array.StringBuilder).Append(name)
					}
				}
			})
		}
		return nil
	}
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
