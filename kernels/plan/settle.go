package plan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Settle scans a source for the types of its untyped columns, and returns it with
// those types; a column with no value has the type Null.
func Settle(ctx context.Context, source Source) (Source, error) {
	env := flow.NewEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	in, _ := newInput(source, nil)
	var untyped []int
	for i, c := range in.schema.Columns {
		if c.Untyped != nil {
			untyped = append(untyped, i)
		}
	}
	if len(untyped) == 0 {
		return source, nil
	}
	if err := in.settle(env, untyped); err != nil {
		return nil, err
	}
	typed, err := newTyping(env, in, nil).schema().UseTyped()
	return &settled{source, typed}, err
}

type settled struct {
	source Source
	typed  Typed
}

func (s *settled) Schema() Schema {
	schema := SchemaOf(s.typed.Schema)
	schema.Headerless = s.source.Schema().Headerless
	for i, view := range s.typed.views {
		if view.ParsePlan != nil && view.ParsePlan.IsEmpty() {
			schema.Columns[i].Type = arrow.Null
		}
	}
	return schema
}

func (s *settled) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	scan, err := s.source.Scan(env, request)
	return flow.MapScan(scan, func(b *flow.Batch) (*flow.Batch, error) {
		cols := make([]*vec.Vector, len(b.Cols))
		for i, view := range s.typed.views {
			var err error
			switch {
			case !request.Used[i]:
			case view.ParsePlan != nil && view.ParsePlan.IsEmpty():
				cols[i] = vec.Nulls(b.Arena, arrow.Null, b.Rows)
			default:
				cols[i], err = view.Of(b, i)
			}
			if err != nil {
				return nil, err
			}
		}
		return b.With(cols), nil
	}), err
}
