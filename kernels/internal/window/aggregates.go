package window

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Aggregates returns the operator that gives each row the measures of its group.
// It holds every row. Columns has the planned type of each result, and calls its call as written.
func Aggregates(env *flow.Env, in plan.Schema, by []hashagg.Input, measures []hashagg.Measure, columns []plan.Column, calls []string) plan.Operator {
	g := &aggregation{held: newHeld(env, in), by: by, columns: columns, calls: calls, compactors: make([]keys.Compactor, env.Threads)}
	g.Table = hashagg.New(env, hashagg.Config{By: by, Measures: measures})
	g.log.KeepInMemory(env.Budget)
	return plan.Operator{Sink: g, Rest: g.rest}
}

// An aggregation is a hash aggregation that also holds its input.
type aggregation struct {
	*hashagg.Table
	*held
	by      []hashagg.Input
	columns []plan.Column
	calls   []string
	// compactors has one for each worker.
	compactors []keys.Compactor
}

func (g *aggregation) Worker() func(*flow.Batch) (flow.Part, error) {
	prepare := g.Table.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		batch, err := g.record(b)
		if err != nil {
			return nil, err
		}
		part, err := prepare(b)
		return func(lane int, scratch *mem.Arena) error {
			if lane == 0 {
				g.batches = append(g.batches, batch)
			}
			return part(lane, scratch)
		}, err
	}
}

func (g *aggregation) rest() (flow.Scan, error) {
	if len(g.batches) == 0 {
		return nil, nil
	}
	p, err := g.loadGroups()
	g.Free()
	if err != nil {
		return nil, err
	}
	if p.streams == nil {
		return g.playWith(func(w *flow.Worker, b *flow.Batch, _ *heldBatch, _ merged) ([]*vec.Vector, error) {
			r, err := g.keysOf(w, b, p)
			if err != nil {
				return nil, err
			}
			return lookUp(b.Arena, p, r)
		}, p.budget), nil
	}
	if err := p.takeAll(g.play(), func(w *flow.Worker, b *flow.Batch) (rows, error) { return g.keysOf(w, b, p) }); err != nil {
		return nil, err
	}
	return g.playWithSpilled(p)
}

// keysOf returns the rows of b with no values, so that p gives them those of their groups.
func (g *aggregation) keysOf(w *flow.Worker, b *flow.Batch, p *partition) (rows, error) {
	cols, err := read(b, g.by, p.funcs)
	if err != nil {
		return rows{}, err
	}
	return rowsOf(b, &g.compactors[w.ID], cols, len(g.by)), nil
}

// loadGroups returns a partition whose history is the results of the table.
func (g *aggregation) loadGroups() (*partition, error) {
	var layout hashagg.Layout
	funcs := make([]Func, len(g.columns))
	for i, planned := range g.columns {
		needed, err := g.Column(i)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fault.Quote(g.calls[i]), err)
		}
		t := vec.ValueType(planned.Type)
		if needed.Type.ID() != t.ID() && arrow.IsDecimal(needed.Type.ID()) {
			return nil, overflow(fault.Place{}, g.calls[i], tooLarge(t))
		}
		layout.Measures, layout.Cells = append(layout.Measures, hashagg.MeasureLayout{Type: t}), append(layout.Cells, hashagg.Cell{Measure: i})
		funcs[i].newState = func(budget *mem.Budget, _ *vec.Vector) state { return groupValue{store.New(budget, t)} }
	}
	scan, err := g.Result(layout).Scan(g.env, plan.Request{Used: slices.Repeat([]bool{true}, len(g.by)+len(funcs))})
	if err != nil {
		return nil, err
	}
	p := newPartition(g.env, funcs, len(g.by) > 0)
	return p, p.takeAll(scan, func(w *flow.Worker, b *flow.Batch) (rows, error) {
		r := rowsOf(b, &g.compactors[w.ID], b.Cols, len(g.by))
		r.isHistory = true
		return r, nil
	})
}

// takeAll gives p the rows of each batch of scan, in order, for no results.
func (p *partition) takeAll(scan flow.Scan, rowsOf func(*flow.Worker, *flow.Batch) (rows, error)) error {
	var turn flow.Turn
	return flow.Run(p.env, scan, nil, func(w *flow.Worker) flow.Emit {
		return func(b *flow.Batch) error {
			r, err := rowsOf(w, b)
			if err != nil {
				return err
			}
			return turn.Do(b, func() error {
				_, err := p.take(b.Arena, r)
				return err
			})
		}
	})
}

func overflow(place fault.Place, call, problem string) error {
	return &plan.Overflow{Sum: call, Err: fault.At(place, "", "%s %s", fault.Quote(call), problem)}
}

// tooLarge completes the error for a sum that its type t cannot hold.
func tooLarge(t arrow.DataType) string {
	wider := "float64"
	if t.ID() == arrow.INT64 {
		wider = "decimal(38,0)"
	}
	return fmt.Sprintf("is too large for the type %s; cast its argument to %s", cast.TypeName(t), wider)
}

// lookUp returns the values of each row's group. Workers may call it side by side.
func lookUp(a *mem.Arena, p *partition, r rows) (cols []*vec.Vector, err error) {
	ids := p.keys.Find(a, r.keys)
	for _, s := range p.states {
		v, err := s.(groupValue).Take(a, ids)
		if err != nil {
			return nil, err
		}
		if r.of != nil {
			v = v.Take(a, r.of, false)
		}
		if p.canSplit {
			v = v.Flat(a) // As it would be after spilling.
		}
		cols = append(cols, v)
	}
	return cols, nil
}

// A groupValue is set by a row that has a value, and given to the rows that have none.
type groupValue struct{ *store.Store }

func (g groupValue) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	g.Grow(groups)
	if v == nil {
		return ready(g.Take(a, ids))
	}
	g.Set(a, ids, v)
	return nil
}

func (g groupValue) history(a *mem.Arena, emit emitRows) error {
	return spool.InPieces(a, g.Len(), func(a *mem.Arena, ids []int32) error {
		v, err := g.Take(a, ids)
		if err != nil {
			return err
		}
		return emit(a, ids, v)
	})
}
