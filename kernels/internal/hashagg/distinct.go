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

const (
	// mostHotKeys make the bits of one value a cache line.
	mostHotKeys = 512
	// mostHotFuncs bounds the states that may spill side by side, each with its own buffers.
	mostHotFuncs = 8
)

// A Distinct is a Table with no On inputs, some of whose measures count different values.
//
// Partitioned by key, a few keys would keep few cores busy, and each partition
// would hold most of the values again. So if the first batch has few keys, they
// are hot: their values are partitioned by value, and take a bit each. The table
// still sees every key, for its order, and gets the hot counts at the end.
// Which batch comes first changes only the speed.
type Distinct struct {
	*Table
	// counting lists the funcs that count different values.
	counting []int

	choose  sync.Once
	hot     keys.Table
	hotKeys []*vec.Vector
	// byValue has those of the valueLanes that are used.
	valueLanes int
	byValue    []valueLane
}

type valueLane struct {
	budget *mem.Budget
	// counts has a state for each of Distinct.counting.
	counts []*accum.Distinct
}

// WithHotKeys returns the sink to use in the place of an empty table with no On inputs.
func WithHotKeys(t *Table) *Distinct {
	d := &Distinct{Table: t}
	for i, f := range t.funcs {
		if f.Name == accum.DistinctName {
			d.counting = append(d.counting, i)
		}
	}
	if len(d.counting) > 0 && len(d.counting) <= mostHotFuncs {
		d.valueLanes = spool.MostPartitions(t.env)
	}
	return d
}

// Lanes are those of the table, and then those for hot keys.
func (d *Distinct) Lanes() int { return d.Table.Lanes() + d.valueLanes }

func (d *Distinct) chooseHot(a *mem.Arena, rows int, by []*vec.Vector, entries keys.Entries) {
	if !entries.Distinct || len(by) > 0 && len(entries.Keys) > rows/4 {
		return
	}
	chosen := vec.Sequence(a, 0, min(len(entries.Keys), mostHotKeys))
	d.hot.Intern(a, entries.Take(a, chosen))
	for _, col := range spool.Take(a, by, entries.First[:len(chosen)]) {
		d.hotKeys = append(d.hotKeys, col.Clone(nil))
	}
	d.byValue = make([]valueLane, spool.Partitions(d.env))
	for i := range d.byValue {
		l := &d.byValue[i]
		l.budget = d.env.Budget.Part()
		for range d.counting {
			l.counts = append(l.counts, accum.NewDistinct(d.env, l.budget, len(chosen)))
		}
	}
}

// Worker returns the function that prepares a worker's batches.
func (d *Distinct) Worker() func(*flow.Batch) (flow.Part, error) {
	w := &worker{Table: d.Table}
	if d.valueLanes == 0 {
		return w.prepare
	}
	return func(b *flow.Batch) (flow.Part, error) {
		p, err := w.read(b)
		if err != nil {
			return nil, err
		}
		d.choose.Do(func() {
			d.chooseHot(b.Arena, b.Rows, p.by, new(keys.Compactor).Compact(b.Arena, b.Rows, p.by, false))
		})
		if d.hot.Len() > 0 || !w.code(p) {
			w.compact(p)
		}
		hot := d.divide(p)
		cold, err := w.send(p)
		return func(lane int, scratch *mem.Arena) error {
			switch own := lane - d.Table.Lanes(); {
			case own < 0:
				return cold(lane, scratch)
			case own < len(d.byValue):
				return d.byValue[own].take(scratch, d.env, hot, own)
			}
			return nil
		}, err
	}
}

// hotValues are the values of one func in the rows of hot keys, cut by value.
type hotValues struct {
	spool.Cut
	// encoded and cells are in the order of the cut.
	encoded keys.Encoded
	cells   []int32
}

// divide takes the values of hot keys out of p, and returns them for each func that counts.
func (d *Distinct) divide(p *prepared) (hot []hotValues) {
	if d.hot.Len() == 0 {
		return nil
	}
	a := p.batch.Arena
	cells := d.hot.Find(a, p.keys.Encoded)
	allHot := !slices.Contains(cells, -1)
	if p.of != nil {
		cells = vec.Gather(a, cells, p.of)
	}
	var hotRows, coldRows, coldValues []int32
	if allHot {
		coldRows = []int32{}
	} else {
		isHot := mem.Make[bool](a, len(cells))
		coldValues = mem.Make[int32](a, len(cells))
		for row, cell := range cells {
			isHot[row], coldValues[row] = cell >= 0, int32(row)|^(cell>>31)
		}
		hotRows, coldRows = vec.Where(a, isHot, true), vec.Where(a, isHot, false)
		cells = vec.Gather(a, cells, hotRows)
	}
	for _, f := range d.counting {
		v := p.values[f]
		if allHot {
			p.values[f] = vec.Nulls(a, v.Type, p.batch.Rows)
		} else {
			v, p.values[f] = v.Take(a, hotRows, false), v.Take(a, coldValues, true)
		}
		hot = append(hot, d.cutByValue(a, cells, v))
	}
	if len(d.counting) == len(d.funcs) {
		p.rows = p.take(a, coldRows) // The keys stay, and make their groups with no row.
	}
	return hot
}

func (d *Distinct) cutByValue(a *mem.Arena, cells []int32, v *vec.Vector) hotValues {
	if null := v.NullRows(a); null != nil {
		rows := vec.Where(a, null, false)
		v, cells = v.Take(a, rows, false), vec.Gather(a, cells, rows)
	}
	encoded, of := accum.Repeated(a, v)
	cut := spool.Split(a, encoded, of, len(d.byValue))
	return hotValues{cut, encoded.Take(a, cut.Entries), vec.Gather(a, cells, cut.Rows)}
}

func (l valueLane) take(a *mem.Arena, env *flow.Env, hot []hotValues, lane int) error {
	for i, h := range hot {
		counts, share := l.counts[i], h.Partition(lane)
		if l.budget.Exceeded(env.Threads, counts.Growth(len(share.Entries))) {
			if err := counts.Spill(a); err != nil {
				return err
			}
		}
		from, to := h.RowRange(lane)
		if err := counts.Add(a, h.encoded.Slice(h.EntryRange(lane)), share.Of, h.cells[from:to]); err != nil {
			return err
		}
	}
	return nil
}

// Close adds the counts of the hot keys to the table, and closes that.
func (d *Distinct) Close() error {
	if d.hot.Len() == 0 {
		return d.Table.Close()
	}
	p := &prepared{batch: &flow.Batch{Rows: d.hot.Len(), Arena: d.env.NewArena()}, by: d.hotKeys}
	defer p.batch.Release()
	p.keys = new(keys.Compactor).Compact(p.batch.Arena, d.hot.Len(), p.by, true)
	p.rows = rows{isState: true, values: make([]*vec.Vector, len(d.funcs))}
	for i, f := range d.counting {
		err := d.env.Parallel(len(d.byValue), func(lane int, a *mem.Arena) error {
			_, err := d.byValue[lane].counts[i].Seal(a)
			return err
		})
		if err != nil {
			return err
		}
		all, totals := vec.Sequence(nil, 0, d.hot.Len()), make([]int64, d.hot.Len())
		for _, l := range d.byValue {
			counts, _ := l.counts[i].Result(nil, all)
			for key, n := range vec.Values[int64](counts) {
				totals[key] += n
			}
		}
		p.values[f] = vec.Of(arrow.PrimitiveTypes.Int64, totals, nil)
	}
	if err := d.env.Parallel(d.Table.Lanes(), (&worker{Table: d.Table}).partition(p)); err != nil {
		return err
	}
	return d.Table.Close()
}
