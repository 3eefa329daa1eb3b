package window

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A block is some rows of results: their numbers, and then a vector for each function.
type block = []*vec.Vector

// A run is the results of one stream, as blocks on disk, in the order of their numbers.
type run struct {
	log     *spill.Log
	handles []spill.Handle
}

// add writes b, in pieces small enough for a merge to hold one of every run.
func (r *run) add(env *flow.Env, a *mem.Arena, b block) error {
	const leastBytes, mostBytes = 4 << 10, 128 << 10
	size, count := 0, b[0].Rows()
	for _, v := range b {
		size += spool.ValueBytes(v)
	}
	step := max(1, int(min(max(env.MemoryLimit/4096, leastBytes), mostBytes))*count/size)
	for from := 0; from < count; from += step {
		handle, err := r.log.Append(a, spool.Slice(a, b, from, min(from+step, count)))
		if err != nil {
			return err
		}
		r.handles = append(r.handles, handle)
	}
	return nil
}

// spilledResults works through the streams of p, and returns the merger of their results,
// which it keeps in log. The parameter each runs a job for every stream, as Env.Parallel does.
func (p *partition) spilledResults(log *spill.Log, each func(n int, job func(int, *mem.Arena) error) error) (*spool.Merger[block], error) {
	defer p.streams.Close()
	if err := p.streams.Flush(); err != nil {
		return nil, err
	}
	runs := make([]spool.Run[block], p.streams.Len())
	err := each(len(runs), func(stream int, a *mem.Arena) error {
		out := &run{log: log}
		err := p.replay(a, stream, out)
		runs[stream] = spool.Logged(log, out.handles)
		return err
	})
	if err != nil {
		return nil, err
	}
	return spool.NewMerger(runs)
}

// replay gives a stream to a partition of its own, which may spill again, and adds the results to out.
func (p *partition) replay(a *mem.Arena, stream int, out *run) error {
	child := newPartition(p.env, p.funcs, p.level+1 < spool.MaxLevel && !p.streams.HasOneHash(stream))
	child.level = p.level + 1
	defer child.budget.Close()
	err := p.streams.Replay(a, stream, func(a *mem.Arena, c spool.Chunk) error {
		r := rowsOfChunk(a, c)
		results, err := child.take(a, r)
		if results == nil || r.isHistory {
			return err
		}
		values, err := child.finish(results, func(row int) fault.Place { return placeOf(r.numbers[row]) })
		if err != nil {
			return err
		}
		return out.add(p.env, a, append(block{vec.Of(arrow.PrimitiveTypes.Int64, r.numbers, nil)}, values...))
	})
	if err != nil || child.streams == nil {
		return err
	}
	return child.addSpilled(a, out)
}

// placeOf names a spilled row by its number, as its file and line are not kept.
func placeOf(number int64) fault.Place {
	return fault.Place{File: "the input of derive", Row: number + 1}
}

// addSpilled adds the results of p's streams to out, on one goroutine.
func (p *partition) addSpilled(a *mem.Arena, out *run) error {
	log := spool.NewLog(p.env)
	defer log.Close()
	merger, err := p.spilledResults(log, func(n int, job func(int, *mem.Arena) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = job(i, a)
		}
		return err
	})
	for err == nil {
		var m merged
		m, err = merger.Cut(flow.BatchRows / 8) // Fewer rows than a batch has, as they may be wide.
		if m.Rows == 0 {
			break
		}
		scratch := a.Child()
		var b block
		b, err = spool.Columns(scratch, m, 0)
		if err == nil {
			err = out.add(p.env, scratch, b)
		}
		scratch.Release()
	}
	return err
}

// merged are rows that a merger has cut from its runs, and that are yet to be put in order.
type merged = spool.Batch[block]
