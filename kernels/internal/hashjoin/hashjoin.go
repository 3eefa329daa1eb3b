// Package hashjoin looks up the rows of one table, the left, in another, the right.
//
// The right side is read first, and kept as columns. A column with few different
// values is kept as codes into a dictionary. Then its keys are indexed, and left
// batches stream past: repeated keys are folded into entries, each entry is looked
// up, and the added columns are indices into the dictionaries or the values found.
//
// If the right side outgrows the budget, it goes to hash partitions instead:
//
//	left batches -> a log ------------------------------------------> the same batches, joined
//	their entries -> partitions -> looked up, one at a time -> runs of matches -> merged ^
//
// Both ways end in the same code with the same batches and entries. So the vectors that go
// on, and the bytes of any output, do not depend on the threads or the limit.
package hashjoin

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Kind says which rows a join gives.
type Kind uint8

// The kinds are SQL's.
const (
	Left Kind = iota
	Inner
	Full
	Semi
	Anti
)

// Filters reports whether the join only chooses left rows, and adds no column.
func (k Kind) Filters() bool { return k == Semi || k == Anti }

// A Key is one key column of one side.
type Key struct {
	Position int
	// Compared gives it in the type that both sides are compared in. It reads no other column.
	Compared func(*flow.Batch) (*vec.Vector, error)
	// Merged gives it in the type that a full join has for the keys of both sides.
	Merged func(*flow.Batch) (*vec.Vector, error)
}

// A Side is one input.
type Side struct {
	Schema plan.Schema
	Keys   []Key
}

// A Config describes a join. Its result has the left columns, and then the added ones.
type Config struct {
	Kind Kind
	// Many gives a row for each match. Without it, a second match is an error.
	Many        bool
	Left, Right Side
	// Added are positions among the right columns.
	Added []int
	// Typed has, by position, those of them that are not taken as they come.
	Typed map[int]plan.Arg
}

// A join is one run of a Config.
type join struct {
	Config
	env *flow.Env
	// budget has all the state but the logs.
	budget       *mem.Budget
	dictionaries []bool
	right        *rightSide
	// spilled is set, once the right side has been read, if that went to disk.
	spilled *spilled
	// rightOuter is set for a full join.
	rightOuter *rightOuter
	// marking counts the morsels of a spilled join that have yet to mark their matches there.
	marking   sync.WaitGroup
	unmatched unmatched
}

// New returns the operator of a node whose inputs are the left and the right side.
func New(env *flow.Env, config Config) plan.Operator {
	config.Many = config.Many && !config.Kind.Filters()
	j := &join{Config: config, env: env, budget: env.Budget.Part(), dictionaries: config.Left.Schema.Dictionaries()}
	env.Enlist(j)
	j.right = newRightSide(j)
	if j.Kind == Full {
		j.rightOuter = newRightOuter(j)
	}
	return plan.Operator{
		Others:    []flow.Sink{flow.Ordered(j.right.prepare, j.right.finish)},
		Sink:      leftSink{j},
		Transform: func() func(*flow.Batch, flow.Emit) error { return (&prober{join: j}).stream },
		Rest:      j.rest,
	}
}

// Commit and Abort free the state of a join that did not run to its end.
func (j *join) Commit() error {
	j.Abort()
	return nil
}

func (j *join) Abort() { j.budget.Close() }

// rest gives the rows of a spilled join, and then the right rows that nothing matched in a full join.
func (j *join) rest() (flow.Scan, error) {
	s := &restScan{join: j}
	if j.spilled != nil {
		if err := j.spilled.lookUpAll(); err != nil {
			return nil, err
		}
		s.sources = append(s.sources, j.spilled.next)
	}
	j.right.table.free()
	if j.rightOuter != nil && !j.unmatched.cutShort.Load() {
		s.sources = append(s.sources, j.rightOuter.next)
	}
	return s, nil
}

type restScan struct {
	*join
	sources []func() (flow.Morsel, error)
}

func (s *restScan) Next() (flow.Morsel, error) {
	for ; len(s.sources) > 0; s.sources = s.sources[1:] {
		if morsel, err := s.sources[0](); morsel != nil || err != nil {
			return morsel, err
		}
	}
	return nil, nil
}

func (s *restScan) Close() error {
	if len(s.sources) == 0 {
		s.unmatched.note(s.env, s.Kind)
	}
	if s.spilled != nil {
		s.spilled.log.Close()
	}
	if s.rightOuter != nil {
		s.rightOuter.log.Close()
	}
	s.budget.Close()
	return nil
}

// keyOf returns the key of each row of b as one vector with no Index, of int64 or of
// bytes. It is null where any column is.
func (s Side) keyOf(b *flow.Batch) (*vec.Vector, error) {
	a, cols := b.Arena, make([]*vec.Vector, len(s.Keys))
	var null []bool
	for i, key := range s.Keys {
		var err error
		if cols[i], err = key.Compared(b); err != nil {
			return nil, err
		}
		null = arith.Or(a, null, cols[i].NullRows(a))
	}
	var key vec.Vector
	switch t := vec.StorageType(cols[0].Type); {
	case len(cols) == 1 && cols[0].Layout() == vec.Text:
		key = *cols[0].Flat(a).WithType(arrow.BinaryTypes.Binary)
	case len(cols) == 1 && !arrow.IsFloating(t.ID()) && slices.Contains([]int{1, 2, 4, 8}, vec.Width(t)):
		key = *vec.Of(arrow.PrimitiveTypes.Int64, keys.AsInt64(a, cols[0].Flat(a)), nil)
	default:
		key = *keys.Join(a, cols...)
	}
	key.Null = null
	return &key, nil
}

// keyColumns returns the vectors of the keys as they are in b.
func (s Side) keyColumns(b *flow.Batch) []*vec.Vector {
	cols := make([]*vec.Vector, len(s.Keys))
	for i, key := range s.Keys {
		cols[i] = b.Cols[key.Position]
	}
	return cols
}

// describe shows the key of a row in a message.
func (s Side) describe(b *flow.Batch, row int) string {
	parts := make([]string, len(s.Keys))
	for i, v := range s.keyColumns(b) {
		value := "null"
		if v.At(row) >= 0 {
			value = fault.Quote(format.Value(v, row))
		}
		parts[i] = fault.Quote(s.Schema.Columns[s.Keys[i].Position].Name) + " = " + value
	}
	return strings.Join(parts, " and ")
}

func (j *join) repeatedKey(b *flow.Batch, row int) error {
	return fault.At(b.Place(row), "", "the right side has several rows with %s; use --many to get a row for each, or give --on more columns", j.Left.describe(b, row))
}

// unmatched counts the left rows with no match, for a note.
type unmatched struct {
	rows, missed atomic.Int64
	// cutShort is set if not all the rows were joined, so that the counts depend on the threads.
	cutShort atomic.Bool

	// mu guards first, which describes the earliest such row, and morsel, which has it.
	mu     sync.Mutex
	first  string
	morsel int
}

// add counts missed rows of b. Row gives the first of them.
func (u *unmatched) add(left Side, b *flow.Batch, missed int, row func() int) {
	if missed == 0 {
		return
	}
	u.missed.Add(int64(missed))
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.first == "" || b.Morsel() < u.morsel {
		u.first, u.morsel = left.describe(b, row()), b.Morsel()
	}
}

// observe returns err, and notes that the counts are incomplete if it is not nil.
func (u *unmatched) observe(err error) error {
	if err != nil {
		u.cutShort.Store(true)
	}
	return err
}

func (u *unmatched) note(env *flow.Env, kind Kind) {
	missed := u.missed.Load()
	if missed == 0 || u.cutShort.Load() {
		return
	}
	verb, effect := "have", "the added columns are null there"
	if missed == 1 {
		verb = "has"
	}
	if kind == Inner {
		effect = "--how inner drops such rows"
	}
	env.Notef("%d of %d rows %s no match in the join, the first with %s; %s", missed, u.rows.Load(), verb, u.first, effect)
}
