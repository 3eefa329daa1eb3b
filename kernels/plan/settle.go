package plan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Settle scans a source for the types of its untyped columns, and returns it with
// those types; a column with no value has the type Null.
func Settle(ctx context.Context, source Source) (Source, error) {
	s := &settled{source: source}
	typed := StepFunc(func(in *Node) (_ *Node, err error) {
		s.args, err = in.Then("settle").NeedEach(columns.Others(len(in.Schema.Columns)), Typed)
		return in, err
	})
	j := &job{ctx: ctx, stage: newStage(source, nil)}
	defer j.drop()
	return s, j.advance(typed, true)
}

type settled struct {
	source Source
	args   Args
}

func (a Arg) isEmpty() bool { return a.ParsePlan != nil && a.ParsePlan.IsEmpty() }

func (s *settled) Schema() Schema {
	schema := s.source.Schema()
	schema.Columns = s.args.Columns()
	for i, arg := range s.args {
		if arg.isEmpty() {
			schema.Columns[i].Type = arrow.Null
		}
	}
	return schema
}

func (s *settled) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	scan, err := s.source.Scan(env, request)
	return flow.MapScan(scan, func(b *flow.Batch) (_ *flow.Batch, err error) {
		cols := slices.Clone(b.Cols)
		for i, arg := range s.args {
			switch {
			case !request.Used[i] || err != nil:
			case arg.isEmpty():
				cols[i] = vec.Nulls(b.Arena, arrow.Null, b.Rows)
			default:
				cols[i], err = arg.Of(b)
			}
		}
		return b.With(cols), err
	}), err
}
