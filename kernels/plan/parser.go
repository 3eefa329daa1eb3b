package plan

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// errWrongGuess drops an attempt whose types have turned out otherwise. Users
// see it only if that happens when all the values were known.
var errWrongGuess = errors.New("the input changed while it was being read; run again when it is complete")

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
	var unordered error
	for _, g := range c.guesses {
		if g.form == Ordered && !lost && unordered == nil {
			unordered = g.plan.CheckOrder(b.Arena, g.name, text)
		}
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
	return unordered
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
			return cmp.Or(g.settle(p.seen.ids, differing), errWrongGuess)
		}
	case misfit || failed && slices.ContainsFunc(p.parsed, parsedColumn.isUnsure) || stopped && p.mixedSpellings():
		// The fault may be an effect of the guess. The attempt is lost either way.
		g.env.AbortAll()
		if err := g.settle(p.seen.ids, nil); err != nil {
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
