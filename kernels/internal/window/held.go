package window

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// held are batches that wait for their results, in input order.
type held struct {
	env     *flow.Env
	log     *spill.Log
	batches []*heldBatch
	// dictionaries marks the columns of that type.
	dictionaries []bool
}

type heldBatch struct {
	spool.Recording
	// Only Forward has arguments, which start with the keys, and results.
	arguments, results spill.Handle
}

func newHeld(env *flow.Env, in plan.Schema) *held {
	return &held{env: env, log: spool.NewLog(env), dictionaries: in.Dictionaries()}
}

// record writes b. Workers may call it side by side, and then add the result to batches in order.
func (h *held) record(b *flow.Batch) (*heldBatch, error) {
	recording, err := spool.Record(h.log, spool.Compacted(b, h.dictionaries))
	return &heldBatch{Recording: recording}, err
}

// A heldScan has a morsel for each of some held batches.
type heldScan struct {
	batches []*heldBatch
	// merger, if set, has results for the rows of the batches. Each morsel is given its own.
	merger *spool.Merger[block]
	morsel func(batch *heldBatch, results merged) flow.Morsel
	// owned are the logs and the state that are closed with the scan.
	owned []interface{ Close() }
}

func (s *heldScan) Close() error {
	for _, resource := range s.owned {
		resource.Close()
	}
	return nil
}

func (s *heldScan) Next() (_ flow.Morsel, err error) {
	if len(s.batches) == 0 {
		return nil, nil
	}
	batch := s.batches[0]
	s.batches = s.batches[1:]
	var results merged
	if s.merger != nil {
		results, err = s.merger.Cut(batch.Rows)
		if err != nil {
			return nil, err
		}
	}
	return s.morsel(batch, results), nil
}

// play returns the scan of all the batches.
func (h *held) play() *heldScan {
	return &heldScan{batches: h.batches, morsel: func(batch *heldBatch, _ merged) flow.Morsel {
		return func(w *flow.Worker, emit flow.Emit) error { return batch.Play(h.log, w, emit) }
	}}
}

// resultsOf gives the results of a held batch, in the memory of b.
type resultsOf func(w *flow.Worker, b *flow.Batch, batch *heldBatch, m merged) ([]*vec.Vector, error)

func mergedResults(_ *flow.Worker, b *flow.Batch, _ *heldBatch, m merged) ([]*vec.Vector, error) {
	return spool.Columns(b.Arena, m, 1)
}

// playWith returns the last scan of the batches, each with its results. Owned are closed with it.
func (h *held) playWith(results resultsOf, owned ...interface{ Close() }) *heldScan {
	return &heldScan{batches: h.batches, owned: append(owned, h.log), morsel: func(batch *heldBatch, m merged) flow.Morsel {
		return func(w *flow.Worker, emit flow.Emit) error {
			return batch.Play(h.log, w, func(b *flow.Batch) error {
				cols, err := results(w, b, batch, m)
				if err != nil {
					return err
				}
				return emit(b.With(slices.Concat(b.Cols, cols)))
			})
		}
	}}
}

// playWithSpilled is playWith for the results of p, which has spilled just the rows of the batches.
func (h *held) playWithSpilled(p *partition) (_ flow.Scan, err error) {
	log := spool.NewLog(h.env)
	scan := h.playWith(mergedResults, log)
	scan.merger, err = p.spilledResults(log, h.env.Parallel)
	return scan, err
}
