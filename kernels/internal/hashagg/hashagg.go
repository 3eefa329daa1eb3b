// Package hashagg is the engine of pivot, group, distinct and split: it folds rows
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
	// TotalName heads that column, and the row of totals.
	TotalName = "total"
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
	Conflict ConflictMessage
}

// A ConflictMessage builds the error for two values in one cell, given the values of By and of On.
type ConflictMessage func(key, column string, c *accum.Conflict) string

// A Table is a flow.Sink.
type Table struct {
	Config
	env *flow.Env
	// funcs are those of all the measures, and measureOf says whose each is.
	funcs     []accum.Func
	measureOf []int
	// reducible and orderless are set if all the funcs are so.
	reducible, orderless bool
	lanes                []*lane
	// partitions is how many of the lanes are used. Whichever batch comes first decides.
	partitions  int
	chooseWidth sync.Once
	// total is the grid of the group of totals. It has the last lane.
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

// New returns an empty grid.
func New(env *flow.Env, config Config) *Table {
	g := &Table{Config: config, env: env, reducible: true, orderless: true}
	for i, m := range config.Measures {
		for _, f := range m.Funcs {
			g.funcs, g.measureOf = append(g.funcs, f), append(g.measureOf, i)
			g.reducible, g.orderless = g.reducible && f.Reducible, g.orderless && f.Orderless
		}
	}
	partitions := 1
	if len(config.By) > 0 {
		partitions = min(env.Threads, mostPartitions)
	}
	for range partitions {
		l := &lane{columns: newGroupKeys(env.Budget, config.On)}
		l.partition = newPartition(g, l, 0)
		g.lanes = append(g.lanes, l)
	}
	if config.Totals && len(config.By) > 0 {
		config.By = nil
		g.total = New(env, config)
	}
	return g
}

// firstColumn is the id of the first column of values.
func (g *Table) firstColumn() int32 {
	if g.Totals {
		return TotalColumn + 1
	}
	return 0
}

// Lanes is the number of partitions.
func (g *Table) Lanes() int {
	if g.total != nil {
		return len(g.lanes) + 1
	}
	return len(g.lanes)
}

// Worker returns the function that prepares a worker's batches.
func (g *Table) Worker() func(*flow.Batch) (flow.Part, error) { return (&worker{Table: g}).prepare }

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
	columns   groupKeys
}

func (l *lane) columnCount(g *Table) int {
	return int(g.firstColumn()) + max(l.columns.Len(), len(g.DeclaredNames))
}

func (l *lane) take(a *mem.Arena, g *Table, p *prepared, s share) error {
	if s.columns != nil {
		ids := vec.Sequence(a, 0, len(g.DeclaredNames))
		if g.Declared == nil {
			ids, _ = l.columns.add(a, p.onKeys, p.on, nil)
			if err := g.CheckColumns(l.columns.Len()); err != nil {
				return err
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
