// Package grid is the engine of pivot, group, distinct and split: it folds rows
// into a grid of groups by columns, and gives that back in first-seen order.
//
//	worker                          lane = hash partition           result
//	fold repeated keys              keys -> groups                  merge the partitions
//	reduce a batch of few cells  -> (group, column) -> cells     -> on each group's
//	cut the rest by key             cells, values -> accumulators   first row
//
// A group lives in one partition, which sees its rows in input order, so the
// number of partitions changes no result. Every lane numbers the columns for
// itself, from the same values in the same order, and so they all agree.
//
// A partition that outgrows the budget writes its state out as rows, cut by key
// into streams, and sends its later rows after them. Each stream is replayed
// into a partition of its own, which may spill again.
package grid

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/spool"
	"github.com/swivel-etl/swivel/kernels/internal/store"
)

const (
	mostPartitions = 32
	// A batch is reduced by its worker if it has this many rows for each cell.
	rowsPerReducedCell = 8
	// A lane whose keys repeat much has little to do, and keeps up with several
	// workers. Fewer partitions then save the cost of cutting.
	threadsPerQuietLane = 2
	// TotalColumn is the id of the column of totals, in a grid that has one.
	TotalColumn = 0
)

// An Input gives one column of a batch, in the form that its user needs.
type Input struct {
	Name string
	Type arrow.DataType
	Of   func(b *flow.Batch) (*vec.Vector, error)
}

// A Measure is an aggregate of an input, whose Of is nil for one of rows.
type Measure struct {
	Input
	accum.Aggregate
}

// Config describes a grid.
type Config struct {
	By       []Input
	Measures []Measure
	// On are the inputs whose values make columns. Without them there is one column.
	On []Input
	// Declared, if set, gives the column of each row of On values, as a position
	// among DeclaredNames, or -1 for a row that is left out.
	Declared      func(a *mem.Arena, on []*vec.Vector) []int32
	DeclaredNames []string
	// CheckColumns may refuse the number of columns found so far.
	CheckColumns func(n int) error
	// Filled says that cells with no row get a value of the user's.
	Filled bool
	// Totals adds a column and a group that take every row.
	Totals   bool
	Conflict Wording
}

// A Wording words an accum.Conflict, given the values of By and of On.
type Wording func(key, column string, c *accum.Conflict) string

// A Grid is a flow.Sink.
type Grid struct {
	Config
	env *flow.Env
	// funcs are those of all the measures, and measureOf says whose each is.
	funcs     []accum.Func
	measureOf []int
	reducible bool
	lanes     []*lane
	// partitions is how many of the lanes are used. Whichever batch comes first decides.
	partitions  int
	chooseWidth sync.Once
	// total is the grid of the group of totals. It has the last lane.
	total *Grid
	// LeftOut counts the rows outside the declared columns.
	LeftOut atomic.Int64

	// mu guards what Close gathers.
	mu      sync.Mutex
	runs    []run
	extents []accum.Extent
	groups  int64
	keySize int64
}

// New returns an empty grid.
func New(env *flow.Env, config Config) *Grid {
	g := &Grid{Config: config, env: env, reducible: true}
	for i, m := range config.Measures {
		for _, f := range m.Funcs {
			g.funcs, g.measureOf, g.reducible = append(g.funcs, f), append(g.measureOf, i), g.reducible && f.Reducible
		}
	}
	partitions := 1
	if len(config.By) > 0 {
		partitions = min(env.Threads, mostPartitions)
	}
	for range partitions {
		l := &lane{}
		l.columns.Budget = env.Budget
		for _, on := range config.On {
			l.onValues = append(l.onValues, store.New(env.Budget, on.Type))
		}
		l.partition = newPartition(g, l, 0)
		g.lanes = append(g.lanes, l)
	}
	if config.Totals && len(config.By) > 0 {
		config.By, config.Measures = nil, slices.Clone(config.Measures)
		for i := range config.Measures {
			config.Measures[i].Inspect = nil
		}
		g.total = New(env, config)
	}
	return g
}

// firstColumn is the id of the first column of values.
func (g *Grid) firstColumn() int32 {
	if g.Totals {
		return TotalColumn + 1
	}
	return 0
}

// Lanes is the number of partitions.
func (g *Grid) Lanes() int {
	if g.total != nil {
		return len(g.lanes) + 1
	}
	return len(g.lanes)
}

// Worker returns the function that prepares a worker's batches.
func (g *Grid) Worker() func(*flow.Batch) (flow.Part, error) {
	prepare := (&worker{Grid: g}).prepare
	if g.total == nil {
		return prepare
	}
	prepareTotal := g.total.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		part, err := prepare(b)
		if err != nil {
			return nil, err
		}
		total, err := prepareTotal(b)
		return func(lane int, scratch *mem.Arena) error {
			if lane == len(g.lanes) {
				return total(0, scratch)
			}
			return part(lane, scratch)
		}, err
	}
}

type worker struct {
	*Grid
	by, on keys.Compactor
}

// A prepared batch is its keys, and rows that refer to them.
type prepared struct {
	batch *flow.Batch
	by    []*vec.Vector
	keys  keys.Entries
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
	// values has a vector for each of the grid's funcs. In state, nil means no news.
	values  []*vec.Vector
	isState bool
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
	p := &prepared{batch: b}
	var err error
	if p.by, err = Read(b, w.By); err != nil {
		return nil, err
	}
	p.keys = w.by.Compact(b.Arena, b.Rows, p.by, false)
	p.of = p.keys.Of
	for _, m := range w.Measures {
		var v *vec.Vector
		if m.Of != nil {
			if v, err = m.Of(b); err != nil {
				return nil, err
			}
		}
		if m.Inspect != nil {
			m.Inspect(b, v)
		}
		p.values = append(p.values, slices.Repeat([]*vec.Vector{v}, len(m.Funcs))...)
	}
	columns := 1
	if len(w.On) > 0 {
		if columns, err = w.findColumns(p); err != nil {
			return nil, err
		}
	}
	if w.reducible && p.keys.Distinct && p.of != nil && len(p.keys.Keys)*columns*rowsPerReducedCell <= len(p.of) {
		w.reduce(b.Arena, p, columns)
	}
	return w.cut(p), nil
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
	if p.columns = entries.Of; entries.Of == nil {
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
	if w.Totals {
		// Each row comes again, in a column after the others.
		n := len(p.columns)
		once := vec.Sequence(a, 0, n)
		p.rows = p.take(a, append(append(mem.Make[int32](a, 2*n)[:0], once...), once...))
		copy(p.columns[n:], mem.Filled(a, n, int32(count)))
		count++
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
	taken := rows{of: chosen, values: spool.Take(a, r.values, chosen), isState: r.isState, origins: chosen}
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

// reduce folds the rows of p into one row of state for each cell. It leaves
// them if that cannot be done; a partition then finds any fault in them.
func (w *worker) reduce(a *mem.Arena, p *prepared, columns int) {
	cells, count := p.of, len(p.keys.Keys)*columns
	reduced := rows{isState: true, values: make([]*vec.Vector, len(w.funcs))}
	var occupied []bool
	if p.columns != nil {
		cells, occupied = mem.Make[int32](a, len(p.of))[:len(p.of)], mem.Zeroed[bool](a, count)
		for row, column := range p.columns[:len(cells)] {
			cell := p.of[row]*int32(columns) + column
			cells[row], occupied[cell] = cell, true
		}
		reduced.of, reduced.columns = mem.Make[int32](a, count), mem.Make[int32](a, count)
		for cell := range count {
			reduced.of[cell], reduced.columns[cell] = int32(cell/columns), int32(cell%columns)
		}
	}
	for i, f := range w.funcs {
		local, exports := f.New(w.env, nil), 0
		local.Grow(count)
		if f.Fold(a, local, cells, p.values[i], false) != nil {
			return
		}
		err := local.Export(a, func(_ *mem.Arena, _ []int32, state *vec.Vector) error {
			reduced.values[i], exports = state.Clone(a), exports+1
			return nil
		})
		if err != nil || exports != 1 {
			return
		}
	}
	if p.rows = reduced; occupied != nil {
		p.rows = reduced.take(a, vec.Where(a, occupied, true))
	}
}

// cut makes each partition's share of the rows, here where they are in cache.
func (w *worker) cut(p *prepared) flow.Part {
	a := p.batch.Arena
	w.chooseWidth.Do(func() {
		if w.partitions = len(w.lanes); len(p.keys.Keys)*rowsPerReducedCell <= p.batch.Rows {
			w.partitions = (len(w.lanes) + threadsPerQuietLane - 1) / threadsPerQuietLane
		}
	})
	shares := make([]share, w.partitions)
	if len(shares) == 1 {
		shares[0] = share{keys: p.keys.Encoded, first: p.keys.First, rows: p.rows}
		if p.keys.First == nil {
			shares[0].first = vec.Sequence(a, 0, p.batch.Rows)
		}
	} else {
		all := p.rows
		all.of = nil // Split works those out.
		for i, s := range spool.Split(a, p.keys.Encoded, p.of, len(shares)) {
			shares[i] = share{keys: p.keys.Take(a, s.Entries), first: s.Entries, rows: all.take(a, s.Rows)}
			if shares[i].of = s.Of; p.keys.First != nil {
				shares[i].first = vec.Gather(a, p.keys.First, s.Entries)
			}
			for f, v := range shares[i].values {
				if v != nil && v.Layout() == vec.Fixed && !v.Repeats() {
					shares[i].values[f] = v.Flat(a)
				}
			}
		}
	}
	return func(lane int, scratch *mem.Arena) error {
		if lane >= len(shares) {
			return nil
		}
		return w.lanes[lane].take(scratch, w.Grid, p, shares[lane])
	}
}

// A share is the part of a prepared batch for one partition.
type share struct {
	keys keys.Encoded
	// first is the row of the batch in which each key first comes.
	first []int32
	rows
}

// A lane is a partition, with what it knows of the whole input.
type lane struct {
	partition *partition
	rowsSeen  int64
	columns   keys.Table
	onValues  []*store.Store
}

func (l *lane) columnCount(g *Grid) int {
	return int(g.firstColumn()) + max(l.columns.Len(), len(g.DeclaredNames))
}

func (l *lane) take(a *mem.Arena, g *Grid, p *prepared, s share) error {
	if s.columns != nil {
		ids := vec.Sequence(a, 0, len(g.DeclaredNames))
		if g.Declared == nil {
			var fresh []int32
			ids, fresh = l.columns.Intern(a, p.onKeys)
			if err := g.CheckColumns(l.columns.Len()); err != nil {
				return err
			}
			for i, values := range l.onValues {
				values.Append(a, p.on[i].Take(a, fresh, false))
			}
		}
		for i := range ids {
			ids[i] += g.firstColumn()
		}
		s.columns = vec.Gather(a, append(ids, TotalColumn), s.columns)
	}
	m := message{keys: s.keys, by: p.by, first: s.first, base: l.rowsSeen, rows: s.rows, batch: p.batch}
	l.rowsSeen += int64(p.batch.Rows)
	return l.partition.take(a, m)
}
