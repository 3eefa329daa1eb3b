package hashagg

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A worker does all that a batch needs before its partitions take it in order.
type worker struct {
	*Table
	by, on keys.Compactor
	// hadManyKeys is set if the last batch had too many keys to be reduced.
	hadManyKeys  bool
	dictionaries keys.CodeCache
	numbers      []int32
}

// A prepared batch is its keys, and rows that refer to them.
type prepared struct {
	batch *flow.Batch
	by    []*vec.Vector
	// There are keys, or else codes, with one for each row.
	keys  keys.Entries
	codes []int32
	// on and onKeys are the different On values, unless the columns are declared.
	on     []*vec.Vector
	onKeys keys.Encoded
	rows
}

// rows are values, or state, on their way to cells.
type rows struct {
	// of is the key of each row; nil means one row for each key.
	of []int32
	// columns is the column of each row, if there are On inputs.
	columns []int32
	// values has a vector for each of the table's funcs from firstFunc on. Only
	// state may leave some out, or have nil for them.
	values    []*vec.Vector
	firstFunc int
	isState   bool
	// origins is each row's place in the batch, if that is not its position.
	origins []int32
}

// Read returns the columns of b that inputs give.
func Read(b *flow.Batch, inputs []Input) ([]*vec.Vector, error) {
	cols := make([]*vec.Vector, len(inputs))
	for i, in := range inputs {
		var err error
		if cols[i], err = in.Of(b); err != nil {
			return nil, err
		}
	}
	return cols, nil
}

func (w *worker) prepare(b *flow.Batch) (flow.Part, error) {
	p, err := w.read(b)
	if err != nil {
		return nil, err
	}
	if !w.code(p) {
		w.compact(p)
	}
	return w.send(p)
}

func (w *worker) read(b *flow.Batch) (p *prepared, err error) {
	if err := w.checkWidth(false); err != nil {
		return nil, err
	}
	p = &prepared{batch: b}
	p.by, err = Read(b, w.By)
	if err == nil {
		p.values, err = w.readValues(b)
	}
	return p, err
}

func (w *worker) compact(p *prepared) {
	p.keys = w.by.Compact(p.batch.Arena, p.batch.Rows, p.by, false)
	p.of = p.keys.Of
}

// send returns the part that gives the rows of p to their partitions.
func (w *worker) send(p *prepared) (_ flow.Part, err error) {
	b := p.batch
	columns := 1
	if len(w.On) > 0 {
		if columns, err = w.findColumns(p); err != nil {
			return nil, err
		}
	}
	if !w.Totals || w.orderless {
		w.reduce(b.Arena, p, columns)
	}
	if w.Totals {
		return w.withTotals(p, columns), nil
	}
	if p.isState {
		w.choosePartitions.Do(func() { w.adaptTo(p) })
		p.detach()
	}
	return w.partition(p), nil
}

// detach moves a reduced batch to a new arena. Its input would otherwise wait for the lanes
// too, and be out of cache by the time that its memory is used again.
func (p *prepared) detach() {
	b, old := p.batch, p.batch.Arena
	defer old.Release()
	a := old.Sibling()
	b.Arena, b.Cols, b.Origin = a, nil, nil
	clone := func(cols []*vec.Vector) []*vec.Vector {
		for i, v := range cols {
			cols[i] = v.Clone(a)
		}
		return cols
	}
	// Each key is now a row. That keeps the order of those that may be new, which is all that their positions are for.
	p.by, p.values = clone(spool.Take(old, p.by, p.keys.First)), clone(p.values)
	p.keys.First, p.keys.Of, p.origins = nil, nil, nil
	if len(p.by) > 0 {
		p.keys.Encoded = keys.Encode(a, p.by...)
	}
	if p.columns != nil {
		p.of, p.columns = mem.Clone(a, p.of), mem.Clone(a, p.columns)
	}
	if p.on != nil {
		p.on = clone(p.on)
		p.onKeys = keys.Encode(a, p.on...)
	}
}

// readValues returns the input of each func.
func (t *Table) readValues(b *flow.Batch) (values []*vec.Vector, err error) {
	var projected *flow.Batch
	if t.projection != nil {
		projected = b.With(nil)
		projected.Cols, err = t.projection.Eval(b)
	}
	for i, m := range t.Measures {
		var v *vec.Vector
		switch {
		case err != nil:
		case m.Identity != "" && slices.Min(t.funcsOf[i]) < len(values):
			v = values[slices.Min(t.funcsOf[i])]
		case m.Projection != nil:
			v, err = m.Of(projected)
		case m.Of != nil:
			v, err = m.Of(b)
		}
		if err != nil {
			return nil, err
		}
		if m.Inspect != nil {
			m.Inspect(b, v)
		}
		for len(values) <= slices.Max(t.funcsOf[i]) {
			values = append(values, v)
		}
	}
	return values, nil
}

// withTotals gives each row of p again, to a column after the others, and then
// all of them to the group of totals.
func (w *worker) withTotals(p *prepared, columns int) flow.Part {
	a, n := p.batch.Arena, len(p.columns)
	once := vec.Sequence(a, 0, n)
	p.rows = p.take(a, append(append(mem.Make[int32](a, 2*n)[:0], once...), once...))
	bulk.Fill(p.columns[n:], int32(columns))
	all := *p
	w.reduce(a, p, columns+1)
	if w.total == nil {
		return w.partition(p)
	}
	all.by, all.keys = nil, w.by.Compact(a, 2*n, nil, false)
	all.of = all.keys.Of
	w.reduce(a, &all, columns+1)
	part, total := w.partition(p), (&worker{Table: w.total}).partition(&all)
	return func(lane int, scratch *mem.Arena) error {
		if lane == len(w.lanes) {
			return total(0, scratch)
		}
		return part(lane, scratch)
	}
}

// findColumns sets the column of each row, among those of the batch or the
// declared ones, and returns how many there are.
func (w *worker) findColumns(p *prepared) (int, error) {
	a, b := p.batch.Arena, p.batch
	on, err := Read(b, w.On)
	if err != nil {
		return 0, err
	}
	entries := w.on.Compact(a, b.Rows, on, true)
	p.columns = entries.Of
	if entries.Of == nil {
		p.columns = vec.Sequence(a, 0, b.Rows)
	} else {
		on = spool.Take(a, on, entries.First)
	}
	count := len(entries.Keys)
	if w.Declared == nil {
		p.on, p.onKeys = on, entries.Encoded
	} else {
		declared := w.Declared(a, on)
		count, p.columns = len(w.DeclaredNames), vec.Gather(a, declared, p.columns)
		if slices.Contains(declared, -1) {
			p.rows = p.take(a, notNegative(a, p.columns))
			w.LeftOut.Add(int64(b.Rows - len(p.of)))
		}
	}
	return count, nil
}

// notNegative returns the positions of the ids that are not.
func notNegative(a *mem.Arena, ids []int32) []int32 {
	negative := mem.Make[bool](a, len(ids))
	for i, id := range ids {
		negative[i] = id < 0
	}
	return vec.Where(a, negative, false)
}

func (r rows) take(a *mem.Arena, chosen []int32) rows {
	taken := rows{of: chosen, values: spool.Take(a, r.values, chosen), firstFunc: r.firstFunc, isState: r.isState, origins: chosen}
	if r.of != nil {
		taken.of = vec.Gather(a, r.of, chosen)
	}
	if r.columns != nil {
		taken.columns = vec.Gather(a, r.columns, chosen)
	}
	if r.origins != nil {
		taken.origins = vec.Gather(a, r.origins, chosen)
	}
	return taken
}

// reduce folds the rows of p into one row of state for each cell, if those are
// few. It leaves them if that fails; a partition then finds any fault in them.
func (w *worker) reduce(a *mem.Arena, p *prepared, columns int) {
	cells, count := p.of, len(p.keys.Keys)*columns
	if !w.reducible || p.isState || !p.keys.Distinct || count*rowsPerReducedCell > len(p.of) {
		return
	}
	reduced := rows{isState: true, values: make([]*vec.Vector, len(w.funcs))}
	var occupied []bool
	if p.columns != nil {
		cells = bulk.Cross(a, p.of, columns, p.columns)
		occupied = vec.Used(a, cells, count)
		reduced.of, reduced.columns = mem.Make[int32](a, count), mem.Make[int32](a, count)
		for cell := range count {
			reduced.of[cell], reduced.columns[cell] = int32(cell/columns), int32(cell%columns)
		}
	}
	scratch := a.Sibling()
	defer scratch.Release()
	var rowCounts *vec.Vector
	for i, f := range w.funcs {
		v := p.values[i]
		countsRows := f.Counts && (v == nil || v.Null == nil && !v.Gaps)
		if countsRows && rowCounts != nil {
			reduced.values[i] = rowCounts
			continue
		}
		reduced.values[i] = f.Reduce(w.env, a, scratch, cells, count, v)
		if reduced.values[i] == nil {
			return
		}
		if countsRows {
			rowCounts = reduced.values[i]
		}
	}
	p.rows = reduced
	if occupied != nil {
		p.rows = reduced.take(a, vec.Where(a, occupied, true))
	}
}

// adaptTo fixes the number of partitions and the coder, by whichever batch comes first.
func (t *Table) adaptTo(p *prepared) {
	fewKeys := len(p.keys.Keys)*rowsPerReducedCell <= p.batch.Rows || keys.FewCombinations(p.by)
	if len(t.By) > 0 && !t.Totals && t.Declared == nil {
		t.coder = keys.NewCoder(p.batch.Arena, p.by)
	}
	if t.coder != nil {
		fewKeys = fewKeys || t.coder.Sampled*max(len(p.onKeys.Keys), 1) <= cachedCells
	}
	threads := 1
	if p.isState {
		threads = threadsPerReducedLane
	} else if t.reducible && fewKeys {
		threads = threadsPerLightLane
	}
	t.partitions = min((len(t.lanes)+threads-1)/threads, spool.Partitions(t.env))
	if t.coder != nil && t.partitions > 1 {
		t.laneOf = make([]uint8, t.coder.Size)
	}
}

// partition makes each partition's share of the rows, here where they are in cache.
func (w *worker) partition(p *prepared) flow.Part {
	t := w.Table
	t.choosePartitions.Do(func() { t.adaptTo(p) })
	w.hadManyKeys = p.codes != nil || len(p.keys.Keys)*rowsPerReducedCell > p.batch.Rows
	all := share{keys: p.keys.Encoded, codes: p.codes, first: p.keys.First, rows: p.rows}
	var cut spool.Cut
	if t.partitions > 1 {
		all, cut = w.split(p)
	} else if p.keys.First == nil {
		all.first = w.sequence(max(len(p.keys.Keys), len(p.codes)))
	}
	return func(lane int, scratch *mem.Arena) error {
		switch {
		case lane >= t.partitions:
			return nil
		case t.partitions == 1:
			return t.lanes[lane].take(scratch, t, p, all)
		}
		return t.lanes[lane].take(scratch, t, p, all.partition(scratch, cut, lane))
	}
}

// sequence returns the numbers below n, which nobody may change.
func (w *worker) sequence(n int) []int32 {
	if len(w.numbers) < n {
		w.numbers = vec.Sequence(nil, 0, max(n, 2*len(w.numbers)))
	}
	return w.numbers[:n]
}

// split sorts the keys and rows of p by partition.
func (w *worker) split(p *prepared) (s share, cut spool.Cut) {
	a, all := p.batch.Arena, p.rows
	if p.codes != nil {
		cut = spool.SplitBy(a, w.lanesOfCodes(p), nil, w.partitions)
		s.codes = vec.Gather(a, p.codes, cut.Entries)
	} else {
		cut = spool.Split(a, p.keys.Encoded, p.of, w.partitions)
		s.keys = p.keys.Take(a, cut.Entries)
	}
	all.of = nil // The cut has those.
	s.first, s.rows = cut.Entries, all.take(a, cut.Rows)
	s.of = cut.Of
	if p.keys.First != nil {
		s.first = vec.Gather(a, p.keys.First, cut.Entries)
	}
	for f, v := range s.values {
		if v != nil && v.Layout() == vec.Fixed && !v.Repeats() {
			s.values[f] = v.Flat(a)
		}
	}
	return s, cut
}
