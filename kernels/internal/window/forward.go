package window

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Forward is Backward from the last row to the first, which turns Lag into lead. It holds every row.
func Forward(env *flow.Env, in plan.Schema, by []hashagg.Input, funcs []Func) plan.Operator {
	h := newHeld(env, in)
	h.log.KeepInMemory(env.Budget)
	hold := func(b *flow.Batch) (func() error, error) {
		cols, err := read(b, by, funcs)
		if err != nil {
			return nil, err
		}
		batch, err := h.record(b)
		if err == nil {
			batch.arguments, err = h.log.Append(b.Arena, reversed(b, cols))
		}
		return func() error {
			h.batches = append(h.batches, batch)
			return nil
		}, err
	}
	return plan.Operator{Sink: flow.Ordered(hold, func() error { return nil }), Rest: func() (flow.Scan, error) {
		err := h.computeInReverse(len(by), funcs)
		return h.playWith(func(_ *flow.Worker, b *flow.Batch, batch *heldBatch, _ merged) ([]*vec.Vector, error) {
			return h.log.Read(b.Arena, batch.results)
		}), err
	}}
}

// reversed returns the rows of cols, which are those of b, from the last.
func reversed(b *flow.Batch, cols []*vec.Vector) []*vec.Vector {
	order := vec.Sequence(b.Arena, 0, b.Rows)
	slices.Reverse(order)
	return spool.Take(b.Arena, cols, order)
}

// computeInReverse gives each batch its results.
func (h *held) computeInReverse(keyCount int, funcs []Func) error {
	p, compactors := newPartition(h.env, funcs, keyCount > 0), make([]keys.Compactor, h.env.Threads)
	defer p.budget.Close()
	var turn flow.Turn
	var spilled []*heldBatch
	compute := func(w *flow.Worker, b *flow.Batch, batch *heldBatch, _ merged) ([]*vec.Vector, error) {
		cols, err := h.log.Read(b.Arena, batch.arguments)
		if err != nil {
			return nil, err
		}
		r := rowsOf(b, &compactors[w.ID], cols, keyCount)
		var results []result
		err = turn.Do(b, func() (err error) {
			results, err = p.take(b.Arena, r)
			if results == nil {
				spilled = append(spilled, batch)
			}
			return err
		})
		if results == nil {
			return nil, err
		}
		return p.finish(results, b.Place)
	}
	lastFirst := slices.Clone(h.batches)
	slices.Reverse(lastFirst)
	if err := h.keepResults(&heldScan{batches: lastFirst}, compute); err != nil || spilled == nil {
		return err
	}
	log := spool.NewLog(h.env)
	defer log.Close()
	merger, err := p.spilledResults(log, h.env.Parallel)
	if err != nil {
		return err
	}
	return h.keepResults(&heldScan{batches: spilled, merger: merger}, mergedResults)
}

// keepResults gives the batches of scan their results, which come from the last row to
// the first, or are nil if they are not known yet. Results is given a batch with no columns.
func (h *held) keepResults(scan *heldScan, results resultsOf) error {
	scan.morsel = func(batch *heldBatch, m merged) flow.Morsel {
		return func(w *flow.Worker, _ flow.Emit) error {
			b := w.NewBatch(0)
			defer b.Release()
			b.Rows, b.Last = batch.Rows, true
			cols, err := results(w, b, batch, m)
			if cols != nil {
				batch.results, err = h.log.Append(b.Arena, reversed(b, cols))
			}
			return err
		}
	}
	return flow.Run(h.env, scan, nil, func(*flow.Worker) flow.Emit { return nil })
}
