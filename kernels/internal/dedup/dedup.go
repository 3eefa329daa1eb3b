// Package dedup keeps the first rows of each key, or the last, in input order.
//
//	worker                    lane = hash partition      the batch's last lane     Scan
//	fold repeated keys,    -> keys -> a verdict for   -> log the rows that      -> read the log, without the
//	cut the rest by key       each row                   are not dropped           undecided rows that lost
//
// A partition that outgrows the budget takes no new keys. Their rows stay undecided, and the keys
// go to hash streams with the rows' numbers. At the end each stream is replayed into a
// partition of its own, and the rows that win are marked in a bitmap.
//
// Each batch that goes in gives at most one, of a form that does not depend on what was undecided.
package dedup

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

const mostPartitions = 32

// Config says which rows are kept.
type Config struct {
	// Name is that of the step, for the places in errors.
	Name string
	// Types are those of the columns in the schema.
	Types []arrow.DataType
	Keys  func(b *flow.Batch) ([]*vec.Vector, error)
	// Rows is how many of each key are kept. If Last is set it is just one.
	Rows int64
	Last bool
}

// A Table is a flow.Sink. Once it is closed, Scan gives the rows that are kept.
type Table struct {
	Config
	env   *flow.Env
	log   *spill.Log
	lanes []lane
	// batches are in input order; the first lane adds to them.
	batches []*logged
	// won has a bit for each row of the input, which Close sets if the row was undecided and is kept.
	won    mem.Slab[uint64]
	budget *mem.Budget
}

type lane struct {
	*partition
	rowsSeen int64
}

// A verdict is what is known of a row.
type verdict uint8

const (
	dropped verdict = iota
	kept
	undecided
)

// New returns an empty table.
func New(env *flow.Env, config Config) *Table {
	t := &Table{Config: config, env: env, log: spool.NewLog(env), budget: env.Budget.Part()}
	t.log.KeepInMemory(env.Budget)
	for range min(env.Threads, mostPartitions) {
		t.lanes = append(t.lanes, lane{partition: t.newPartition(0)})
	}
	return t
}

// Lanes is the number of partitions.
func (t *Table) Lanes() int { return len(t.lanes) }

// A share is the rows of a batch that may be kept and whose keys fall in one partition.
type share struct {
	keys     keys.Encoded
	rows     []int32
	verdicts []verdict
}

// Worker implements flow.Sink.
func (t *Table) Worker() func(*flow.Batch) (flow.Part, error) {
	var compactor keys.Compactor
	return func(b *flow.Batch) (flow.Part, error) {
		a := b.Arena
		cols, err := t.Keys(b)
		if err != nil || t.Rows == 0 {
			return nil, err
		}
		encoded, rows := t.candidates(a, b.Rows, compactor.Compact(a, b.Rows, cols, false))
		shares := []share{{keys: encoded, rows: rows}}
		if len(t.lanes) > 1 {
			shares = shares[:0]
			for _, s := range spool.Split(a, encoded, nil, len(t.lanes)) {
				shares = append(shares, share{keys: encoded.Take(a, s.Entries), rows: vec.Gather(a, rows, s.Entries)})
			}
		}
		for i := range shares {
			shares[i].verdicts = mem.Zeroed[verdict](a, len(shares[i].rows))
		}
		return t.part(b, shares), nil
	}
}

// candidates returns the rows that no other row of their batch rules out, and their keys.
func (t *Table) candidates(a *mem.Arena, n int, e keys.Entries) (keys.Encoded, []int32) {
	switch {
	case e.Of == nil:
		return e.Encoded, vec.Sequence(a, 0, n)
	case t.Last:
		lasts := mem.Make[int32](a, len(e.Keys))
		for row, entry := range e.Of {
			lasts[entry] = int32(row)
		}
		return e.Encoded, lasts
	case t.Rows == 1:
		return e.Encoded, e.First
	}
	counts, early := mem.Zeroed[int64](a, len(e.Keys)), mem.Make[bool](a, n)
	for row, entry := range e.Of {
		early[row] = counts[entry] < t.Rows
		counts[entry]++
	}
	rows := vec.Where(a, early, true)
	return e.Take(a, vec.Gather(a, e.Of, rows)), rows
}

func (t *Table) part(b *flow.Batch, shares []share) flow.Part {
	record := &logged{file: b.File, notData: b.NotData}
	var done atomic.Int32
	return func(number int, scratch *mem.Arena) error {
		l, s := &t.lanes[number], shares[number]
		if number == 0 {
			record.first, t.batches = l.rowsSeen, append(t.batches, record)
		}
		numbers := func() []int64 { return rowNumbers(scratch, l.rowsSeen, s.rows) }
		err := l.judge(scratch, s.keys, numbers, s.verdicts)
		l.rowsSeen += int64(b.Rows)
		if err != nil || int(done.Add(1)) < len(shares) {
			return err
		}
		verdicts := mem.Zeroed[verdict](scratch, b.Rows)
		for _, s := range shares {
			for i, row := range s.rows {
				verdicts[row] = s.verdicts[i]
			}
		}
		record.handle, err = t.write(scratch, b, verdicts)
		return err
	}
}

func rowNumbers(a *mem.Arena, first int64, rows []int32) []int64 {
	numbers := mem.Make[int64](a, len(rows))
	for i, row := range rows {
		numbers[i] = first + int64(row)
	}
	return numbers
}

// Close decides the rows that are undecided.
func (t *Table) Close() error {
	if t.Last || slices.ContainsFunc(t.lanes, func(l lane) bool { return l.overflow != nil }) {
		t.won.Grow(t.budget, int(t.lanes[0].rowsSeen/64+1))
	}
	// The partitions all give up their memory before any stream needs some.
	err := t.env.Parallel(len(t.lanes), func(i int, _ *mem.Arena) error { return t.lanes[i].finish() })
	for _, l := range t.lanes {
		if streams := l.overflow; streams != nil && err == nil {
			err = t.env.Parallel(streams.Len(), func(i int, a *mem.Arena) error { return t.replay(a, l.partition, i) })
			streams.Close()
		}
	}
	return err
}

func (t *Table) markWon(number int64) { atomic.OrUint64(&t.won.Items[number/64], 1<<(number%64)) }

func (t *Table) hasWon(number int64) bool { return t.won.Items[number/64]>>(number%64)&1 != 0 }
