// Package spool is the one way to partition rows and spill them. A step that may
// outgrow memory cuts its rows apart, works on one part at a time, and merges the results:
//
//	chunks -> Streams 0..n-1 -> the step, a stream at a time -> runs -> Merger -> rows in input order
//	          (in memory while the budget allows, then on disk)
//
// Streams take rows with whatever columns the caller chooses, and the number of a stream
// for each: a Hive folder, or a range of a sort key. Each stream gives its rows back in the order
// in which they came. HashStreams choose the stream by a key's hash, for steps that need equal keys
// together; a stream that is still too large is cut again at the next level, by other bits.
//
// A step that must keep input order carries each row's number as a column. What it makes of one
// stream is then a run, ordered by that number, and a Merger interleaves the runs.
//
// Split does the same cutting for one batch in memory, to share it among lanes.
package spool

import (
	"context"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// NewLog returns a temporary file that is closed with the attempt, if not before.
func NewLog(env *flow.Env) *spill.Log {
	log := spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)
	env.Enlist(log)
	return log
}

// ReadEach gives batches of a log to visit, each in an arena that is then freed.
func ReadEach(env *flow.Env, a *mem.Arena, log *spill.Log, handles []spill.Handle, visit func(*mem.Arena, []*vec.Vector) error) error {
	for _, handle := range handles {
		if err := context.Cause(env.Context); err != nil {
			return err
		}
		scratch := a.Child()
		cols, err := log.Read(scratch, handle)
		if err == nil {
			err = visit(scratch, cols)
		}
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// InPieces calls visit for the ids below n, a batch at a time, each in an arena
// that is then freed.
func InPieces(a *mem.Arena, n int, visit func(scratch *mem.Arena, ids []int32) error) error {
	for from := 0; from < n; from += flow.BatchRows {
		scratch := a.Child()
		err := visit(scratch, vec.Sequence(scratch, from, min(from+flow.BatchRows, n)))
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
