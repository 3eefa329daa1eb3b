package table

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// settleBesideTyped finds the types of the CSV columns that another input has
// with a type. Beside a column of text they stay as they are written.
func (in *Input) settleBesideTyped(ctx context.Context, count int) error {
	typed, text := make([]bool, count), make([]bool, count)
	for _, p := range in.parts {
		for i, j := range p.from {
			if j >= 0 && p.columns[j].Untyped == nil && p.columns[j].Type.ID() != arrow.NULL {
				typed[i], text[i] = true, text[i] || vec.IsString(p.columns[j].Type)
			}
		}
	}
	for _, p := range in.parts {
		var wanted []int
		for i, j := range p.from {
			switch {
			case j < 0 || p.columns[j].Untyped == nil:
			case text[i]:
				p.columns[j].Untyped = nil
			case typed[i] && j >= p.ownColumns():
				p.columns[j].Untyped = nil // A folder's value has no source to scan; merge refuses it.
			case typed[i]:
				wanted = append(wanted, j)
			}
		}
		if err := p.settle(ctx, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) settle(ctx context.Context, wanted []int) error {
	if len(wanted) == 0 {
		return nil
	}
	defer p.rest()
	schema := p.source.Schema()
	schema.Columns = slices.Clone(schema.Columns)
	for j := range schema.Columns {
		schema.Columns[j].Untyped = nil
	}
	for _, j := range wanted {
		schema.Columns[j].Untyped = p.columns[j].Untyped
	}
	settled, err := plan.Settle(ctx, relabelled{p.source, schema})
	if err != nil {
		return p.verify(err)
	}
	p.source, schema = settled, settled.Schema()
	for _, j := range wanted {
		p.columns[j] = schema.Columns[j]
	}
	return nil
}

type relabelled struct {
	plan.Source
	schema plan.Schema
}

func (r relabelled) Schema() plan.Schema { return r.schema }

// merge returns column i of the table.
func (in *Input) merge(i int) (plan.Column, error) {
	var holders []*part
	for _, p := range in.parts {
		if p.from[i] >= 0 {
			holders = append(holders, p)
		}
	}
	column := func(p *part) plan.Column { return p.columns[p.from[i]] }
	merged, alike := column(holders[0]), true
	merged.Nullable = merged.Nullable || len(holders) < len(in.parts)
	for _, p := range holders[1:] {
		c := column(p)
		merged.Nullable, merged.AllNull = merged.Nullable || c.Nullable, merged.AllNull && c.AllNull
		alike = alike && arrow.TypeEqual(merged.Type, c.Type)
		if merged.Untyped == nil {
			merged.Untyped = c.Untyped
		} else if c.Untyped != nil {
			merged.Untyped = merged.Untyped.Pooled(c.Untyped)
		}
	}
	if alike {
		return merged, nil
	}
	t, err := commonType(holders, column)
	if err != nil {
		// Some writers give a column without values a type at random.
		if filled := slices.DeleteFunc(holders, func(p *part) bool { return column(p).AllNull }); len(filled) > 0 {
			t, err = commonType(filled, column)
		}
	}
	merged.Field = plan.NewColumn(merged.Name, t).Field
	return merged, err
}

func commonType(holders []*part, column func(*part) plan.Column) (arrow.DataType, error) {
	common := arrow.Null
	var decider *part
	for _, p := range holders {
		c := column(p)
		wider, ok := cast.Common(common, c.Type)
		if !ok {
			return nil, fault.At(fault.Place{File: p.name}, c.Name, "it is %s here and %s in %s, and no type holds both; leave it out with --select, or convert one input with select --cast first",
				cast.TypeName(c.Type), cast.TypeName(column(decider).Type), shown(decider.name))
		}
		if !arrow.TypeEqual(wider, common) {
			common, decider = wider, p
		}
	}
	return common, nil
}
