package window

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// rows are on their way to a partition, from a batch or from disk.
type rows struct {
	keys keys.Encoded
	// of is the key of each row; nil means one row for each key.
	of []int32
	// values has the argument of each function, with no Index.
	values []*vec.Vector
	// numbers count the rows through the whole input. Only spilling needs them.
	numbers []int64
	// isHistory says that the rows want no results, and are only for the functions that have values.
	isHistory bool
}

func (r rows) count() int {
	if r.of != nil {
		return len(r.of)
	}
	return len(r.keys.Keys)
}

// A partition has the state of some groups. It takes their rows in order.
type partition struct {
	env    *flow.Env
	funcs  []Func
	budget *mem.Budget
	// level is how often the rows have been cut, and canSplit says whether that may separate them again.
	level    int
	canSplit bool
	// seen counts the rows that it has numbered.
	seen int64

	keys keys.Table
	// states has nil for a function that has had no row.
	states []state
	// streams, once set, hold the history of the states and every later row.
	streams *spool.HashStreams
}

func newPartition(env *flow.Env, funcs []Func, canSplit bool) *partition {
	budget := env.Budget.Part()
	return &partition{env: env, funcs: funcs, budget: budget, canSplit: canSplit, keys: keys.Table{Budget: budget}, states: make([]state, len(funcs))}
}

// take returns the result of each function, or nil if the rows were spilled. It numbers rows that are new.
func (p *partition) take(a *mem.Arena, r rows) ([]result, error) {
	first, isNew := p.seen, r.numbers == nil && !r.isHistory
	if isNew {
		p.seen += int64(r.count())
	}
	if err := p.makeRoom(a, r); err != nil {
		return nil, err
	}
	if p.streams == nil {
		return p.step(a, r), nil
	}
	if isNew {
		r.numbers = spool.Numbers(a, first, vec.Sequence(a, 0, r.count()))
	}
	return nil, p.write(a, r)
}

func (p *partition) step(a *mem.Arena, r rows) []result {
	ids, _ := p.keys.Intern(a, r.keys)
	if r.of != nil {
		ids = vec.Gather(a, ids, r.of)
	}
	results := make([]result, len(p.funcs))
	for i, v := range r.values {
		if r.isHistory && v == nil {
			continue
		}
		if p.states[i] == nil {
			p.states[i] = p.funcs[i].newState(p.budget, v)
		}
		results[i] = p.states[i].step(a, ids, p.keys.Len(), v)
	}
	return results
}

// finish completes the results of a step, given the places of its rows.
func (p *partition) finish(results []result, place func(row int) fault.Place) ([]*vec.Vector, error) {
	values := make([]*vec.Vector, len(results))
	for i, result := range results {
		var err error
		values[i], err = result()
		if cell, ok := errors.AsType[*fault.Cell](err); ok {
			return nil, overflow(place(cell.Row), p.funcs[i].Name, cell.Problem)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// makeRoom spills if r might not fit in the budget.
func (p *partition) makeRoom(a *mem.Arena, r rows) error {
	// Cutting a partition that is already tiny would only multiply it. One that
	// cannot be cut is left alone while it is small beside the program.
	const tiny, small = 256 << 10, 16 << 20
	peers := 1
	if p.level > 0 {
		peers = p.env.Threads
	}
	switch size := p.budget.State(); {
	case p.streams != nil || p.level > 0 && size < tiny:
	case p.canSplit && p.budget.Exceeded(peers, p.keys.Growth(len(r.keys.Keys))):
		return p.spill(a)
	case !p.canSplit && size > max(p.env.MemoryLimit/2, small):
		return fault.At(fault.Place{}, "", "the rows that derive must remember of one group take more than half of the memory limit; look at fewer rows, or raise --memory-limit")
	}
	return nil
}

// spill writes the history of every state, and frees them.
func (p *partition) spill(a *mem.Arena) error {
	p.streams = spool.NewHashStreams(p.env, p.level)
	reverse := p.keys.Reverse()
	for i, s := range p.states {
		if s == nil {
			continue
		}
		err := s.history(a, func(a *mem.Arena, ids []int32, v *vec.Vector) error {
			r := rows{values: make([]*vec.Vector, len(p.funcs)), isHistory: true}
			ids, r.of = spool.Runs(a, ids)
			r.keys, r.values[i] = reverse.Keys(a, ids), v
			return p.write(a, r)
		})
		if err != nil {
			return err
		}
	}
	p.budget.Close()
	p.keys, p.states = keys.Table{}, nil
	if p.level == 0 {
		p.streams.Spawn = p.env.Spawn // Not before, or all the history would wait in memory.
	}
	return nil
}

// write spills r. A chunk's entries are the keys, and its rows are the numbers, which history lacks, and the values.
func (p *partition) write(a *mem.Arena, r rows) error {
	c := spool.Chunk{Entries: []*vec.Vector{r.keys.Pack(a)}, Of: r.of, Rows: append([]*vec.Vector{nil}, r.values...)}
	if !r.isHistory {
		c.Rows[0] = vec.Of(arrow.PrimitiveTypes.Int64, r.numbers, nil)
	}
	return p.streams.Add(a, r.keys, c)
}

// rowsOfChunk undoes write.
func rowsOfChunk(a *mem.Arena, c spool.Chunk) rows {
	r := rows{keys: keys.Unpack(a, c.Entries[0].Flat(a)), of: c.Of, values: flat(a, c.Rows[1:]), isHistory: c.Rows[0] == nil}
	if !r.isHistory {
		r.numbers = vec.Values[int64](c.Rows[0].Flat(a))
	}
	return r
}
