package hashagg

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A message is keys and rows for a partition, from a batch or from disk.
type message struct {
	// There are keys, or else codes.
	keys  keys.Encoded
	codes []int32
	// Key i is row first[i] of by. Its position in the input is positions[i] or,
	// without those, base + first[i].
	by        []*vec.Vector
	first     []int32
	base      int64
	positions []int64
	rows
	// batch is nil if the rows' places in the input are no longer known.
	batch *flow.Batch
}

func (m message) positionsOf(a *mem.Arena, entries []int32) []int64 {
	if m.positions != nil {
		return vec.Gather(a, m.positions, entries)
	}
	return spool.Numbers(a, m.base, vec.Gather(a, m.first, entries))
}

// A partition holds the groups of some keys, numbered in first-seen order.
type partition struct {
	table  *Table
	lane   *lane
	level  int
	budget *mem.Budget

	groups    groupKeys
	positions mem.Slab[int64]
	cells     cellMap
	states    []accum.Accumulator
	// capacity is the number of cells that the states have room for.
	capacity int
	// spillers are those of states that can spill on their own.
	spillers []accum.Spiller

	// streams, once set, hold all that the partition has been given.
	streams *spool.HashStreams
	// hasOneKey is set if the partition will get one key only. It cannot be cut, so
	// its accumulators have to spill on their own.
	hasOneKey bool
}

func newPartition(t *Table, l *lane, level int) *partition {
	p := &partition{table: t, lane: l, level: level, budget: t.env.Budget.Part()}
	// The reducible functions give a cell with no row what the result would.
	p.groups, p.cells = newGroupKeys(p.budget, t.By), cellMap{budget: p.budget, allFilled: t.reducible && !t.Filled}
	for _, f := range t.funcs {
		state := f.New(t.env, p.budget)
		p.states = append(p.states, state)
		if spiller, ok := state.(accum.Spiller); ok {
			p.spillers = append(p.spillers, spiller)
		}
	}
	return p
}

func (p *partition) take(a *mem.Arena, m message) error {
	if len(m.first) == 0 {
		return nil
	}
	if p.streams == nil {
		if err := p.makeRoom(a, m); err != nil {
			return err
		}
	}
	if p.streams != nil {
		return p.write(a, m.encoded(a))
	}
	groups := p.intern(a, m)
	if m.of != nil {
		groups = vec.Gather(a, groups, m.of)
	}
	cells, count := groups, p.groups.Len()
	if m.columns != nil {
		cells = p.cells.intern(a, groups, m.columns, count, p.lane.columnCount(p.table))
	}
	if len(p.table.On) > 0 {
		count = p.cells.count
	}
	if count > p.capacity {
		p.capacity = count
		for _, state := range p.states {
			state.Grow(count)
		}
	}
	var earliest *accum.Conflict
	measure := 0
	for k, v := range m.values {
		if m.isState && v == nil {
			continue
		}
		i := m.firstFunc + k
		err := p.table.funcs[i].Fold(a, p.states[i], cells, v, m.isState)
		if conflict, ok := errors.AsType[*accum.Conflict](err); !ok && err != nil {
			return fmt.Errorf("column %s: %w", fault.Quote(p.table.Measures[p.table.measureOf[i]].Name), err)
		} else if ok && (earliest == nil || conflict.Row < earliest.Row) {
			earliest, measure = conflict, p.table.measureOf[i]
		}
	}
	if earliest != nil {
		return p.explain(a, m, groups[earliest.Row], measure, earliest)
	}
	return nil
}

// intern returns the group of each of the keys of m.
func (p *partition) intern(a *mem.Arena, m message) []int32 {
	if m.codes != nil {
		return p.internCodes(a, m)
	}
	groups, fresh := p.groups.add(a, m.keys, m.by, m.first)
	p.positions.Append(p.budget, m.positionsOf(a, fresh)...)
	return groups
}

func (p *partition) explain(a *mem.Arena, m message, group int32, measure int, c *accum.Conflict) error {
	t := p.table
	describe := func(inputs []Input, from groupKeys, id int32) string {
		parts := make([]string, len(inputs))
		for i, v := range from.take(a, []int32{id}) {
			parts[i] = fault.Quote(inputs[i].Name) + " = " + fault.Quote(format.Value(v, 0))
		}
		return strings.Join(parts, ", ")
	}
	column := ""
	if m.columns != nil && t.Declared != nil {
		column = fault.Quote(t.DeclaredNames[m.columns[c.Row]])
	} else if m.columns != nil {
		column = describe(t.On, p.lane.columns, m.columns[c.Row]-t.firstColumn())
	}
	var place fault.Place
	if row := c.Row; m.batch != nil {
		if m.origins != nil {
			row = int(m.origins[row])
		}
		place = m.batch.Place(row)
	}
	return fault.At(place, t.Measures[measure].Name, "%s", t.Conflict(describe(t.By, p.groups, group), column, c))
}

// makeRoom spills if m might not fit in the budget.
func (p *partition) makeRoom(a *mem.Arena, m message) error {
	rows := max(len(m.of), len(m.first))
	growth := p.groups.Growth(len(m.first)) + p.cells.sparse.Growth(rows)
	for _, spiller := range p.spillers {
		growth += spiller.Growth(rows)
	}
	// Cutting a partition that is already tiny would only multiply it.
	const tiny = 256 << 10
	if !p.budget.Exceeded(p.table.env.Threads, growth) || p.level > 0 && p.budget.State() < tiny {
		return nil
	}
	if len(p.table.By) > 0 && !p.hasOneKey && p.level < spool.MaxLevel {
		return p.spillAll(a)
	}
	for _, spiller := range p.spillers {
		if err := spiller.Spill(a); err != nil {
			return err
		}
	}
	return nil
}

// spillAll writes the groups, then the cells, then each accumulator's state.
func (p *partition) spillAll(a *mem.Arena) error {
	if err := p.table.checkWidth(true); err != nil {
		return err
	}
	p.streams = spool.NewHashStreams(p.table.env, p.level)
	defer p.budget.Close()
	p.groups.Seal()
	p.cells.sparse.Free()
	p.cells.list()
	send := func(a *mem.Arena, groups []int32, r rows) error {
		groups, r.of = spool.Runs(a, groups)
		if len(groups) == 0 {
			return nil
		}
		m := message{first: vec.Sequence(a, 0, len(groups)), positions: vec.Gather(a, p.positions.Items, groups), rows: r}
		m.by = p.groups.take(a, groups)
		m.keys, m.isState = keys.Encode(a, m.by...), true
		return p.write(a, m)
	}
	sendCells := func(a *mem.Arena, cells []int32, r rows) error {
		if len(p.table.On) == 0 {
			return send(a, cells, r)
		}
		r.of, r.columns = vec.Gather(a, p.cells.groups.Items, cells), vec.Gather(a, p.cells.columns.Items, cells)
		r = r.take(a, notNegative(a, r.of))
		return send(a, r.of, r)
	}
	err := spool.InPieces(a, len(p.positions.Items), func(a *mem.Arena, groups []int32) error { return send(a, groups, rows{}) })
	if err == nil && !p.table.reducible {
		// The state of the others has a row for every cell; that of these may not.
		err = spool.InPieces(a, p.cells.count, func(a *mem.Arena, cells []int32) error { return sendCells(a, cells, rows{}) })
	}
	for i := 0; i < len(p.states) && err == nil; i++ {
		err = p.states[i].Export(a, func(a *mem.Arena, cells []int32, v *vec.Vector) error {
			return sendCells(a, cells, rows{values: []*vec.Vector{v}, firstFunc: i})
		})
	}
	p.groups, p.states, p.spillers, p.cells, p.positions = groupKeys{}, nil, nil, cellMap{}, mem.Slab[int64]{}
	return err
}

// write spills m. A chunk's entries are the positions and By values, and its rows are the columns
// and the values. Its tag is 0 for input, and 1 + firstFunc for state.
func (p *partition) write(a *mem.Arena, m message) error {
	positions := vec.Of(arrow.PrimitiveTypes.Int64, m.positionsOf(a, vec.Sequence(a, 0, len(m.first))), nil)
	c := spool.Chunk{Of: m.of, Rows: append([]*vec.Vector{nil}, m.values...)}
	c.Entries = append([]*vec.Vector{positions}, spool.Take(a, m.by, m.first)...)
	if m.isState {
		c.Tag = 1 + m.firstFunc
	}
	if m.columns != nil {
		c.Rows[0] = vec.Of(arrow.PrimitiveTypes.Int32, m.columns, nil)
	}
	return p.streams.Add(a, m.keys, c)
}

// replay builds the partition of one of p's streams.
func (p *partition) replay(a *mem.Arena, stream int) (*partition, error) {
	child := newPartition(p.table, p.lane, p.level+1)
	child.hasOneKey = p.streams.HasOneHash(stream)
	return child, p.streams.Replay(a, stream, func(a *mem.Arena, c spool.Chunk) error {
		m := message{by: c.Entries[1:], positions: vec.Values[int64](c.Entries[0])}
		m.keys, m.first = keys.Encode(a, m.by...), vec.Sequence(a, 0, len(m.positions))
		m.rows = rows{of: c.Of, values: c.Rows[1:], firstFunc: max(c.Tag-1, 0), isState: c.Tag > 0}
		if c.Rows[0] != nil {
			m.columns = vec.Values[int32](c.Rows[0])
		}
		return child.take(a, m)
	})
}
