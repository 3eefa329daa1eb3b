package plan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// errWrongGuess drops an attempt whose types have turned out otherwise. Users
// see it only if that happens when all the values were known.
var errWrongGuess = errors.New("the input changed while it was being read; run again when it is complete")

// observations hold the evidence that each worker has on some columns.
type observations struct {
	ids []columnID
	// byWorker is nil for a worker that has had no rows, but never for the first.
	byWorker [][]*cells.Evidence
	// spellings are those that were found before, and that the cells are given.
	spellings spellings
}

// observe starts observations of those of ids that are not known yet. The others have no evidence.
func (g *graph) observe(ids []columnID, workers int, found spellings) observations {
	seen := observations{ids, make([][]*cells.Evidence, workers), spellings{}}
	for _, id := range ids {
		if known := g.stage.known[id]; known != nil {
			seen.spellings[id] = known.Spelled()
		} else {
			seen.spellings[id] = found[id]
		}
	}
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
	if spelling := seen.spellings[id]; spelling.Respells() {
		return spelling.Respell(b.Arena, b.Cols[id.position], b.File)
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

// A parser is a parse node at work: it gathers evidence and converts columns.
type parser struct {
	*Node
	seen observations
	// misfitAt is the first morsel with a value that a guess cannot hold, and
	// stoppedAt the first in which a later node wanted no more rows.
	misfitAt, stoppedAt atomic.Int64
}

func newParser(env *flow.Env, n *Node) *parser {
	ids := make([]columnID, len(n.parsed))
	for i, c := range n.parsed {
		ids[i] = c.id
	}
	p := &parser{Node: n, seen: n.graph.observe(ids, env.Threads, nil)}
	p.misfitAt.Store(math.MaxInt64)
	p.stoppedAt.Store(math.MaxInt64)
	return p
}

func (c parsedColumn) isUnsure() bool {
	return slices.ContainsFunc(c.guesses, func(g *guess) bool { return !g.certain })
}

// before returns the work of one worker, ahead of emit. After a misfit it only
// gathers evidence, as the attempt will be dropped.
func (p *parser) before(w *flow.Worker, emit flow.Emit) flow.Emit {
	seen := p.seen.of(p.graph, w.ID)
	return func(b *flow.Batch) error {
		morsel := int64(b.Morsel())
		b = b.With(slices.Clone(b.Cols))
		for i, c := range p.parsed {
			b.Cols[c.id.position] = p.seen.cellsOf(b, i, seen[i])
			err := c.check(b, seen[i], morsel >= p.misfitAt.Load())
			if err != nil && !c.isUnsure() {
				return b.Explain(p.Schema.Columns[c.id.position].Name, err)
			} else if err != nil {
				storeMin(&p.misfitAt, morsel)
			}
		}
		if morsel >= p.misfitAt.Load() {
			return nil
		}
		err := emit(b)
		if errors.Is(err, flow.ErrEnough) {
			storeMin(&p.stoppedAt, morsel)
		}
		return err
	}
}

// check shows the column's cells to evidence, which may be nil, and converts
// them unless the attempt is lost.
func (c parsedColumn) check(b *flow.Batch, evidence *cells.Evidence, lost bool) error {
	var watch *cells.Watch
	if evidence != nil {
		evidence.OnlySummed = len(c.guesses) == 1 && c.guesses[0].form == Numbers
		watch = &cells.Watch{Evidence: evidence, Spot: spotOf(b)}
	}
	text := b.Cols[c.id.position]
	for _, g := range c.guesses {
		// Only a declared type or a guess that must stand can be wrong unnoticed.
		needed := g == c.conversion || c.conversion == nil && (g.plan.IsDeclared() || !g.certain)
		if lost || !needed || g.plan.IsText() {
			continue
		}
		text = text.Flat(b.Arena)
		converted, err := g.plan.Convert(b.Arena, text, watch)
		if err != nil {
			return err
		}
		watch = nil
		if g == c.conversion {
			b.Cols[c.id.position] = converted
		}
	}
	if watch != nil && !evidence.DefinitelyText() {
		evidence.Observe(b.Arena, text.Flat(b.Arena), watch.Spot)
	}
	return nil
}

func storeMin(least *atomic.Int64, to int64) {
	for old := least.Load(); to < old && !least.CompareAndSwap(old, to); {
		old = least.Load()
	}
}

// verify returns errWrongGuess if the attempt has to be made again. It is called
// after each pass, with whether more rows may come and whether the data was at fault.
func (p *parser) verify(more, failed bool) error {
	g := p.graph
	stopped := p.stoppedAt.Load() < math.MaxInt64
	misfit := p.misfitAt.Load() < math.MaxInt64 && p.misfitAt.Load() <= p.stoppedAt.Load()
	switch {
	case !failed && !stopped && !more:
		if differing := g.learn(p.seen); differing != nil {
			g.env.AbortAll()
			return cmp.Or(g.settleWith(p.seen.ids, differing), errWrongGuess)
		}
	case misfit || failed && slices.ContainsFunc(p.parsed, parsedColumn.isUnsure) || stopped && p.mixedSpellings():
		// The fault may be an effect of the guess. The attempt is lost either way.
		g.env.AbortAll()
		if err := g.settle(p.seen.ids); err != nil {
			return err
		}
		misfit = misfit || !failed || slices.ContainsFunc(p.seen.ids, func(id columnID) bool {
			return g.stage.known[id].Spelled().Respells() && !p.seen.spellings[id].Respells()
		})
	default:
		return nil
	}
	if misfit {
		return errWrongGuess
	}
	var refusal error
	checked := map[*guess]bool{}
	for _, c := range p.parsed {
		for _, made := range c.guesses {
			if checked[made] {
				continue
			}
			checked[made] = true
			decided := g.decide(made)
			if !made.certain && !made.plan.Same(decided) {
				return errWrongGuess
			}
			made.plan.Confirm(decided)
			// Even if the type was certain, a later value may have another unit, or show that words are few.
			if !failed {
				refusal = cmp.Or(refusal, decided.Refusal(made.name))
			}
		}
	}
	return refusal
}

// mixedSpellings reports whether the rows so far come from files that may be spelled differently.
func (p *parser) mixedSpellings() bool {
	return p.graph.findSpellings(p.seen.merged(p.graph)).any(func(s *cells.Spelling) bool { return !s.IsPlain() })
}

// settle scans columns of one origin for their types alone.
func (g *graph) settle(ids []columnID) error { return g.settleWith(ids, nil) }

func (g *graph) settleWith(ids []columnID, found spellings) error {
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
	if _, inData := errors.AsType[*flow.DataError](err); err != nil && !inData {
		return err
	}
	if differing := g.learn(seen); differing != nil {
		return g.settleWith(ids, differing)
	}
	if err := g.keepKeysApart(ids); err != nil {
		return err
	}
	return context.Cause(g.env.Context)
}
