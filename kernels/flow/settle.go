package flow

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Settle scans a source for the types of its loose columns, and returns it with
// those types; a column with no value has the type Null.
func Settle(ctx context.Context, source Source) (Source, error) {
	env := newEnv(ctx, SettingsOf(ctx))
	defer env.Budget.Close()
	in, _ := newInput(source, nil)
	var loose []int
	for i, c := range in.schema.Columns {
		if c.Loose != nil {
			loose = append(loose, i)
		}
	}
	if len(loose) == 0 {
		return source, nil
	}
	if err := in.settle(env, loose); err != nil {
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
		if view.Reading != nil && view.Reading.IsEmpty() {
			schema.Columns[i].Type = arrow.Null
		}
	}
	return schema
}

func (s *settled) Scan(env *Env, request Request) (Scan, error) {
	scan, err := s.source.Scan(env, request)
	return MapScan(scan, func(b *Batch) (*Batch, error) {
		cols := make([]*vec.Vector, len(b.Cols))
		for i, view := range s.typed.views {
			var err error
			switch {
			case !request.Used[i]:
			case view.Reading != nil && view.Reading.IsEmpty():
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

// MapScan returns scan with change applied to each batch.
func MapScan(scan Scan, change func(*Batch) (*Batch, error)) Scan { return mappedScan{scan, change} }

type mappedScan struct {
	Scan
	change func(*Batch) (*Batch, error)
}

func (s mappedScan) Next() (Morsel, error) {
	morsel, err := s.Scan.Next()
	if morsel == nil {
		return nil, err
	}
	return func(w *Worker, emit Emit) error {
		return morsel(w, skipEmpty(func(b *Batch) error {
			changed, err := s.change(b)
			if err != nil {
				return err
			}
			return emit(changed)
		}))
	}, err
}
