package hashjoin

import (
	"math"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// mostRows and mostText keep positions in a table within 31 bits.
const mostRows, mostText = 1 << 30, 1 << 30

// A table is the stored rows of the right side, or of one partition of it.
// They are in cols until those outgrow the budget, and then all in streams.
type table struct {
	env    *flow.Env
	budget *mem.Budget
	// level is the number of times that its rows have been partitioned.
	level int
	// cols start with the key. Those that no step reads are nil.
	cols    []*column
	rows    int
	streams *spool.HashStreams
	// least and greatest bound keys that are integers.
	least, greatest int64
	// reserved has been charged for the index that is yet to be built.
	reserved int64

	// Rows count from 1 in the index, so that 0 is none. It is direct, with the first
	// row of each integer from least on, or else it is shards.
	direct mem.Slab[int32]
	shards []shard
	// next has the following row of each row's key. It is empty if no key repeats.
	next mem.Slab[int32]
}

func newTable(r *rightSide, level int) *table {
	return &table{env: r.join.env, budget: r.join.budget.Part(), level: level, least: math.MaxInt64, greatest: math.MinInt64}
}

func (t *table) free() {
	t.budget.Close()
	if t.streams != nil {
		t.streams.Close()
	}
}

// add stores rows, whose keys have no Index and no nulls. Version tags them if they go to disk.
func (t *table) add(a *mem.Arena, cols []*vec.Vector, version int) error {
	if t.streams == nil && t.isFull() {
		if err := t.spill(a, version); err != nil {
			return err
		}
	}
	if t.streams != nil {
		return t.streams.Add(a, keys.Encode(a, cols[0]), spool.Chunk{Entries: cols, Tag: version})
	}
	if t.cols == nil {
		t.cols = make([]*column, len(cols))
	}
	for i, v := range cols {
		if v == nil {
			continue
		}
		if t.cols[i] == nil {
			t.cols[i] = &column{budget: t.budget}
		}
		t.cols[i].append(a, v)
	}
	t.rows += cols[0].Size
	size := keys.ReservedBytes(t.rows) + 5*int64(t.rows)
	if cols[0].Layout() == vec.Fixed {
		least, greatest := bulk.Extremes(vec.Values[int64](cols[0]))
		t.least, t.greatest = min(t.least, least), max(t.greatest, greatest)
	} else {
		size += int64(len(t.cols[0].data.Items))
	}
	if t.isDense() {
		size = 4 * (t.greatest - t.least + 1)
	}
	t.reserve(size)
	return nil
}

func (t *table) reserve(bytes int64) {
	t.budget.Charge(bytes - t.reserved)
	t.reserved = bytes
}

// isFull reports whether the rows should go to disk before more come.
func (t *table) isFull() bool {
	if t.rows == 0 || t.level > spool.MaxLevel {
		return false
	}
	for _, c := range t.cols {
		if c != nil && c.offsets.Items != nil && len(c.data.Items) > mostText {
			return true
		}
	}
	peers := t.env.Threads
	if t.level == 0 {
		peers = 1
	}
	return t.rows > mostRows || t.budget.Exceeded(peers, 0)
}

func (t *table) spill(a *mem.Arena, version int) error {
	t.streams = spool.NewHashStreams(t.env, t.level)
	if t.level == 0 {
		defer func() { t.streams.Spawn = t.env.Spawn }()
	}
	defer t.budget.Close()
	step := int(min(max(flow.BatchBytes/4*int64(t.rows)/t.budget.State(), 1), flow.BatchRows))
	for from := 0; from < t.rows; from += step {
		scratch := a.Child()
		cols, err := t.take(scratch, 0, vec.Sequence(scratch, from, min(from+step, t.rows)))
		if err == nil {
			err = t.add(scratch, cols, version)
		}
		scratch.Release()
		if err != nil {
			return err
		}
	}
	t.cols = nil
	return nil
}

// decode replaces the codes in column i with their values or, if those might not fit, spills the rows as they are.
func (t *table) decode(a *mem.Arena, i int, d *store.Dictionary, version int) error {
	if t.cols == nil {
		return nil
	}
	_, widest := measure(a, []*vec.Vector{d.Values})
	if size := int64(t.rows) * int64(widest+4); size > mostText || t.budget.Exceeded(1, size) {
		return t.spill(a, version)
	}
	codes := t.cols[i]
	defer codes.free()
	t.cols[i] = &column{budget: t.budget}
	return spool.InPieces(a, t.rows, func(scratch *mem.Arena, rows []int32) error {
		t.cols[i].append(scratch, d.Decode(scratch, codes.vector().Take(scratch, rows, false)))
		return nil
	})
}

// take returns rows of the columns from position from on.
func (t *table) take(a *mem.Arena, from int, rows []int32) (cols []*vec.Vector, err error) {
	cols = make([]*vec.Vector, len(t.cols)-from)
	for i, c := range t.cols[from:] {
		if c != nil && err == nil {
			cols[i], err = c.take(a, rows)
		}
	}
	return cols, err
}
