package expr

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// An Expr is an expression that is bound to the columns of a Scope. Workers may
// evaluate it side by side.
type Expr struct {
	// Type is never a dictionary type, and every batch has just this type.
	Type arrow.DataType

	scope *Scope
	node  *Node
	// An Expr is a constant (one value, no Index), a column, or else has run.
	constant *vec.Vector
	column   *input
	run      func(f *frame) (*vec.Vector, error)
	// inputs are the positions in Scope.inputs of the columns below, ascending.
	inputs []int
	// perRow is set if run is no dearer than spreading its results over the rows would be.
	perRow     bool
	conditions []plan.Condition
	// categories, if not nil, are the values in their order.
	categories []string
}

// Eval returns a row for each row of b. An error in a row has its place.
func (e *Expr) Eval(b *flow.Batch) (*vec.Vector, error) {
	v, err := e.scope.frame(b).eval(e)
	return v, b.Explain(e.columnName(), err)
}

// Constant returns the one value of an expression that reads no column, or nil.
func (e *Expr) Constant() *vec.Vector { return e.constant }

// columnName is the name of the only column that e reads, for errors.
func (e *Expr) columnName() string {
	if len(e.inputs) != 1 {
		return ""
	}
	return e.scope.inputs[e.inputs[0]].name
}

// A frame is some rows of a batch, or some values that rows repeat.
type frame struct {
	arena *mem.Arena
	rows  int
	// load makes the vector of an input, which loaded then keeps.
	load   func(input int) (*vec.Vector, error)
	loaded []*vec.Vector
	// trial is set if some of the rows may not count. Whatever is out of the
	// ordinary then ends the trial, and the work is done again on those that do.
	trial bool
}

var errTrialEnded = fault.InRow(0, "division by zero")

func (f *frame) input(i int) (v *vec.Vector, err error) {
	if f.loaded[i] == nil {
		f.loaded[i], err = f.load(i)
	}
	return f.loaded[i], err
}

// with returns a frame whose inputs are made from those of f.
func (f *frame) with(rows int, change func(*vec.Vector) *vec.Vector) *frame {
	return &frame{arena: f.arena, rows: rows, trial: f.trial, loaded: make([]*vec.Vector, len(f.loaded)), load: func(i int) (*vec.Vector, error) {
		v, err := f.input(i)
		if err != nil {
			return nil, err
		}
		return change(v), nil
	}}
}

func (f *frame) eval(e *Expr) (*vec.Vector, error) {
	switch {
	case e.constant != nil:
		return e.constant.Take(f.arena, mem.Zeroed[int32](f.arena, f.rows), false), nil
	case e.column != nil:
		return f.input(e.inputs[0])
	case e.perRow:
		return e.run(f)
	}
	shared, err := f.sharedIndex(e)
	if err != nil {
		return nil, err
	}
	if shared != nil {
		if v, err := f.perValue(e, shared); !f.mustRetry(err) {
			return v, err
		}
	}
	return e.run(f)
}

// mustRetry reports whether the error of a trial may come from a row that does
// not count. Only the outermost trial retries, which bounds the work.
func (f *frame) mustRetry(err error) bool {
	_, inRow := errors.AsType[*fault.Cell](err)
	return inRow && !f.trial
}

// sharedIndex returns an input of e if all of them repeat their values alike.
func (f *frame) sharedIndex(e *Expr) (*vec.Vector, error) {
	var first *vec.Vector
	for _, i := range e.inputs {
		v, err := f.input(i)
		if err != nil || !v.Repeats() || v.Size == 0 {
			return nil, err
		}
		if first == nil {
			first = v
		} else if v.Size != first.Size || &v.Index[0] != &first.Index[0] {
			return nil, nil
		}
	}
	return first, nil
}

// perValue is Vector.Map for several columns, and for functions that see nulls.
func (f *frame) perValue(e *Expr, shared *vec.Vector) (*vec.Vector, error) {
	values := f.with(shared.Size, (*vec.Vector).Base)
	if shared.Gaps {
		nullFirst := vec.Sequence(f.arena, -1, shared.Size)
		values = f.with(len(nullFirst), func(v *vec.Vector) *vec.Vector { return v.Base().Take(f.arena, nullFirst, true).Flat(f.arena) })
	}
	values.trial = true
	v, err := e.run(values)
	switch {
	case err != nil:
		return nil, err
	case !shared.Gaps:
		return v.Take(f.arena, shared.Index, false), nil
	case v.At(0) < 0:
		return v.Slice(f.arena, 1, values.rows).Take(f.arena, shared.Index, true), nil
	}
	index := mem.Make[int32](f.arena, f.rows)
	for row, i := range shared.Index {
		index[row] = i + 1
	}
	return v.Take(f.arena, index, false), nil
}

// evalRows evaluates e on some of the rows, which ascend.
func (f *frame) evalRows(e *Expr, rows []int32) (*vec.Vector, error) {
	if len(rows) == f.rows {
		return f.eval(e)
	}
	v, err := f.with(len(rows), func(v *vec.Vector) *vec.Vector { return v.Take(f.arena, rows, false) }).eval(e)
	return v, amongRows(err, rows)
}

// amongRows turns an error in one of some chosen rows into one in all the rows.
func amongRows(err error, rows []int32) error {
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		return fault.InRow(int(rows[cell.Row]), "%s", cell.Problem)
	}
	return err
}

// flat is eval with no Index.
func (f *frame) flat(e *Expr) (*vec.Vector, error) {
	if e.constant != nil {
		return repeated(f.arena, e.constant, f.rows), nil
	}
	v, err := f.eval(e)
	if err != nil {
		return nil, err
	}
	return v.Flat(f.arena), nil
}

// repeated returns rows copies of a constant, with no Index.
func repeated(a *mem.Arena, constant *vec.Vector, rows int) *vec.Vector {
	v := &vec.Vector{Type: constant.Type, Size: rows}
	switch layout := constant.Layout(); {
	case layout == vec.Nested || constant.At(0) < 0:
		return constant.Take(a, mem.Zeroed[int32](a, rows), false).Flat(a)
	case layout == vec.Text:
		v.Data, v.Starts, v.Ends = constant.Data, mem.Filled(a, rows, constant.Starts[0]), mem.Filled(a, rows, constant.Ends[0])
	default:
		v.Data = mem.Make[byte](a, rows*vec.Width(v.Type))
		for done := copy(v.Data, constant.Bytes(0)); done < len(v.Data); done *= 2 {
			copy(v.Data[done:], v.Data[:done])
		}
	}
	return v
}

// An Input is the arguments of a Loop, which it must not change.
type Input struct {
	Arena *mem.Arena
	// Rows is at least 1.
	Rows int
	// Args have no Index, and Rows values each. One that the call took as a Constant is nil.
	Args []*vec.Vector
	// Null, which may be nil, marks the rows whose result will be null whatever the
	// loop makes of them. Their arguments are arbitrary, and must raise no error.
	Null []bool

	zeroDivisions int
}

// IsNull reports whether Null marks a row.
func (in *Input) IsNull(row int) bool { return in.Null != nil && in.Null[row] }

// A Loop computes a function for every row. It reports a bad row with fault.InRow.
type Loop func(in *Input) (*vec.Vector, error)

// runLoop is the run of every Expr but those that choose between branches.
func (f *frame) runLoop(c *Call) (*vec.Vector, error) {
	in := &Input{Arena: f.arena, Rows: f.rows, Args: make([]*vec.Vector, len(c.Args))}
	for i, arg := range c.Args {
		if slices.Contains(c.taken, i) {
			continue
		}
		v, err := f.flat(arg)
		if err != nil {
			return nil, err
		}
		in.Args[i] = v
		if !c.seesNulls {
			in.Null = either(f.arena, in.Null, v.Null)
		}
	}
	v, err := c.Loop(in)
	switch {
	case err != nil:
		return nil, c.node.locate(err)
	case in.zeroDivisions > 0 && f.trial:
		return nil, errTrialEnded
	case in.zeroDivisions > 0:
		c.zeroDivisions.Add(int64(in.zeroDivisions))
	}
	return withNulls(f.arena, v, in.Null), nil
}

// withNulls returns v with more of its rows null.
func withNulls(a *mem.Arena, v *vec.Vector, null []bool) *vec.Vector {
	if null == nil || v.Index == nil && v.Null != nil && &v.Null[0] == &null[0] {
		return v
	}
	if v.Index != nil || v.Layout() == vec.Nested {
		rows := mem.Make[int32](a, len(null))
		for row, isNull := range null {
			rows[row] = int32(row) | -bit[int32](isNull)
		}
		return v.Take(a, rows, true)
	}
	result := *v
	result.Null, result.Shared = either(a, v.Null, null), 0
	if v.Layout() == vec.Text {
		result.Ends = mem.Make[int32](a, v.Size)
		for row, isNull := range null {
			result.Ends[row] = v.Ends[row] - (v.Ends[row]-v.Starts[row])*bit[int32](isNull)
		}
	}
	return &result
}

// A merger puts together a vector whose rows come from several others.
type merger struct {
	arena *mem.Arena
	parts []*vec.Vector
	size  int32
	index []int32
}

func newMerger(a *mem.Arena, rows int) *merger {
	return &merger{arena: a, index: mem.Make[int32](a, rows)}
}

// put gives the chosen rows those of v or, if v has only one, that.
func (m *merger) put(rows []int32, v *vec.Vector) {
	at, step := m.size, bit[int32](v.Rows() > 1)
	for _, row := range rows {
		m.index[row] = at
		at += step
	}
	m.parts, m.size = append(m.parts, v), m.size+int32(v.Rows())
}

func (m *merger) vector() (*vec.Vector, error) {
	all, err := vec.Concat(m.arena, m.parts...)
	if err != nil {
		return nil, err
	}
	return all.Take(m.arena, m.index, false), nil
}
