package hashagg

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A run is the finished groups of a partition, in first-seen order: still in
// it, or as blocks on disk.
type run struct {
	partition *partition
	log       *spill.Log
	handles   []spill.Handle
}

// blocks returns r as the merger takes it. A partition in memory is one block, whose values
// are left where they are.
func (r run) blocks(t *Table) spool.Run[*block] {
	logged := spool.Logged(r.log, r.handles)
	return func() (*block, []int64, error) {
		if p := r.partition; p != nil {
			r.partition = nil
			return &block{partition: p}, p.positions.Items, nil
		}
		cols, positions, err := logged()
		if cols == nil {
			return nil, nil, err
		}
		return new(t.blockOf(cols)), positions, nil
	}
}

// A block is some finished groups.
type block struct {
	// partition, if set, has the groups, and the other fields are unused.
	partition *partition

	positions []int64
	// by is as groupKeys.stored gives it.
	by []*vec.Vector
	// groups and columns have those of each cell, by group, if there are On
	// inputs. Groups count from base. Otherwise each group is a cell.
	groups, columns []int32
	base            int32
	// results has a vector for each func, with a row for each cell.
	results []*vec.Vector
}

// Close finishes the partitions. If one has spilled they all end on disk, to
// leave the memory to the replays.
func (t *Table) Close() error {
	t.extents = make([]accum.Extent, len(t.Measures))
	var spilled, whole []*partition
	for _, l := range t.lanes {
		if l.partition.streams != nil {
			spilled = append(spilled, l.partition)
		} else {
			whole = append(whole, l.partition)
		}
	}
	var log *spill.Log
	if spilled != nil {
		log = spool.NewLog(t.env)
	}
	err := t.env.Parallel(len(t.lanes), func(i int, a *mem.Arena) error {
		if i < len(whole) {
			return t.finish(a, whole[i], log)
		}
		return spilled[i-len(whole)].streams.Flush()
	})
	for _, p := range spilled {
		if err == nil {
			err = t.env.Parallel(p.streams.Len(), func(stream int, a *mem.Arena) error { return t.finishStream(a, p, stream, log) })
		}
		p.streams.Close()
	}
	if err == nil && t.total != nil {
		if err = t.total.Close(); err == nil {
			for i, extent := range t.total.extents {
				t.extents[i] = t.extents[i].With(extent)
			}
		}
	}
	return err
}

// Free gives up the groups of a closed table with no totals, once its result has been read.
func (t *Table) Free() {
	for _, r := range t.runs {
		if r.partition != nil {
			r.partition.budget.Close()
		} else if r.log != nil {
			r.log.Close()
		}
	}
}

func (t *Table) finishStream(a *mem.Arena, parent *partition, stream int, log *spill.Log) error {
	p, err := parent.replay(a, stream)
	if err != nil {
		return err
	}
	if p.streams == nil {
		return t.finish(a, p, log)
	}
	defer p.streams.Close()
	err = p.streams.Flush()
	for stream := 0; stream < p.streams.Len() && err == nil; stream++ {
		err = t.finishStream(a, p, stream, log)
	}
	return err
}

// finish seals p and makes a run of it, in log unless that is nil.
func (t *Table) finish(a *mem.Arena, p *partition, log *spill.Log) error {
	if len(t.By) == 0 && p.groups.Len() == 0 {
		// No rows still have a count.
		empty := message{keys: new(keys.Compactor).Compact(a, 0, nil, false).Encoded, first: []int32{0}}
		empty.isState = true
		if err := p.take(a, empty); err != nil {
			return err
		}
	}
	groups := p.groups.Len()
	p.groups.Seal()
	p.cells.seal(groups)
	extents := make([]accum.Extent, len(p.states))
	for i, state := range p.states {
		var err error
		if extents[i], err = state.Seal(a); err != nil {
			return err
		}
	}
	r, keySize := run{partition: p}, p.groups.TextSize()
	if log != nil {
		var err error
		if r, err = p.writeRun(a, log); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for measure, funcs := range t.funcsOf {
		for _, f := range funcs {
			t.extents[measure] = t.extents[measure].With(extents[f])
		}
	}
	t.runs, t.groups, t.keySize = append(t.runs, r), t.groups+int64(groups), t.keySize+keySize
	return nil
}

func (p *partition) writeRun(a *mem.Arena, log *spill.Log) (run, error) {
	defer p.budget.Close()
	// The merge holds a block of every run: hundreds, and many more at each further level.
	blockBytes := max(min(p.table.env.MemoryLimit/2048/int64(len(p.table.lanes)), 256<<10)>>(3*max(p.level-1, 0)), 4<<10)
	r, groups := run{log: log}, len(p.positions.Items)
	step := int(max(1, blockBytes*int64(groups)/max(p.budget.State(), 1)))
	for from := 0; from < groups; from += step {
		scratch := a.Child()
		b, err := p.block(scratch, from, min(from+step, groups))
		if err == nil {
			var handle spill.Handle
			handle, err = log.Append(scratch, b.vectors(scratch))
			r.handles = append(r.handles, handle)
		}
		scratch.Release()
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

func (p *partition) block(a *mem.Arena, from, to int) (block, error) {
	groups := vec.Sequence(a, from, to)
	b, cells := block{positions: p.positions.Items[from:to], by: p.groups.stored(a, groups), base: int32(from)}, groups
	if len(p.table.On) > 0 {
		cells, b.groups, b.columns = p.cells.cellsOf(a, from, to)
		cells = mem.Clone(a, cells)
	}
	for _, state := range p.states {
		v, err := state.Result(a, cells)
		if err != nil {
			return b, err
		}
		b.results = append(b.results, v)
	}
	return b, nil
}

func (b block) vectors(a *mem.Arena) []*vec.Vector {
	cols := []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int64, b.positions, nil), nil, nil}
	if b.groups != nil {
		groups := mem.Clone(a, b.groups)
		for i := range groups {
			groups[i] -= b.base
		}
		cols[1], cols[2] = vec.Of(arrow.PrimitiveTypes.Int32, groups, nil), vec.Of(arrow.PrimitiveTypes.Int32, b.columns, nil)
	}
	return slices.Concat(cols, b.by, b.results)
}

func (t *Table) blockOf(cols []*vec.Vector) block {
	results := len(cols) - len(t.funcs)
	b := block{positions: vec.Values[int64](cols[0]), by: cols[3:results], results: cols[results:]}
	if cols[1] != nil {
		b.groups, b.columns = vec.Values[int32](cols[1]), vec.Values[int32](cols[2])
	}
	return b
}

// slice returns the groups from, up to but without to, with their values.
func (b *block) slice(a *mem.Arena, from, to int) (block, error) {
	if b.partition != nil {
		return b.partition.block(a, from, to)
	}
	s := block{positions: b.positions[from:to], by: spool.Slice(a, b.by, from, to), base: int32(from)}
	if b.groups != nil {
		from, _ = slices.BinarySearch(b.groups, int32(from))
		to, _ = slices.BinarySearch(b.groups, int32(to))
		s.groups, s.columns = b.groups[from:to], b.columns[from:to]
	}
	for _, result := range b.results {
		s.results = append(s.results, result.Slice(a, from, to).Flat(a))
	}
	return s, nil
}
