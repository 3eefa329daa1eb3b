package table

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// settleBesideTyped finds the types of the CSV columns that another input has
// with a type. Beside a column of text they stay as they are written.
func (in *Input) settleBesideTyped(ctx context.Context, count int) error {
	typed, text := make([]bool, count), make([]bool, count)
	for _, f := range in.files {
		for i, j := range f.from {
			if j >= 0 && f.columns[j].Untyped == nil && f.columns[j].Type.ID() != arrow.NULL {
				typed[i], text[i] = true, text[i] || vec.IsString(f.columns[j].Type)
			}
		}
	}
	for _, f := range in.files {
		var wanted []int
		for i, j := range f.from {
			switch {
			case j < 0 || f.columns[j].Untyped == nil:
			case text[i]:
				f.columns[j].Untyped = nil
			case typed[i] && j >= f.ownColumns():
				f.columns[j].Untyped = nil // A folder's value has no source to scan; merge refuses it.
			case typed[i]:
				wanted = append(wanted, j)
			}
		}
		if err := f.settle(ctx, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) settle(ctx context.Context, wanted []int) error {
	if len(wanted) == 0 {
		return nil
	}
	defer f.Suspend()
	schema := f.source.Schema()
	schema.Columns = slices.Clone(schema.Columns)
	for j := range schema.Columns {
		schema.Columns[j].Untyped = nil
	}
	for _, j := range wanted {
		schema.Columns[j].Untyped = f.columns[j].Untyped
	}
	settled, err := plan.Settle(ctx, withSchema{f.source, schema})
	if err != nil {
		return f.Verify(err)
	}
	f.source, schema = settled, settled.Schema()
	for _, j := range wanted {
		f.columns[j] = schema.Columns[j]
	}
	return nil
}

type withSchema struct {
	plan.Source
	schema plan.Schema
}

func (r withSchema) Schema() plan.Schema { return r.schema }

// merge returns column i of the table. If the user wants it as text, the files may have any types.
func (in *Input) merge(i int, asText bool) (plan.Column, error) {
	var holders []*file
	for _, f := range in.files {
		if f.from[i] >= 0 {
			holders = append(holders, f)
		}
	}
	column := func(f *file) plan.Column { return f.columns[f.from[i]] }
	merged, alike := column(holders[0]), true
	merged.Nullable = merged.Nullable || len(holders) < len(in.files)
	for _, f := range holders[1:] {
		c := column(f)
		merged.Nullable, merged.AllNull = merged.Nullable || c.Nullable, merged.AllNull && c.AllNull
		alike = alike && arrow.TypeEqual(merged.Type, c.Type)
		if merged.Untyped == nil {
			merged.Untyped = c.Untyped
		} else if c.Untyped != nil {
			merged.Untyped = merged.Untyped.Pooled(c.Untyped)
		}
	}
	described, err := commonMeaning(holders, column)
	if err != nil || alike {
		merged.Type, merged.Metadata = described.Type, described.Metadata
		return merged, err
	}
	t, err := commonType(holders, column)
	if err != nil {
		// Some writers give a column without values a type at random.
		if filled := slices.DeleteFunc(holders, func(f *file) bool { return column(f).AllNull }); len(filled) > 0 {
			t, err = commonType(filled, column)
		}
	}
	if err != nil && asText {
		t, err = arrow.BinaryTypes.String, nil
	}
	merged.Field = plan.NewColumn(merged.Name, t).Field
	if err == nil && (vec.IsString(t) && vec.IsString(described.Type) || arrow.TypeEqual(t, vec.ValueType(described.Type))) {
		merged.Metadata = described.Metadata
	}
	return merged, err
}

// commonMeaning returns the first field that has values, with the metadata that is true of them all.
func commonMeaning(holders []*file, column func(*file) plan.Column) (arrow.Field, error) {
	hasValues := func(f *file) bool { return !column(f).AllNull && column(f).Type.ID() != arrow.NULL }
	first := holders[max(0, slices.IndexFunc(holders, hasValues))]
	merged := column(first).Field
	for _, f := range holders {
		if f == first || !hasValues(f) {
			continue
		}
		var err error
		if merged, err = meaning.Merge(merged, column(f).Field); err != nil {
			return merged, fault.At(fault.Place{File: f.Name}, merged.Name, "it does not mean the same as in %s: %v; leave it out with --select, or write both files alike", storage.Display(first.Name), err)
		}
	}
	return merged, nil
}

func commonType(holders []*file, column func(*file) plan.Column) (arrow.DataType, error) {
	common := arrow.Null
	var decider *file
	for _, f := range holders {
		c := column(f)
		wider, ok := cast.Common(common, c.Type)
		if !ok {
			return nil, fault.At(fault.Place{File: f.Name}, c.Name, "it is %s here and %s in %s, and no type holds both; make it text with --type, leave it out with --select, or convert one input with select --cast first",
				cast.TypeName(c.Type), cast.TypeName(column(decider).Type), storage.Display(decider.Name))
		}
		if !arrow.TypeEqual(wider, common) {
			common, decider = wider, f
		}
	}
	return common, nil
}
