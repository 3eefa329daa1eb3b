package expr

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// flat is eval with no Index.
func (f *frame) flat(e *Expr) (*vec.Vector, error) {
	if e.constant != nil {
		return f.flatten(e, nil), nil
	}
	v, err := f.compute(e)
	if err != nil {
		return nil, err
	}
	return f.flatten(e, v), nil
}

// flatten returns v, which compute gave for e, with e's type and no Index. A constant needs no v.
func (f *frame) flatten(e *Expr, v *vec.Vector) *vec.Vector {
	switch {
	case e.constant != nil:
		return f.repeatOnce(&e.copies[0], e.constant)
	case e.column == nil:
		return Widened(f.arena, v.Flat(f.arena), e.Type)
	}
	loaded := &f.loaded[e.inputs[0]]
	if loaded.flat == nil {
		loaded.flat = Widened(f.arena, v.Flat(f.arena), e.Type)
	}
	return loaded.flat
}

// narrow is flatten to a narrowType. It returns nil if the values do not fit that.
func (f *frame) narrow(e *Expr, v *vec.Vector) *vec.Vector {
	if e.constant == nil {
		return narrowed(f.arena, v)
	}
	if constant := narrowed(f.arena, e.constant); constant != nil {
		return f.repeatOnce(&e.copies[1], constant)
	}
	return nil
}

// repeatOnce is repeated for the rows of f, which it takes from kept if that has enough.
func (f *frame) repeatOnce(kept *atomic.Pointer[vec.Vector], constant *vec.Vector) *vec.Vector {
	if constant.Layout() == vec.Nested || f.rows > 8*flow.BatchRows {
		return repeated(f.arena, constant, f.rows)
	}
	copies := kept.Load()
	if copies == nil || copies.Size < f.rows {
		copies = repeated(nil, constant, 1<<bits.Len(uint(f.rows-1)))
		kept.Store(copies)
	}
	return copies.Slice(nil, 0, f.rows)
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
func (f *frame) runLoop(c *Call) (v *vec.Vector, err error) {
	args := make([]*vec.Vector, len(c.Args))
	for i, arg := range c.Args {
		if arg.constant == nil {
			args[i], err = f.compute(arg)
		}
		if err != nil {
			return nil, err
		}
	}
	if c.narrow != nil {
		v, err = f.apply(c, c.narrow, args, f.narrow)
		if v != nil || err != nil {
			return v, err
		}
	}
	return f.apply(c, c.Loop, args, f.flatten)
}

// apply runs a loop of c on args, in the form that prepare gives them. It returns nil if either of those does.
func (f *frame) apply(c *Call, loop Loop, args []*vec.Vector, prepare func(*Expr, *vec.Vector) *vec.Vector) (*vec.Vector, error) {
	in := &Input{Arena: f.arena, Rows: f.rows, Args: make([]*vec.Vector, len(args))}
	for i, arg := range c.Args {
		if slices.Contains(c.taken, i) {
			continue
		}
		in.Args[i] = prepare(arg, args[i])
		if in.Args[i] == nil {
			return nil, nil
		}
		if !c.seesNulls {
			in.Null = arith.Or(f.arena, in.Null, in.Args[i].Null)
		}
	}
	v, err := loop(in)
	switch {
	case err != nil || v == nil:
		return nil, c.node.locate(err)
	case in.zeroDivisions > 0 && f.trial:
		return nil, errTrialEnded
	case in.zeroDivisions > 0:
		c.zeroDivisions.Add(int64(in.zeroDivisions))
	}
	return WithNulls(f.arena, v, in.Null), nil
}

// WithNulls returns v with more of its rows null.
func WithNulls(a *mem.Arena, v *vec.Vector, null []bool) *vec.Vector {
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
	result.Null, result.Shared = arith.Or(a, v.Null, null), 0
	if v.Layout() == vec.Text {
		result.Ends = mem.Make[int32](a, v.Size)
		for row, isNull := range null {
			result.Ends[row] = v.Ends[row] - (v.Ends[row]-v.Starts[row])*bit[int32](isNull)
		}
	}
	return &result
}
