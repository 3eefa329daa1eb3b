package kernels

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
)

// A Function is a scalar function of the caller's, for the expressions of Derive, Filter and aggregates.
type Function struct {
	// Name is a word in lower case that no other function has.
	Name string
	// Args has at least one type. Arguments are converted to these exactly, or are
	// an error; a string gets a CSV cell as it is written.
	Args    []arrow.DataType
	Returns arrow.DataType
	// Func gets arrays of one length, with their nulls, and returns one of that length,
	// which swivel releases. It is called from several goroutines at once. A row's
	// result must depend on that row alone: a value that repeats may be given only
	// once, and after an error Func is given fewer and fewer rows, to find the bad one.
	Func func(args []arrow.Array) (arrow.Array, error)
}

// RegisterFunction adds f for every later expression in this program to call.
func RegisterFunction(f Function) error {
	if len(f.Args) == 0 || f.Returns == nil || f.Func == nil {
		return fmt.Errorf("function %q needs Args, Returns and Func", f.Name)
	}
	takes, names := make([]expr.Param, len(f.Args)), make([]string, len(f.Args))
	for i, t := range f.Args {
		takes[i], names[i] = paramOf(t), t.Name()
	}
	return expr.Register(expr.Function{
		Name: f.Name, Usage: f.Name + "(" + strings.Join(names, ", ") + ")", Takes: takes,
		Returns: vec.ValueType(f.Returns), Loop: f.loop, SeesNulls: true,
		Bind: func(c *expr.Call) error {
			for i, t := range f.Args {
				c.Convert(i, vec.ValueType(t))
			}
			return nil
		},
	})
}

// paramOf tells how untyped text is read on its way to the type t.
func paramOf(t arrow.DataType) expr.Param {
	t = vec.ValueType(t)
	switch id := t.ID(); {
	case vec.IsString(t):
		return expr.Text
	case id == arrow.FLOAT64:
		return expr.Float
	case arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id):
		return expr.Number
	case cast.IsInstant(t) || id == arrow.TIME32 || id == arrow.TIME64:
		return expr.Time
	}
	return expr.Any
}

func (f Function) loop(in *expr.Input) (*vec.Vector, error) {
	args := make([]arrow.Array, len(in.Args))
	for i, v := range in.Args {
		args[i] = vec.ToArrow(memory.DefaultAllocator, in.Arena, f.Args[i], v)
		defer args[i].Release()
	}
	result, err := f.call(args, 0, in.Rows)
	if err != nil {
		return nil, f.locate(args, err)
	}
	in.Arena.OnRelease(result.Release)
	return vec.FromArrow(in.Arena, result), nil
}

// call runs Func on some rows of args, and checks its result.
func (f Function) call(args []arrow.Array, from, to int) (arrow.Array, error) {
	rows := make([]arrow.Array, len(args))
	for i, arg := range args {
		rows[i] = array.NewSlice(arg, int64(from), int64(to))
		defer rows[i].Release()
	}
	result, err := callUser("it", func() (arrow.Array, error) { return f.Func(rows) })
	switch {
	case err != nil:
		return nil, err
	case result == nil:
		return nil, errors.New("it gave no array")
	case result.Len() != to-from || !arrow.TypeEqual(result.DataType(), f.Returns):
		defer result.Release()
		return nil, fmt.Errorf("it gave %d values of type %s, and not %d of type %s", result.Len(), result.DataType(), to-from, f.Returns)
	}
	return result, nil
}

// locate gives err, which all of args caused, the first row that fails by itself. An
// error needs its row also because the rows may include some that the job does not keep.
func (f Function) locate(args []arrow.Array, err error) error {
	from, to := 0, args[0].Len()
	for to-from > 1 {
		middle := (from + to) / 2
		if result, halfErr := f.call(args, from, middle); halfErr != nil {
			to, err = middle, halfErr
		} else {
			result.Release()
			from = middle
		}
	}
	return fault.InRow(from, "%s: %v", f.Name, err)
}
