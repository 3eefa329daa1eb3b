package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A RowCounter is a source that knows its number of rows without a scan.
type RowCounter interface{ Rows() int64 }

// Describe returns a typed source with what its metadata and dictionaries say
// of each column in that column's field; see package meaning. It may read some rows.
func Describe(ctx context.Context, source Source) (Source, error) {
	d := describe(source)
	return d, d.findCategories(ctx)
}

type described struct {
	Source
	schema Schema
	// index, if not nil, gives the last column.
	index *meaning.RangeIndex
}

func describe(source Source) *described {
	d := &described{Source: source, schema: source.Schema()}
	fields := d.schema.fields()
	d.schema.Metadata, d.index = meaning.Spread(fields, d.schema.Metadata)
	d.schema.Columns = slices.Clone(d.schema.Columns)
	for i, field := range fields {
		d.schema.Columns[i].Field = field
	}
	// pyarrow too ignores an index that is left over from other rows.
	if counter, ok := source.(RowCounter); ok && d.index != nil && counter.Rows() != d.index.Len() {
		d.index = nil
	}
	if d.index != nil {
		d.schema.Columns = append(d.schema.Columns, Column{Field: d.index.Field()})
	}
	return d
}

func (d *described) Schema() Schema { return d.schema }

// findCategories takes the order of categories from their first dictionary.
func (d *described) findCategories(ctx context.Context) error {
	lacking := make([]bool, len(d.schema.Columns))
	for i, c := range d.schema.Columns {
		lacking[i] = meaning.LacksCategories(c.Field)
	}
	if !vec.Any(lacking) {
		return nil
	}
	env := quietEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	scan, err := d.Scan(env, Request{Used: slices.Clone(lacking), Again: true})
	if err != nil {
		return err
	}
	_, once := d.Source.(*recordSource)
	found := func(i int, dictionary *vec.Vector) {
		lacking[i], d.schema.Columns[i].Field = false, meaning.WithCategories(d.schema.Columns[i].Field, dictionary)
	}
	err = flow.Run(env, scan, nil, func(*flow.Worker) flow.Emit {
		return func(b *flow.Batch) error {
			for i, v := range b.Cols {
				switch {
				case !lacking[i] || vec.Count(v.NullRows(b.Arena)) == b.Rows && !once:
				case v.Index == nil:
					found(i, nil)
				default:
					found(i, v.Base())
				}
			}
			if !vec.Any(lacking) {
				return flow.ErrEnough
			}
			return nil
		}
	})
	if errors.Is(err, flow.ErrEnough) {
		return nil
	}
	return err
}

// quietEnv returns an Env of one thread, whose work is not counted.
func quietEnv(ctx context.Context, settings flow.Settings) *flow.Env {
	settings.Threads, settings.Stats = 1, new(flow.Stats)
	return flow.NewEnv(ctx, settings)
}

func (d *described) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	own := len(d.schema.Columns) - 1
	if d.index == nil || len(request.Used) == own {
		return d.Source.Scan(env, request)
	}
	wanted := request.Used[own]
	request.Used = request.Used[:own]
	request.Conditions = slices.DeleteFunc(slices.Clone(request.Conditions), func(c Condition) bool { return c.Column == own })
	scan, err := d.Source.Scan(env, request)
	if err != nil {
		return nil, err
	}
	return flow.MapScan(scan, func(b *flow.Batch) (_ *flow.Batch, err error) {
		b = b.With(append(slices.Clip(b.Cols), nil))
		if wanted {
			b.Cols[own], err = d.indexOf(b)
		}
		return b, err
	}), nil
}

func (d *described) indexOf(b *flow.Batch) (*vec.Vector, error) {
	first, last := b.Place(0).Row, b.Place(b.Rows-1)
	if last.Row > d.index.Len() {
		return nil, fault.At(last, d.index.Name, "pandas' metadata gives this index only %d rows; leave it out with select --drop", d.index.Len())
	}
	values := mem.Make[int64](b.Arena, b.Rows)
	for row := range values {
		number := first + int64(row)
		if last.Row-first >= int64(b.Rows) { // The source has skipped some.
			number = b.Place(row).Row
		}
		values[row] = d.index.Start + (number-1)*d.index.Step
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, values, nil), nil
}
