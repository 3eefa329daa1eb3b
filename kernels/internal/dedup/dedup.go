// Package dedup keeps the first rows of each key, or the last, in input order.
//
//	worker                    a Turn, partitions side by side  worker                 Rest
//	fold repeated keys,    -> each partition gives its rows -> emit the kept rows, -> read the log, without the
//	cut the rest by key       a verdict                        or log the batch       undecided rows that lost
//
// Rows stream on until one is undecided, as all are if the last of a key is wanted. From then on they are logged.
//
// A partition that outgrows the budget takes no new keys. Their rows stay undecided, and the keys
// go to hash streams with the rows' numbers. At the end each stream is replayed into a
// partition of its own, and the rows that win are marked in a bitmap.
//
// Each batch that goes in gives at most one, of a form that does not depend on what was undecided.
package dedup

import (
	"bytes"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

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
	// Eager says that a later step may end the reading, so that no batch must wait for the next.
	Eager bool
}

// A table is one run of a Config.
type table struct {
	Config
	env *flow.Env
	// partitions are made for the first batch.
	partitions []*partition
	start      sync.Once
	log        *spill.Log
	// won has a bit for each row of the input, which is set at the end if the row was undecided and is kept.
	won    mem.Slab[uint64]
	budget *mem.Budget

	// turn guards the partitions and the fields below.
	turn     flow.Turn
	rowsSeen int64
	// logged are in input order. Once there is one, every later batch must follow it.
	logged []*logged
}

// A verdict is what is known of a row.
type verdict uint8

const (
	dropped verdict = iota
	kept
	undecided
)

// New returns the operator of a node that keeps rows as config says.
func New(env *flow.Env, config Config) plan.Operator {
	t := &table{Config: config, env: env, log: spool.NewLog(env), budget: env.Budget.Part()}
	t.log.KeepInMemory(env.Budget)
	return plan.Operator{Transform: func() func(*flow.Batch, flow.Emit) error { return (&worker{table: t}).take }, Rest: t.rest}
}

// A worker gathers the batches of a morsel, and takes one turn for them all. Otherwise
// the next morsel would wait for all that this one does between its batches.
type worker struct {
	*table
	compactor keys.Compactor
	waiting   []*candidates
}

// candidates are the rows of a batch that no other row of it rules out.
type candidates struct {
	// batch has an arena of its own.
	batch *flow.Batch
	cut   spool.Cut
	// keys, rows and verdicts are in the order of the cut.
	keys     keys.Encoded
	rows     []int32
	verdicts []verdict
	// first is the number of the batch's first row.
	first int64
	// logged is nil if the rows stream on.
	logged *logged
}

func (w *worker) take(b *flow.Batch, emit flow.Emit) error {
	cols, err := w.Keys(b)
	if err != nil || w.Rows == 0 {
		return err
	}
	w.start.Do(func() {
		for range spool.Partitions(w.env) {
			w.partitions = append(w.partitions, w.newPartition(0))
		}
	})
	c := &candidates{batch: b.Piece(true)}
	w.waiting = append(w.waiting, c)
	a := c.batch.Arena
	c.keys, c.rows = w.choose(a, b.Rows, w.compactor.Compact(a, b.Rows, cols, false))
	c.cut, c.verdicts = spool.Split(a, c.keys, nil, len(w.partitions)), mem.Zeroed[verdict](a, len(c.rows))
	if len(w.partitions) > 1 {
		c.keys, c.rows = c.keys.Take(a, c.cut.Entries), vec.Gather(a, c.rows, c.cut.Entries)
	}
	const mostWaiting = 32
	room := min(w.env.MemoryLimit/int64(4*flow.BatchBytes*w.env.Threads), mostWaiting)
	if w.Eager || b.Last || int64(len(w.waiting)) >= room || len(w.waiting) == 1 && !b.Defer(func() error { return w.flush(emit) }) {
		return w.flush(emit)
	}
	return nil
}

// choose returns the candidates among n rows, and their keys.
func (t *table) choose(a *mem.Arena, n int, e keys.Entries) (keys.Encoded, []int32) {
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

// flush judges the batches that wait, and passes them on.
func (w *worker) flush(emit flow.Emit) (err error) {
	waiting := w.waiting
	w.waiting = nil
	if len(waiting) > 0 {
		err = w.turn.Do(waiting[len(waiting)-1].batch, func() error { return w.judge(waiting) })
	}
	for _, c := range waiting {
		if err == nil {
			err = w.passOn(c, emit)
		}
		c.batch.Release()
	}
	return err
}

// judge gives the candidates their verdicts, in a turn.
func (t *table) judge(batches []*candidates) error {
	count := 0
	for _, c := range batches {
		c.first, t.rowsSeen, count = t.rowsSeen, t.rowsSeen+int64(c.batch.Rows), count+len(c.rows)
	}
	// The turn waits for its slowest partition, so they all grow at once.
	most := 0
	for _, p := range t.partitions {
		most = max(most, p.ids.Len()+count/len(t.partitions))
	}
	job := func(i int, a *mem.Arena) error {
		if p := t.partitions[i]; p.overflow == nil && p.hasRoomFor(most-p.ids.Len()) {
			p.ids.Reserve(most)
		}
		for _, c := range batches {
			scratch := a.Child()
			from, to := c.cut.EntryRange(i)
			numbers := func() []int64 { return spool.Numbers(scratch, c.first, c.rows[from:to]) }
			err := t.partitions[i].judge(scratch, c.keys.Slice(from, to), numbers, c.verdicts[from:to])
			scratch.Release()
			if err != nil {
				return err
			}
		}
		return nil
	}
	// Fewer keys take less time than waking other threads does.
	const leastShared = 2048
	var err error
	if count >= leastShared && len(t.partitions) > 1 {
		err = t.env.Parallel(len(t.partitions), job)
	} else {
		for i := 0; i < len(t.partitions) && err == nil; i++ {
			err = job(i, batches[0].batch.Arena)
		}
	}
	for _, c := range batches {
		if t.logged != nil || bytes.IndexByte(mem.Cast[byte](c.verdicts), byte(undecided)) >= 0 {
			c.logged = &logged{first: c.first}
			t.logged = append(t.logged, c.logged)
		}
	}
	return err
}

// passOn emits the rows of c that are kept, or logs them with those that may be.
func (t *table) passOn(c *candidates, emit flow.Emit) error {
	b, a := c.batch, c.batch.Arena
	if bytes.Count(mem.Cast[byte](c.verdicts), []byte{byte(dropped)}) == len(c.verdicts) {
		return nil
	}
	verdicts := mem.Make[verdict](a, b.Rows)
	for i, row := range c.rows {
		verdicts[row] = c.verdicts[i]
	}
	// What is taken here must not depend on the verdicts, as those do on the budget.
	var rows []int32
	if len(c.rows) < b.Rows {
		rows = vec.Where(a, vec.Used(a, c.rows, b.Rows), true)
		b, verdicts = b.Take(rows), vec.Gather(a, verdicts, rows)
	}
	b = spool.Compacted(b, t.categories(b))
	if c.logged != nil {
		return c.logged.write(t.log, b, rows, verdicts)
	}
	return emitKept(b, mem.Cast[bool](verdicts), emit)
}

// categories marks the columns of b whose values have an order that counts, and stay if they are unused.
func (t *table) categories(b *flow.Batch) []bool {
	marks := make([]bool, len(b.Cols))
	for i, v := range b.Cols {
		dictionary, ok := t.Types[i].(*arrow.DictionaryType)
		marks[i] = ok && v != nil && (dictionary.Ordered || v.Size <= flow.BatchRows)
	}
	return marks
}

func emitKept(b *flow.Batch, isKept []bool, emit flow.Emit) error {
	if rows := vec.Where(b.Arena, isKept, true); len(rows) < b.Rows {
		b = b.Take(rows)
	}
	return emit(b)
}
