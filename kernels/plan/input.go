package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An input is the source of a stage, with what is known of its untyped columns.
// It outlives attempts.
type input struct {
	source Source
	schema Schema
	// limit is a head that comes before any other step. It acts before types are
	// found, so that they are as if the input ended there.
	limit *head
	// known has the evidence of all the values of a column, once they have been seen.
	known []*cells.Evidence
	// counted is set on the run's own input, whose rows go into Stats.
	counted bool
}

// newInput returns the input for steps, and those of them that it does not do itself.
func newInput(source Source, steps []Step) (*input, []Step) {
	in := &input{source: source, schema: source.Schema()}
	in.known = make([]*cells.Evidence, len(in.schema.Columns))
	if len(steps) > 0 {
		if limit, ok := steps[0].(head); ok {
			in.limit, steps = &limit, steps[1:]
		}
	}
	return in, steps
}

func (in *input) guessable() bool {
	_, samples := in.source.(Sampler)
	return samples && in.limit == nil
}

// pass scans the input into the pipelines that each worker gets from next.
func (in *input) pass(env *flow.Env, request Request, sinks []flow.Sink, next flow.Pipeline) error {
	if err := in.schema.check(); err != nil {
		return err
	}
	if in.counted {
		env.Stats.Passes.Add(1)
		env.Stats.RowsRead.Store(0)
		env.Stats.BytesRead.Store(0)
	}
	scan, err := in.source.Scan(env, request)
	if err != nil {
		return err
	}
	limit := func(b *flow.Batch, emit flow.Emit) error { return emit(b) }
	if in.limit != nil {
		limit = in.limit.operator(in.schema, true).Transform()
	}
	return flow.Run(env, scan, sinks, func(w *flow.Worker) flow.Emit {
		emit := next(w)
		return flow.SkipEmpty(func(b *flow.Batch) error {
			if in.counted {
				env.Stats.RowsRead.Add(int64(b.Rows))
			}
			return limit(b, emit)
		})
	})
}

// settle scans columns for their types alone.
func (in *input) settle(env *flow.Env, columns []int) error {
	request := Request{Used: make([]bool, len(in.known)), Again: true}
	for _, i := range columns {
		request.Used[i] = true
	}
	seen := in.newWitnesses(env.Threads, columns)
	start := env.Save()
	defer env.RollBack(start)
	err := in.pass(env, request, nil, func(w *flow.Worker) flow.Emit {
		return func(b *flow.Batch) error {
			undecided := false
			for _, i := range columns {
				evidence := seen[w.ID][i]
				evidence.Observe(b.Arena, b.Cols[i].Flat(b.Arena), spotOf(b))
				undecided = undecided || !evidence.DefinitelyText()
			}
			if !undecided {
				return flow.ErrEnough
			}
			return nil
		}
	})
	// The run itself reports a fault in the input, if it reads that far and finds no earlier one.
	if _, inData := errors.AsType[*flow.DataError](err); err != nil && !inData && !errors.Is(err, flow.ErrEnough) {
		return err
	}
	in.learn(seen, columns)
	if err := in.keepKeysApart(env, columns); err != nil {
		return err
	}
	return context.Cause(env.Context)
}

// witnesses holds the evidence that each worker has on each column.
type witnesses [][]*cells.Evidence

func (in *input) newWitnesses(workers int, columns []int) witnesses {
	seen := make(witnesses, workers)
	for w := range seen {
		seen[w] = make([]*cells.Evidence, len(in.known))
		for _, i := range columns {
			seen[w][i] = cells.NewEvidence(in.schema.Columns[i].Untyped)
		}
	}
	return seen
}

func (in *input) learn(seen witnesses, columns []int) {
	for _, i := range columns {
		for _, other := range seen[1:] {
			seen[0][i].Merge(other[i])
		}
		in.known[i] = seen[0][i]
	}
}

// keepKeysApart makes text of each key column among columns in which a type
// would turn two different cells, such as 1.1 and 1.10, into one value.
func (in *input) keepKeysApart(env *flow.Env, columns []int) error {
	for _, i := range columns {
		evidence := in.known[i]
		if !evidence.MayMergeKeys() {
			continue
		}
		request := Request{Used: make([]bool, len(in.known)), Again: true}
		request.Used[i] = true
		const leastRoom = 16 << 20
		census := &keyCensus{cells.NewCensus(env.Budget, evidence, max(env.MemoryLimit/4, leastRoom)), i}
		for again := true; again; again = census.EndPass() {
			s := &stage{}
			feed := s.feed(census)
			if err := in.pass(env, request, s.sinks, feed); err != nil && !errors.Is(err, flow.ErrEnough) {
				return err
			}
		}
	}
	return nil
}

type keyCensus struct {
	*cells.Census
	column int
}

func (*keyCensus) Lanes() int   { return 1 }
func (*keyCensus) Close() error { return nil }

func (c *keyCensus) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		return func(_ int, scratch *flow.Arena) error { return c.Add(scratch, b.Cols[c.column]) }, nil
	}
}

// family returns the columns that share a type with any of columns.
func (in *input) family(columns []int) []int {
	families := map[int]bool{}
	for _, i := range columns {
		if family := in.schema.Columns[i].Family; family != 0 {
			families[family] = true
		}
	}
	if len(families) == 0 {
		return columns
	}
	all := slices.Clone(columns)
	for i, c := range in.schema.Columns {
		if families[c.Family] {
			all = append(all, i)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// spotOf tells evidence where the rows of b are.
func spotOf(b *flow.Batch) cells.Spot { return cells.Spot{Morsel: b.Morsel(), Place: b.Place} }
