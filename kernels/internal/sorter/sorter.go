// Package sorter is a stable external merge sort.
//
//	worker               lane                 any worker          Scan.Next           morsel
//	normalise the keys   number dictionary    sort a run, and     choose the pieces   sort their keys, and
//	copy the batch    -> values, fill a run -> log it in blocks -> of blocks that   -> move their rows
//	                                                              come next
//
// A run is small enough to be sorted in cache, and the merge reads each one front to back, so
// no step waits for memory row by row. The log stays in memory while the budget allows.
//
// Where runs and blocks end depends on the memory limit and on timing. The batches that
// come out do not: their sizes and dictionaries follow from the input alone.
package sorter

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Config describes a sort.
type Config struct {
	// Types are those of the columns in the schema. Untyped text may arrive with another.
	Types []arrow.DataType
	Keys  func(b *flow.Batch) (order.Keys, error)
	// Limit is the number of rows that are wanted, or math.MaxInt64 for all.
	Limit int64
}

func (c Config) isLimited() bool { return c.Limit < math.MaxInt64 }

// A Sorter is a flow.Sink. Once it is closed, Scan gives the rows in order.
type Sorter struct {
	Config
	env    *flow.Env
	limits limits
	log    *spill.Log
	// reserved is charged for the runs in the making, and later for the blocks being merged.
	reserved *mem.Budget

	// The lane owns these until Close.
	dictionaries []*store.Dictionary
	filling      *unsorted
	runs         []*run
	sizes        sizeCounts
	// notData has the errors of the batches that are not data. Their rows carry a position in
	// it, in one more column after those of the schema, which is nil for other batches.
	notData []error

	// sorting counts the runs that other workers have been given.
	sorting atomic.Int32
	cutoff  cutoff
}

// New returns an empty sorter.
func New(env *flow.Env, config Config) *Sorter {
	s := &Sorter{Config: config, env: env, limits: limitsFor(env, config), log: spool.NewLog(env), reserved: env.Budget.Part()}
	s.log.KeepInMemory(env.Budget)
	s.reserved.Charge(s.limits.reserved)
	// Dictionaries do not spill, so the number of values in them all is bounded.
	const valuesInAll = 64 << 10
	for _, t := range config.Types {
		d := store.NewDictionary(s.reserved, t, min(flow.BatchRows/2, valuesInAll/len(s.Types)))
		if !d.IsType && s.isLimited() {
			d.Overflow() // Which rows get as far as the dictionary would depend on timing.
		}
		s.dictionaries = append(s.dictionaries, d)
	}
	return s
}

// isCoded reports whether every row of a column has a code, once the sorter is closed.
func (s *Sorter) isCoded(column int) bool {
	return s.dictionaries[column].Values != nil && !s.dictionaries[column].Overflowed()
}

// Lanes implements flow.Sink.
func (*Sorter) Lanes() int { return 1 }

// A chunk is the rows of one batch.
type chunk struct {
	keys order.Keys
	cols []*vec.Vector
	// codes has, for a column in a dictionary, the code of each value of its vector.
	// Of that vector only the Index is kept.
	codes [][]int32
	// copied marks the columns, and then the keys, that no longer lie in the batch's memory.
	copied []bool
}

func (c *chunk) rows() int { return c.keys[0].Size }

// Worker implements flow.Sink.
func (s *Sorter) Worker() func(*flow.Batch) (flow.Part, error) {
	var table keys.Table
	return func(b *flow.Batch) (flow.Part, error) {
		a := b.Arena
		sortKeys, err := s.Keys(b)
		if err != nil {
			return nil, err
		}
		c := &chunk{keys: sortKeys, cols: append(make([]*vec.Vector, 0, len(b.Cols)+1), b.Cols...)}
		for i, v := range c.cols {
			if v != nil && v.Layout() == vec.Nested {
				c.cols[i] = v.Clone(a) // Only a copy tells its size.
			}
		}
		sizes := countSizes(a, b.Rows, c.cols)
		values := make([]keys.Encoded, len(c.cols))
		for i, v := range c.cols {
			if v != nil {
				c.cols[i], values[i] = indexed(a, s.dictionaries[i], &table, v)
			}
		}
		if cutoff := s.cutoff.keys.Load(); cutoff != nil {
			c.take(a, sortKeys.Before(a, *cutoff))
		}
		own := c.copyEarly(a, values)
		return func(_ int, scratch *mem.Arena) error {
			s.sizes.add(sizes)
			return s.add(scratch, c, own, values, b.NotData)
		}, nil
	}
}

// indexed returns the rows of v with an Index, and the keys of its values. If v is not
// worth a place in d, it comes back as it is, with no keys.
func indexed(a *mem.Arena, d *store.Dictionary, table *keys.Table, v *vec.Vector) (*vec.Vector, keys.Encoded) {
	switch {
	case d.Overflowed():
	case v.Index != nil && v.Size <= d.MostValues && (d.IsType || v.Repeats() || v.Shared != 0):
		return v, store.ExactKeys(a, v)
	case v.Layout() == vec.Text || d.IsType:
		v = v.Flat(a)
		all := store.ExactKeys(a, v)
		table.Reset()
		ids, firsts := table.Intern(a, all)
		return v.Take(a, firsts, false).Flat(a).Take(a, ids, false), all.Take(a, firsts)
	}
	return v, keys.Encoded{}
}

func (c *chunk) take(a *mem.Arena, rows []int32) {
	c.cols, c.keys = spool.Take(a, c.cols, rows), spool.Take(a, c.keys, rows)
	for i, key := range c.keys {
		c.keys[i] = key.Flat(a)
	}
}

// copyEarly copies c while it is in cache, to an arena that lasts as long as a unless it
// is retained. It returns nil for a chunk that is too small to fill one.
func (c *chunk) copyEarly(a *mem.Arena, values []keys.Encoded) *mem.Arena {
	const leastValues = 16 << 10
	c.copied = make([]bool, len(c.cols)+1)
	if c.rows()*(len(c.cols)+len(c.keys)) < leastValues {
		return nil
	}
	own := a.Sibling()
	c.copyTo(own, a, func(column int) bool { return values[column].Keys != nil })
	a.Hold(own.Claim(), own.Release)
	return own
}

// copyTo moves to a what still lies in the batch's memory.
func (c *chunk) copyTo(a, scratch *mem.Arena, isCoded func(column int) bool) {
	clone := func(v *vec.Vector) *vec.Vector {
		if v.Layout() == vec.Text {
			v = v.Flat(scratch)
		}
		return v.Clone(a)
	}
	for i, v := range c.cols {
		switch {
		case v == nil || c.copied[i]:
		case isCoded(i):
			c.cols[i] = new(*v)
			c.cols[i].Index = mem.Clone(a, v.Index)
		default:
			c.cols[i] = clone(v)
		}
		c.copied[i] = true
	}
	if last := len(c.cols); !c.copied[last] {
		for i, key := range c.keys {
			c.keys[i] = clone(key)
		}
		c.copied[last] = true
	}
}

// add puts c, which may lie partly in own, at the end of the run that is being filled.
func (s *Sorter) add(scratch *mem.Arena, c *chunk, own *mem.Arena, values []keys.Encoded, notData error) error {
	c.codes = make([][]int32, len(c.cols)+1)
	for i, v := range c.cols {
		if v == nil {
			continue
		}
		if values[i].Keys == nil {
			s.dictionaries[i].Overflow()
		} else if codes := s.dictionaries[i].Encode(scratch, v, values[i]); codes != nil {
			c.codes[i] = slices.Clone(codes)
		} else {
			c.copied[i] = false
		}
	}
	if c.rows() == 0 {
		return nil
	}
	// A run has a column either as codes or as values.
	if s.filling != nil && !s.filling.chunks[0].isCodedLike(c) {
		if err := s.closeRun(scratch); err != nil {
			return err
		}
	}
	if s.filling == nil {
		s.filling = &unsorted{arena: scratch.Sibling()}
	}
	u := s.filling
	if own != nil {
		u.arena.Keep(own)
	}
	c.copyTo(u.arena, scratch, func(column int) bool { return c.codes[column] != nil })
	c.cols = append(c.cols, nil)
	if notData != nil {
		c.cols[len(s.Types)] = vec.Of(arrow.PrimitiveTypes.Int32, mem.Filled(u.arena, c.rows(), int32(len(s.notData))), nil)
		s.notData = append(s.notData, notData)
	}
	u.add(c)
	if u.rows < s.limits.runRows && u.bytes < s.limits.runBytes {
		return nil
	}
	return s.closeRun(scratch)
}

func (c *chunk) isCodedLike(other *chunk) bool {
	for i, codes := range c.codes {
		if (codes == nil) != (other.codes[i] == nil) {
			return false
		}
	}
	return true
}

// closeRun has the run that was being filled sorted: by any worker, or here if there is
// no memory to fill another meanwhile.
func (s *Sorter) closeRun(scratch *mem.Arena) error {
	u, r := s.filling, new(run)
	s.filling, s.runs = nil, append(s.runs, r)
	job := func(a *mem.Arena) error {
		defer s.sorting.Add(-1)
		defer u.arena.Release()
		return s.sortRun(a, u, r)
	}
	if int(s.sorting.Add(1)) >= s.limits.runsAtOnce {
		return job(scratch)
	}
	return s.env.Spawn(job)
}

// Close implements flow.Sink.
func (s *Sorter) Close() error {
	for _, d := range s.dictionaries {
		d.Seal()
	}
	if s.filling != nil {
		scratch := s.env.NewArena()
		err := flow.Guard(func() error { return s.closeRun(scratch) })
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return s.mergeDown()
}
