// Package hashagg is the engine of pivot, group, distinct and split: it folds rows
// into cells, one for each group and column, and gives them back in first-seen order.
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
package hashagg

import (
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/spool"
)

const (
	// A batch is reduced by its worker if it has this many rows for each cell.
	rowsPerReducedCell = 8
	// A lane whose cells stay in cache has little to do, and keeps up with several workers, and one
	// that is given reduced batches with even more. Fewer partitions then save the cost of cutting.
	threadsPerLightLane, threadsPerReducedLane = 2, rowsPerReducedCell
	// TotalColumn is the id of the column of totals, in a table that has one.
	TotalColumn = 0
	// TotalName heads that column, and the row of totals.
	TotalName = "total"
)

// An Input gives one column of a batch, in the form that its user needs.
type Input struct {
	Name string
	Type arrow.DataType
	Of   func(b *flow.Batch) (*vec.Vector, error)
	// Projection, if not nil, makes the columns of the batch that Of is given. Only
	// measures have one, and those of a table have the same.
	Projection Projection
	// Identity, if not empty, is the same only for inputs that give the same vectors.
	Identity string
}

// A Projection computes columns once for all the inputs that read them.
type Projection interface {
	// Open starts a scan.
	Open(env *flow.Env)
	Eval(b *flow.Batch) ([]*vec.Vector, error)
}

// A Measure is an aggregate of an input, whose Of is nil for one of rows.
type Measure struct {
	Input
	accum.Aggregate
}

// Config describes a Table.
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
	Conflict ConflictMessage
}

// A ConflictMessage builds the error for two values in one cell, given the values of By and of On.
type ConflictMessage func(key, column string, c *accum.Conflict) string

// A Table is a hash aggregation: a flow.Sink that gives its Result once it is closed.
type Table struct {
	Config
	env        *flow.Env
	projection Projection
	// funcs are those of all the measures, which share the ones that are alike. measureOf
	// has the first measure of each func, and funcsOf the funcs of each measure.
	funcs     []accum.Func
	measureOf []int
	funcsOf   [][]int
	// reducible and orderless are set if all the funcs are so.
	reducible, orderless bool
	lanes                []*lane
	// partitions is how many of the lanes are used. Whichever batch comes first decides.
	partitions       int
	choosePartitions sync.Once
	// coder, which may be nil, is chosen with them. groupOf has, for each of its
	// codes, the group plus one. Only the lane of a code touches its element.
	coder   *keys.Coder
	groupOf func() []int32
	// laneOf has, for each code, its partition plus one. The workers share it under laneMu.
	laneMu sync.RWMutex
	laneOf []uint8
	// total is the table of the group of totals. It has the last lane.
	total *Table
	// LeftOut counts the rows outside the declared columns.
	LeftOut atomic.Int64

	// mu guards what Close gathers.
	mu      sync.Mutex
	runs    []run
	extents []accum.Extent
	groups  int64
	keySize int64
}

// New returns an empty table.
func New(env *flow.Env, config Config) *Table {
	t := newTable(env, config)
	if t.projection != nil {
		t.projection.Open(env)
	}
	if config.Totals && len(config.By) > 0 {
		config.By = nil
		t.total = newTable(env, config)
	}
	return t
}

func newTable(env *flow.Env, config Config) *Table {
	t := &Table{Config: config, env: env, reducible: true, orderless: true}
	t.groupOf = sync.OnceValue(func() []int32 { return make([]int32, t.coder.Size) })
	t.funcsOf = make([][]int, len(config.Measures))
	shared := map[[2]string]int{}
	for i, m := range config.Measures {
		if m.Projection != nil {
			t.projection = m.Projection
		}
		for _, f := range m.Funcs {
			name := [2]string{f.Name, m.Identity}
			at, isShared := shared[name]
			if !isShared || f.Name == "" || m.Identity == "" {
				at, t.funcs, t.measureOf = len(t.funcs), append(t.funcs, f), append(t.measureOf, i)
			}
			shared[name], t.funcsOf[i] = at, append(t.funcsOf[i], at)
			t.reducible, t.orderless = t.reducible && f.Reducible, t.orderless && f.Orderless
		}
	}
	partitions := 1
	if len(config.By) > 0 {
		partitions = min(spool.MostPartitions(env), t.partitionsThatFit())
	}
	for range partitions {
		l := &lane{columns: newGroupKeys(env.Budget, config.On)}
		l.partition = newPartition(t, l, 0)
		t.lanes = append(t.lanes, l)
	}
	return t
}

// firstColumn is the id of the first column of values.
func (t *Table) firstColumn() int32 {
	if t.Totals {
		return TotalColumn + 1
	}
	return 0
}

// Lanes is the number of partitions.
func (t *Table) Lanes() int {
	if t.total != nil {
		return len(t.lanes) + 1
	}
	return len(t.lanes)
}

// Worker returns the function that prepares a worker's batches.
func (t *Table) Worker() func(*flow.Batch) (flow.Part, error) { return (&worker{Table: t}).prepare }

// A share is the part of a prepared batch for one partition, or for them all, end to end.
type share struct {
	// There are keys, or else codes, with one for each row.
	keys  keys.Encoded
	codes []int32
	// first is the row of the batch in which each key first comes.
	first []int32
	rows
}

// partition returns the part of s that is one partition's, if s is in the order of cut.
func (s share) partition(a *mem.Arena, cut spool.Cut, i int) share {
	from, to := cut.EntryRange(i)
	s.keys.Keys, s.codes, s.first = within(s.keys.Keys, from, to), within(s.codes, from, to), s.first[from:to]
	from, to = cut.RowRange(i)
	s.of, s.columns, s.origins = within(s.of, from, to), within(s.columns, from, to), within(s.origins, from, to)
	s.values = spool.Slice(a, s.values, from, to)
	return s
}

// within is s[from:to], or nil if s is.
func within[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to]
}

// A lane is a partition, with what it knows of the whole input.
type lane struct {
	partition *partition
	rowsSeen  int64
	columns   groupKeys
}

func (l *lane) columnCount(t *Table) int {
	return int(t.firstColumn()) + max(l.columns.Len(), len(t.DeclaredNames))
}

func (l *lane) take(a *mem.Arena, t *Table, p *prepared, s share) error {
	if s.columns != nil {
		ids := vec.Sequence(a, 0, len(t.DeclaredNames))
		if t.Declared == nil {
			ids, _ = l.columns.add(a, p.onKeys, p.on, nil)
			if err := t.CheckColumns(l.columns.Len()); err != nil {
				return err
			}
		}
		for i := range ids {
			ids[i] += t.firstColumn()
		}
		s.columns = vec.Gather(a, append(ids, TotalColumn), s.columns)
	}
	m := message{keys: s.keys, codes: s.codes, by: p.by, first: s.first, base: l.rowsSeen, rows: s.rows, batch: p.batch}
	l.rowsSeen += int64(p.batch.Rows)
	return l.partition.take(a, m)
}
