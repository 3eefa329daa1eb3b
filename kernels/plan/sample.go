package plan

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// sampleRows is how many rows of the input give the sample of text that a step cuts out.
const sampleRows = 2048

// samples are an origin's first rows, and rows from all over it.
type samples struct{ first, spread []*flow.Batch }

// sample returns rows of origin, if they are cheap to get. A sample that cannot
// be read is a poor guess, no more; the run reports the fault.
func (g *graph) sample(origin *Node) *samples {
	if g.samples[origin.id] != nil {
		return g.samples[origin.id]
	}
	rows := new(samples)
	g.samples[origin.id] = rows
	keepIn := func(batches *[]*flow.Batch) flow.Emit {
		return flow.SkipEmpty(func(b *flow.Batch) error {
			b.Arena.Retain()
			*batches = append(*batches, b)
			return nil
		})
	}
	sampler, isSampler := origin.source.(Sampler)
	switch {
	case !g.stage.first || origin.Limit != nil:
	case isSampler:
		_ = sampler.Sample(g.env.NewWorker(), true, keepIn(&rows.first))
		// A guess stands if reading stops early, so it must not come from rows beyond.
		if !slices.ContainsFunc(g.stage.steps, isHead) {
			_ = sampler.Sample(g.env.NewWorker(), false, keepIn(&rows.spread))
		}
	case origin.source == nil && !g.stage.dry:
		_ = g.sampleThroughSteps(origin, keepIn(&rows.first))
	}
	return rows
}

func (g *graph) dropSamples() {
	for _, rows := range g.samples {
		for _, b := range slices.Concat(rows.first, rows.spread) {
			b.Release()
		}
	}
	clear(g.samples)
}

// sampleThroughSteps emits the untyped columns that origin makes of the first rows of the input.
func (g *graph) sampleThroughSteps(origin *Node, emit flow.Emit) error {
	var ids []columnID
	for i, c := range origin.Schema.Columns {
		if id := (columnID{origin.id, i}); slices.Equal(c.from, []columnID{id}) {
			ids = append(ids, id)
		}
	}
	env := quietEnv(g.env.Context, g.env.Settings)
	defer env.Budget.Close()
	defer env.AbortAll()
	// The rows are copied, as no batch may outlive its scan.
	rows := 0
	return g.probe(env, ids, new(int64(sampleRows)), Streaming(func(b *flow.Batch, _ flow.Emit) error {
		kept := g.env.NewWorker().NewBatch(len(b.Cols))
		defer kept.Release()
		kept.Rows = min(b.Rows, sampleRows)
		for _, id := range ids {
			kept.Cols[id.position] = b.Cols[id.position].Take(b.Arena, vec.Sequence(b.Arena, 0, kept.Rows), false).Flat(b.Arena).Clone(kept.Arena)
		}
		if err := emit(kept); err != nil {
			return err
		}
		rows += kept.Rows
		if rows >= sampleRows {
			return flow.ErrEnough
		}
		return nil
	}))
}
