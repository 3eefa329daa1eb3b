package expr

import (
	"errors"
	"sync"
	"sync/atomic"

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
	// args are those of a call with a loop.
	args []*Expr
	// same is set if other Exprs may give the same values.
	same *subexpression

	// copies keeps a constant repeated for the rows of a batch, in its own type and in its narrowType.
	copies [2]atomic.Pointer[vec.Vector]
	// dictionaries keeps, for each worker, the last dictionaryResult.
	dictionaries sync.Pool
}

// Same reports whether e and other are known to give the same values.
func (e *Expr) Same(other *Expr) bool { return e.same != nil && e.same == other.same }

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
	loaded []loadedInput
	// results has the subexpressions that come again.
	results map[*subexpression]*vec.Vector
	// trial is set if some of the rows may not count. Whatever is out of the
	// ordinary then ends the trial, and the work is done again on those that do.
	trial bool
}

// A loadedInput is the vector of an input and, once a loop has needed it, the same with no Index.
type loadedInput struct{ rows, flat *vec.Vector }

var errTrialEnded = fault.InRow(0, "division by zero")

func (f *frame) input(i int) (v *vec.Vector, err error) {
	if f.loaded[i].rows == nil {
		f.loaded[i].rows, err = f.load(i)
	}
	return f.loaded[i].rows, err
}

// with returns a frame whose inputs are made from those of f.
func (f *frame) with(rows int, change func(*vec.Vector) *vec.Vector) *frame {
	return &frame{arena: f.arena, rows: rows, trial: f.trial, loaded: make([]loadedInput, len(f.loaded)), load: func(i int) (*vec.Vector, error) {
		v, err := f.input(i)
		if err != nil {
			return nil, err
		}
		return change(v), nil
	}}
}

func (f *frame) eval(e *Expr) (*vec.Vector, error) {
	v, err := f.compute(e)
	if err != nil {
		return nil, err
	}
	return Widened(f.arena, v, e.Type), nil
}

// compute is eval, but may give a decimal128 in its narrowType.
func (f *frame) compute(e *Expr) (*vec.Vector, error) {
	switch {
	case e.constant != nil:
		return e.constant.Take(f.arena, mem.Zeroed[int32](f.arena, f.rows), false), nil
	case e.column != nil:
		return f.input(e.inputs[0])
	case e.same == nil || e.same.uses == 1 || e.same.divides:
		return f.run(e)
	case f.results[e.same] != nil:
		return f.results[e.same], nil
	case f.results == nil:
		f.results = map[*subexpression]*vec.Vector{}
	}
	v, err := f.run(e)
	if err == nil {
		f.results[e.same] = v
	}
	return v, err
}

// run computes e once for each value, if its inputs repeat, and otherwise for each row.
func (f *frame) run(e *Expr) (*vec.Vector, error) {
	if e.perRow {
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
		// A few gaps do not repay the work of spreading the results.
		if err != nil || !v.Repeats() || v.Size == 0 || v.Shared == 0 && v.Gaps && 2*v.Size > v.Rows() {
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
	v, err := f.ofValues(e, shared)
	switch {
	case err != nil:
		return nil, err
	case !shared.Gaps:
		return v.Take(f.arena, shared.Index, false), nil
	case v.At(0) < 0:
		return v.Slice(f.arena, 1, shared.Size+1).Take(f.arena, shared.Index, true), nil
	}
	index := mem.Make[int32](f.arena, f.rows)
	for row, i := range shared.Index {
		index[row] = i + 1
	}
	return v.Take(f.arena, index, false), nil
}

// A dictionaryResult is what ofValues gave for the values that vec.Vector.Shared names, on the Go heap.
type dictionaryResult struct {
	shared uint64
	gaps   bool
	values *vec.Vector
}

// ofValues computes e for the values of shared, after a null if that has gaps. The batches of one dictionary share the result.
func (f *frame) ofValues(e *Expr, shared *vec.Vector) (*vec.Vector, error) {
	remembers := len(e.inputs) == 1 && shared.Shared != 0 && vec.LayoutOf(e.Type) != vec.Nested
	if remembers {
		if last, _ := e.dictionaries.Get().(*dictionaryResult); last != nil && last.shared == shared.Shared && last.gaps == shared.Gaps && last.values.Size == shared.Size+int(bit[int32](last.gaps)) {
			e.dictionaries.Put(last)
			return last.values, nil
		}
	}
	values := f.with(shared.Size, (*vec.Vector).Base)
	if shared.Gaps {
		nullFirst := vec.Sequence(f.arena, -1, shared.Size)
		values = f.with(len(nullFirst), func(v *vec.Vector) *vec.Vector { return v.Base().Take(f.arena, nullFirst, true).Flat(f.arena) })
	}
	values.trial = true
	v, err := e.run(values)
	if err == nil && remembers {
		v = v.Clone(nil)
		e.dictionaries.Put(&dictionaryResult{shared.Shared, shared.Gaps, v})
	}
	return v, err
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
