package hashagg

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// OnValues returns the values that make each column that was found, by On input.
// Row i is the column with the id FirstColumn + i.
func (t *Table) OnValues() []*vec.Vector {
	columns := t.lanes[0].columns
	return columns.take(nil, vec.Sequence(nil, 0, columns.Len()))
}

// FirstColumn is the id of the first column that is not that of totals.
func (t *Table) FirstColumn() int { return int(t.firstColumn()) }

// Column returns the unnamed column that a measure's results need.
func (t *Table) Column(measure int) (plan.Column, error) {
	return t.Measures[measure].Column(t.extents[measure])
}

// A Layout says what a closed Table's result holds after its By columns.
type Layout struct {
	Schema plan.Schema
	// Measures says how the values of each measure are given.
	Measures []MeasureLayout
	// Cells has the measure and the table's column for each of those columns.
	Cells []Cell
}

// A MeasureLayout is the form of a measure's values.
type MeasureLayout struct {
	Type arrow.DataType
	// AsText prints them. Fill, if not nil, is the one value of cells that had no row.
	AsText bool
	Fill   *vec.Vector
}

// A Cell names a column of results.
type Cell struct{ Measure, Column int }

// Result returns the groups of a closed table as a source. With totals, its By columns are text.
func (t *Table) Result(layout Layout) plan.Source { return &resultSource{t, layout} }

type resultSource struct {
	*Table
	layout Layout
}

func (t *resultSource) Schema() plan.Schema { return t.layout.Schema }

func (t *resultSource) Scan(_ *flow.Env, request plan.Request) (flow.Scan, error) {
	size := t.keySize
	for _, extent := range t.extents {
		size += extent.Bytes
	}
	s := &resultScan{resultSource: t, used: request.Used, keyLayout: newGroupKeys(nil, t.By), totalLeft: t.total != nil}
	// A cell takes memory even if it is empty, as most are in a wide pivot.
	const leastCells, limitPerCell = 1 << 18, 512
	// Lists are copied several times on their way out, which is far quicker in cache.
	const batchBytes = flow.BatchBytes / 8
	rowsThatFit := max(leastCells, t.env.MemoryLimit/limitPerCell) / int64(len(request.Used)+1)
	s.batchRows = int(min(int64(flow.RowsPerBatch(len(request.Used))), rowsThatFit, max(1, batchBytes*t.groups/max(size, 1))))
	runs := make([]spool.Run[*block], len(t.runs))
	for i, r := range t.runs {
		runs[i] = r.blocks(t.Table)
	}
	var err error
	if s.merger, err = spool.NewMerger(runs); err != nil {
		return nil, err
	}
	return s, nil
}

type resultScan struct {
	*resultSource
	used      []bool
	batchRows int
	merger    *spool.Merger[*block]
	// keyLayout has no keys, and tells how those of every partition are stored.
	keyLayout groupKeys
	totalLeft bool
	rowsGiven int64
}

func (*resultScan) Close() error { return nil }

// Next finds the groups of one batch, and leaves their order and their values to the morsel.
func (s *resultScan) Next() (flow.Morsel, error) {
	groups, err := s.merger.Cut(s.batchRows)
	if err != nil {
		return nil, err
	}
	isTotal := groups.Rows == 0 && s.totalLeft
	if isTotal {
		groups.Pieces, groups.Rows = []spool.Piece[*block]{{Block: &block{partition: s.total.runs[0].partition}, To: 1}}, 1
		s.totalLeft = false
	}
	if groups.Rows == 0 {
		return nil, nil
	}
	first := s.rowsGiven
	s.rowsGiven += int64(groups.Rows)
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(s.used))
		defer b.Release()
		b.Rows, b.Last = groups.Rows, true
		b.Origin = func(row int) fault.Place { return fault.Place{File: "the grouped table", Row: first + int64(row) + 1} }
		if err := s.assemble(b, groups, isTotal); err != nil {
			return err
		}
		return emit(b)
	}, nil
}

func (s *resultScan) assemble(b *flow.Batch, groups spool.Batch[*block], isTotal bool) error {
	a := b.Arena
	blocks := make([]block, len(groups.Pieces))
	for i, p := range groups.Pieces {
		var err error
		if blocks[i], err = p.Block.slice(a, p.From, p.To); err != nil {
			return err
		}
	}
	sources := groups.Order(a)
	if err := s.assembleKeys(b, blocks, sources, isTotal); err != nil {
		return err
	}
	if !slices.Contains(s.used[len(s.By):], true) {
		return nil
	}
	// Each column of the table is an index into the cells of all the pieces.
	index, cells, stride := sources, b.Rows, vec.Staggered(b.Rows)
	if len(s.On) > 0 {
		index, cells = mem.Filled[int32](a, s.lanes[0].columnCount(s.Table)*stride, -1), 0
		rows := mem.Make[int32](a, b.Rows)
		for row, source := range sources {
			rows[source] = int32(row)
		}
		for _, block := range blocks {
			placeCells(index, stride, block, rows, int32(cells))
			rows = rows[len(block.positions):]
			cells += len(block.groups)
		}
	}
	values := make([]*vec.Vector, len(s.layout.Measures))
	for i, cell := range s.layout.Cells {
		if !s.used[len(s.By)+i] {
			continue
		}
		if values[cell.Measure] == nil {
			var err error
			if values[cell.Measure], err = s.finished(a, blocks, cell.Measure); err != nil {
				return err
			}
		}
		column := index[cell.Column*stride:][:b.Rows]
		if s.layout.Measures[cell.Measure].Fill != nil {
			column = mem.Clone(a, column)
			for row, at := range column {
				column[row] = at + at>>31&int32(cells+1)
			}
		}
		// Flat, the vector is the same however the groups were partitioned.
		b.Cols[len(s.By)+i] = values[cell.Measure].Take(a, column, len(s.On) > 0).Flat(a)
	}
	return nil
}

// placeCells numbers the cells of b in index, from first. Rows has those of its groups.
// Inlined, its loop would run out of registers.
//
//go:noinline
func placeCells(index []int32, stride int, b block, rows []int32, first int32) {
	columns, base := b.columns[:len(b.groups)], b.base
	for cell, group := range b.groups {
		index[int(columns[cell])*stride+int(rows[group-base])] = first + int32(cell)
	}
}

func (s *resultScan) assembleKeys(b *flow.Batch, blocks []block, sources []int32, isTotal bool) error {
	a := b.Arena
	if !slices.Contains(s.used[:len(s.By)], true) {
		return nil
	}
	if isTotal {
		for i := range s.By {
			if s.used[i] {
				b.Cols[i] = vec.Nulls(a, arrow.BinaryTypes.String, 1)
			}
		}
		if s.used[0] {
			b.Cols[0] = vec.Strings(TotalName)
		}
		return nil
	}
	by := make([][]*vec.Vector, len(blocks))
	for i, block := range blocks {
		by[i] = block.by
	}
	stored, err := spool.Gather(a, by, sources)
	if err != nil {
		return err
	}
	for i, v := range s.keyLayout.columns(a, stored) {
		if s.total != nil {
			v = format.Text(a, v).WithType(arrow.BinaryTypes.String).Flat(a)
		}
		for row := 0; s.total != nil && i == 0 && row < v.Size; row++ {
			if v.At(row) >= 0 && string(v.Text(row)) == TotalName {
				s.env.Notef("the key %s also has the value %q; the row of --totals is the last", fault.Quote(s.By[0].Name), TotalName)
			}
		}
		if s.used[i] {
			b.Cols[i] = v
		}
	}
	return nil
}

// finished returns a measure's value for every cell of blocks, and then its fill.
func (s *resultScan) finished(a *mem.Arena, blocks []block, measure int) (*vec.Vector, error) {
	m, layout := s.Measures[measure], s.layout.Measures[measure]
	var parts []*vec.Vector
	for _, block := range blocks {
		results := columns.Pick(block.results, s.funcsOf[measure])
		v := results[0]
		if m.Finish != nil {
			var err error
			if v, err = m.Finish(a, results, layout.Type); err != nil {
				return nil, err
			}
		}
		if layout.AsText {
			v = format.Text(a, v)
		}
		parts = append(parts, v)
	}
	if layout.Fill != nil {
		parts = append(parts, layout.Fill)
	}
	return vec.Concat(a, parts...)
}
