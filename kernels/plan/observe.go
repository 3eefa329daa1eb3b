package plan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// observations hold the evidence that each worker has on some columns.
type observations struct {
	ids []columnID
	// byWorker is nil for a worker that has had no rows, but never for the first.
	byWorker [][]*cells.Evidence
	// spellings are those that were found before, and that the cells are given.
	spellings spellings
	// respells is set if any of them changes a cell. Otherwise no batch need look them up.
	respells bool
}

// observe starts observations of those of ids that are not known yet. The others have no evidence.
func (g *graph) observe(ids []columnID, workers int, found spellings) observations {
	seen := observations{ids: ids, byWorker: make([][]*cells.Evidence, workers), spellings: spellings{}}
	for _, id := range ids {
		if known := g.stage.known[id]; known != nil {
			seen.spellings[id] = known.Spelled()
		} else {
			seen.spellings[id] = found[id]
		}
	}
	seen.respells = seen.spellings.any((*cells.Spelling).Respells)
	seen.of(g, 0)
	return seen
}

// of returns the evidence of a worker. Calls never overlap.
func (seen observations) of(g *graph, worker int) []*cells.Evidence {
	if seen.byWorker[worker] == nil {
		seen.byWorker[worker] = make([]*cells.Evidence, len(seen.ids))
		for i, id := range seen.ids {
			if g.stage.known[id] == nil {
				seen.byWorker[worker][i] = cells.NewEvidence(g.column(id).Untyped)
			}
		}
	}
	return seen.byWorker[worker]
}

// cellsOf returns the cells of the column at i, in the spelling of them all, and
// tells its evidence, which may be nil, what file they are from.
func (seen observations) cellsOf(b *flow.Batch, i int, evidence *cells.Evidence) *vec.Vector {
	if evidence != nil {
		evidence.EnterFile(b.File)
	}
	id := seen.ids[i]
	if seen.respells && seen.spellings[id].Respells() {
		return seen.spellings[id].Respell(b.Arena, b.Cols[id.position], b.File)
	}
	return b.Cols[id.position]
}

// merged returns the evidence of all the workers.
func (seen observations) merged(g *graph) map[columnID]*cells.Evidence {
	merged := map[columnID]*cells.Evidence{}
	for i, id := range seen.ids {
		if seen.byWorker[0][i] != nil {
			merged[id] = cells.NewEvidence(g.column(id).Untyped)
			for _, own := range seen.byWorker {
				if own != nil {
					merged[id].Merge(own[i])
				}
			}
		}
	}
	return merged
}

// learn takes in observations of every value. If those are of cells that have to be
// respelled, it returns the spellings to observe them again with.
func (g *graph) learn(seen observations) (differing spellings) {
	merged, found := seen.merged(g), seen.spellings
	if !slices.ContainsFunc(seen.ids, func(id columnID) bool { return merged[id] != nil && found[id] != nil }) {
		found = g.findSpellings(merged)
		if found.any((*cells.Spelling).Respells) {
			return found
		}
	}
	for id, all := range merged {
		all.Follow(found[id])
		g.stage.known[id] = all
	}
	return nil
}

// settle scans columns of one origin for their types alone, in the spellings found so far.
func (g *graph) settle(ids []columnID, found spellings) error {
	seen := g.observe(ids, g.env.Threads, found)
	defer g.env.RollBack(g.env.Save())
	var workers atomic.Int64
	err := g.probe(g.env, ids, nil, Operator{Transform: func() func(*flow.Batch, flow.Emit) error {
		own := seen.of(g, int(workers.Add(1)-1)%len(seen.byWorker))
		return func(b *flow.Batch, _ flow.Emit) error {
			undecided := false
			for i, evidence := range own {
				if evidence != nil {
					evidence.Observe(b.Arena, seen.cellsOf(b, i, evidence).Flat(b.Arena), spotOf(b))
					undecided = undecided || !evidence.DefinitelyText()
				}
			}
			if !undecided {
				return flow.ErrEnough
			}
			return nil
		}
	}})
	// The run itself reports a fault in the input, if it reads that far and finds no earlier one.
	if err != nil && !isDataError(err) {
		return err
	}
	if differing := g.learn(seen); differing != nil {
		return g.settle(ids, differing)
	}
	if err := g.keepKeysApart(ids); err != nil {
		return err
	}
	return context.Cause(g.env.Context)
}
