package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Survey is a step that describes the table that passes it.
type Survey struct {
	csv.SavedSchema
	Rows int64
	// Nulls and Reasons have, for each column, its nulls and why it has its type.
	Nulls   []int64
	Reasons []string
}

// Plan implements plan.Step.
func (s *Survey) Plan(in *plan.Node) (*plan.Node, error) {
	n := in.Then("schema")
	args, err := n.NeedEach(columns.Others(len(in.Schema.Columns)), plan.Typed)
	n.Irrevocable = true // The reasons must come from all the values, and not from a sample.
	n.Open = func(*flow.Env) (plan.Operator, error) { return plan.Operator{Sink: s.start(in.Schema, args)}, nil }
	return in, err
}

// start describes the columns, and returns the sink that counts their rows and nulls.
func (s *Survey) start(in plan.Schema, args plan.Args) flow.Sink {
	*s = Survey{SavedSchema: csv.SavedSchema{Version: csv.SchemaVersion}, Nulls: make([]int64, len(args))}
	for i, arg := range args {
		saved := csv.SavedColumn{Name: arg.Name, Type: cast.TypeName(arg.Type)}
		if arg.ParsePlan != nil {
			saved.DecimalMark, saved.DateFormats = arg.ParsePlan.DecimalMark(), arg.ParsePlan.DateFormats()
		}
		s.Columns, s.Reasons = append(s.Columns, saved), append(s.Reasons, reason(in.Columns[i], arg.ParsePlan))
	}
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		cols, err := args.Of(b)
		if err != nil {
			return nil, err
		}
		nulls := make([]int, len(cols))
		for i, col := range cols {
			nulls[i] = vec.Count(col.NullRows(b.Arena))
		}
		return func() error {
			for i, n := range nulls {
				s.Nulls[i] += int64(n)
			}
			s.Rows += int64(b.Rows)
			return nil
		}, nil
	}, func() error { return nil })
}

func reason(c plan.Column, parse *cells.ParsePlan) string {
	if parse == nil {
		return cmp.Or(c.Reason, "the type is stored with the data")
	}
	return parse.Why()
}

// SetDialect notes how the first CSV file of in is written, if there is one.
func (s *Survey) SetDialect(in *Input) {
	in = cmp.Or(in.scanned, in)
	for _, f := range slices.Concat(in.files, in.all) { // Empty files come last.
		if f.text != nil {
			s.Dialect = new(f.text.Dialect())
			return
		}
	}
}

// Save writes the schema for csv.ParseSchema to path, whole or not at all.
func (s *Survey) Save(ctx context.Context, path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s.SavedSchema); err != nil {
		return err
	}
	return storage.WriteFile(ctx, path, text.Bytes())
}

// ReadSchema returns the schema that a Survey saved at path, which may be remote.
func ReadSchema(ctx context.Context, path string) (*csv.SavedSchema, error) {
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	schema, err := csv.ParseSchema(data)
	if err != nil {
		return nil, fault.At(fault.Place{File: storage.Display(path)}, "", "%v", err)
	}
	return schema, nil
}
