package kernels

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// FlattenOptions are the options of Flatten.
type FlattenOptions struct {
	// Columns are the structs to flatten; by default, all.
	Columns []string
}

// Flatten turns structs, to any depth, into a column for each field, in the struct's place.
//
//	id  actor                  id  actor.login  actor.age
//	1   {login: a, age: 3} ->  1   a            3
//	2   null                   2   null         null
//
// Lists and maps stay as they are, also where they hold structs; explode them first.
func Flatten(ctx context.Context, in array.RecordReader, options FlattenOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o FlattenOptions) Step() (plan.Step, error) { return plan.StepFunc(o.plan), nil }

func (o FlattenOptions) plan(in *plan.Node) (*plan.Node, error) {
	chosen, err := resolve(in.Schema, "-c", o.Columns)
	if err != nil {
		return nil, err
	}
	n := in.Then("flatten")
	n.Details = joined("", o.Columns)
	var parts []plan.Part
	for i, c := range in.Schema.Columns {
		switch isChosen := slices.Contains(chosen, i); {
		case isChosen && c.Type.ID() != arrow.STRUCT && slices.Contains(o.Columns, c.Name):
			return nil, fault.Usagef("column %s has the type %s; only structs flatten, and lists and maps explode", fault.Quote(c.Name), cast.TypeName(c.Type))
		case isChosen || len(o.Columns) == 0:
			parts = appendLeaves(parts, in.Schema.Part(i))
		default:
			parts = append(parts, in.Schema.Part(i))
		}
	}
	return n.Project(parts), checkNames(n.Schema.Columns, "rename the struct first, with select --rename")
}

// appendLeaves appends the fields of p that have no fields themselves, or else p.
func appendLeaves(parts []plan.Part, p plan.Part) []plan.Part {
	fields := p.Fields()
	if len(fields) == 0 {
		return append(parts, p)
	}
	for _, field := range fields {
		parts = appendLeaves(parts, field)
	}
	return parts
}
