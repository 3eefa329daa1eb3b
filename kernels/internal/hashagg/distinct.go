package hashagg

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// mostHotKeys make the bits of one value a cache line.
const mostHotKeys = 512

// A Distinct is a Table that counts the different values of one input by key.
//
// Partitioned by key, a few keys would keep few cores busy, and each partition
// would hold most of the values again. So if the first batch has few keys, they
// are hot: their rows are partitioned by value, and take a bit each. The table
// still sees every key, for its order, and gets the hot counts at the end.
// Which batch comes first changes only the speed.
type Distinct struct {
	*Table
	by    []Input
	value Input

	choose  sync.Once
	hot     keys.Table
	hotKeys []*vec.Vector
	byValue []valueLane
}

type valueLane struct {
	budget *mem.Budget
	counts *accum.Distinct
}

// NewDistinct returns an empty table with one measure.
func NewDistinct(env *flow.Env, by []Input, value Input) *Distinct {
	// The table's batches have the keys and then the values that are not hot.
	column := func(in Input, i int) Input {
		in.Of = func(b *flow.Batch) (*vec.Vector, error) { return b.Cols[i], nil }
		return in
	}
	config := Config{Measures: []Measure{{column(value, len(by)), accum.CountDistinct()}}}
	for i, in := range by {
		config.By = append(config.By, column(in, i))
	}
	d := &Distinct{Table: New(env, config), by: by, value: value}
	d.byValue = make([]valueLane, min(env.Threads, mostPartitions))
	return d
}

// Lanes are those of the table, and then those for hot keys.
func (d *Distinct) Lanes() int { return d.Table.Lanes() + len(d.byValue) }

func (d *Distinct) chooseHot(a *mem.Arena, rows int, by []*vec.Vector, entries keys.Entries) {
	if !entries.Distinct || len(by) > 0 && len(entries.Keys) > rows/4 {
		return
	}
	chosen := vec.Sequence(a, 0, min(len(entries.Keys), mostHotKeys))
	d.hot.Intern(a, entries.Take(a, chosen))
	for _, col := range spool.Take(a, by, entries.First[:len(chosen)]) {
		d.hotKeys = append(d.hotKeys, col.Clone(nil))
	}
	for i := range d.byValue {
		budget := d.env.Budget.Part()
		d.byValue[i] = valueLane{budget, accum.NewDistinct(d.env, budget, len(chosen))}
	}
}

// Worker returns the function that prepares a worker's batches.
func (d *Distinct) Worker() func(*flow.Batch) (flow.Part, error) {
	var compactor keys.Compactor
	prepareCold := d.Table.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		a := b.Arena
		cols, err := Read(b, append(slices.Clip(d.by), d.value))
		if err != nil {
			return nil, err
		}
		by, values := cols[:len(d.by)], cols[len(d.by)]
		compact := sync.OnceValue(func() keys.Entries { return compactor.Compact(a, b.Rows, by, false) })
		d.choose.Do(func() { d.chooseHot(a, b.Rows, by, compact()) })
		cold, hot := b.With(cols), func(int, *mem.Arena) error { return nil }
		if d.hot.Len() > 0 {
			cold, hot = d.divide(cold, values, compact())
		}
		part, err := prepareCold(cold)
		return func(lane int, scratch *mem.Arena) error {
			if lane < d.Table.Lanes() {
				return part(lane, scratch)
			}
			return hot(lane-d.Table.Lanes(), scratch)
		}, err
	}
}

// divide returns the rows of b that the table needs, and the part for the hot lanes.
func (d *Distinct) divide(b *flow.Batch, values *vec.Vector, entries keys.Entries) (*flow.Batch, flow.Part) {
	a := b.Arena
	cells, firsts := d.hot.Find(a, entries.Encoded), entries.First
	allHot := !slices.Contains(cells, -1)
	if firsts == nil {
		firsts = vec.Sequence(a, 0, b.Rows)
	} else {
		cells = vec.Gather(a, cells, entries.Of)
	}
	coldRows, skip := firsts, values.NullRows(a)
	if !allHot {
		needed, null := mem.Make[bool](a, b.Rows), skip
		skip = mem.Make[bool](a, b.Rows)
		for row, cell := range cells {
			needed[row], skip[row] = cell < 0, cell < 0 || null != nil && null[row]
		}
		for _, row := range firsts {
			needed[row] = true
		}
		coldRows = vec.Where(a, needed, true)
	}
	cold, coldValues := b.Take(coldRows), mem.Clone(a, coldRows)
	for i, row := range coldRows {
		if cells[row] >= 0 {
			coldValues[i] = -1
		}
	}
	cold.Cols[len(d.by)] = values.Take(a, coldValues, true)

	if skip != nil {
		rows := vec.Where(a, skip, false)
		values, cells = values.Take(a, rows, false), vec.Gather(a, cells, rows)
	}
	encoded, of := accum.Repeated(a, values)
	shares := spool.Split(a, encoded, of, len(d.byValue))
	return cold, func(lane int, scratch *mem.Arena) error {
		l, share := d.byValue[lane], shares[lane]
		if l.budget.Exceeded(d.env.Threads, l.counts.Growth(len(share.Entries))) {
			if err := l.counts.Spill(scratch); err != nil {
				return err
			}
		}
		return l.counts.Add(scratch, encoded.Take(scratch, share.Entries), share.Of, vec.Gather(scratch, cells, share.Rows))
	}
}

// Close adds the counts of the hot keys to the table, and closes that.
func (d *Distinct) Close() error {
	if d.hot.Len() == 0 {
		return d.Table.Close()
	}
	err := d.env.Parallel(len(d.byValue), func(i int, a *mem.Arena) error {
		_, err := d.byValue[i].counts.Seal(a)
		return err
	})
	if err != nil {
		return err
	}
	all, totals := vec.Sequence(nil, 0, d.hot.Len()), make([]int64, d.hot.Len())
	for _, l := range d.byValue {
		counts, _ := l.counts.Result(nil, all)
		for key, n := range vec.Values[int64](counts) {
			totals[key] += n
		}
	}
	p := &prepared{batch: &flow.Batch{Rows: len(totals), Arena: d.env.NewArena()}, by: d.hotKeys}
	defer p.batch.Release()
	p.keys = new(keys.Compactor).Compact(p.batch.Arena, len(totals), p.by, true)
	p.rows = rows{isState: true, values: []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int64, totals, nil)}}
	part := d.partition(p)
	if err := d.env.Parallel(d.Table.Lanes(), part); err != nil {
		return err
	}
	return d.Table.Close()
}
