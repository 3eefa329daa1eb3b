package expr

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// exactOrTime is one more form for untyped text, which + and - ask for: plan.Exact, unless it has dates or times.
const exactOrTime plan.Form = math.MaxUint8

var (
	textType  = arrow.BinaryTypes.String
	boolType  = arrow.FixedWidthTypes.Boolean
	intType   = arrow.PrimitiveTypes.Int64
	floatType = arrow.PrimitiveTypes.Float64
)

// bindWhole binds n as an expression of its own, and returns the first error in it.
func (s *Scope) bindWhole(n *Node, want plan.Form) (*Expr, error) {
	e := s.bind(n, want)
	err := s.err
	s.err = nil
	return e, err
}

// fail keeps the first error of an expression, as the parser does. It returns a null to stand for the
// part that has failed. From then on every part is bound as a null, so no caller has to check.
func (s *Scope) fail(err error) *Expr {
	s.err = cmp.Or(s.err, err)
	return s.null(&Node{Kind: NullNode}, arrow.Null)
}

func (s *Scope) bind(n *Node, want plan.Form) *Expr {
	s.parts++
	if s.err != nil {
		return s.null(n, arrow.Null)
	}
	if s.parts > maxParts {
		return s.fail(n.Errorf(tooManyParts, maxParts))
	}
	switch n.Kind {
	case ColumnNode:
		return s.bindColumn(n, want)
	case NumberNode:
		v, err := numberLiteral(n)
		if err != nil {
			return s.fail(err)
		}
		return s.constant(n, v)
	case TextNode:
		return s.constant(n, vec.Strings(n.Text))
	case BoolNode:
		return s.constant(n, bools([]bool{n.Text == "true"}))
	case NullNode:
		return s.null(n, arrow.Null)
	}
	f := lookUp(n.Text)
	if f == nil || n.named && f.isOperator {
		return s.fail(s.unknownFunction(n))
	}
	if least, most := f.arity(); n.named && (len(n.Args) < least || len(n.Args) > most) {
		return s.fail(n.Errorf("%s has the wrong number of arguments: write %s", n.Text, f.Usage))
	}
	divisions := len(s.divisions)
	e := s.bindCall(n, f, want)
	if e.run != nil {
		if f.bindNode == nil || f.isOperator {
			want = plan.Typed // Only a choice passes the form on to its result.
		}
		s.share(e, n, want, len(s.divisions) > divisions)
	}
	return e
}

func (s *Scope) bindCall(n *Node, f *Function, want plan.Form) *Expr {
	if f.bindNode != nil {
		return f.bindNode(s, n, want)
	}
	args := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = s.bindParam(n, arg, f.Takes[min(i, len(f.Takes)-1)])
	}
	return s.call(n, f, args...)
}

// numberLiteral is a float if it has an exponent, as in SQL, and otherwise exact.
func numberLiteral(n *Node) (*vec.Vector, error) {
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return vec.Of(intType, []int64{i}, nil), nil
	}
	if strings.ContainsAny(n.Text, "eE") {
		x, err := strconv.ParseFloat(n.Text, 64)
		if err != nil {
			return nil, n.Errorf("this number is too large for a float64")
		}
		return vec.Of(floatType, []float64{x}, nil), nil
	}
	whole, fraction, _ := strings.Cut(n.Text, ".")
	digits := max(len(strings.TrimLeft(whole, "-0"))+len(fraction), 1)
	if digits > cast.Digits128 {
		return nil, n.Errorf("this number has more than %d digits; add e0 to it to make it a float", cast.Digits128)
	}
	count, err := decimal128.FromString(whole+fraction, cast.Digits128, 0)
	return vec.Of(cast.Decimal(digits, len(fraction)), []decimal128.Num{count}, nil), err
}

func (s *Scope) constant(n *Node, v *vec.Vector) *Expr {
	return &Expr{Type: v.Type, scope: s, node: n, constant: v.Flat(nil)}
}

func (s *Scope) null(n *Node, t arrow.DataType) *Expr { return s.constant(n, vec.Nulls(nil, t, 1)) }

func isNull(e *Expr) bool { return e.Type.ID() == arrow.NULL }

// bindParam binds an argument of call.
func (s *Scope) bindParam(call, n *Node, param Param) *Expr {
	switch param {
	case Text:
		return s.convert(s.bind(n, plan.AsText), textType)
	case Integer, Float, Number:
		return s.asNumber(call, s.bind(n, plan.Exact), param)
	case Time:
		return s.asTime(call, s.bind(n, plan.Ordered)) // That form refuses dates that could be read in two ways.
	}
	e := s.bind(n, plan.Typed)
	switch {
	case param == Bool && !isNull(e) && e.Type.ID() != arrow.BOOL:
		return s.fail(refuse(call, e, "true or false"))
	case param == Bool:
		return s.convert(e, boolType)
	case param == List && isNull(e):
		return s.null(e.node, arrow.ListOf(arrow.Null))
	case param == List && !isList(e.Type):
		s.fail(e.node.Errorf("%s needs a list, and %s is none; string_split makes one of text", call.Text, fault.Quote(e.node.String())))
		return s.null(e.node, arrow.ListOf(arrow.Null))
	}
	return e
}

// call applies f to arguments that are as it takes them.
func (s *Scope) call(n *Node, f *Function, args ...*Expr) *Expr {
	c := &Call{Args: args, Returns: f.Returns, Loop: f.Loop, scope: s, node: n, seesNulls: f.SeesNulls, narrow: f.narrow}
	if f.Bind != nil {
		if s.err != nil {
			return s.null(n, arrow.Null)
		}
		if err := f.Bind(c); err != nil {
			return s.fail(err)
		}
	}
	if c.Returns.ID() == arrow.DECIMAL256 {
		c.narrow = nil
	}
	e := s.computed(n, c.Returns, c.Args, func(f *frame) (*vec.Vector, error) { return f.runLoop(c) })
	e.args = c.Args
	return e
}

// loop is call for a function that is not in the table.
func (s *Scope) loop(n *Node, t arrow.DataType, loop Loop, args ...*Expr) *Expr {
	return s.call(n, &Function{Returns: t, Loop: loop}, args...)
}

// computed returns an Expr of type t that run makes of args, or its value if they read no column.
func (s *Scope) computed(n *Node, t arrow.DataType, args []*Expr, run func(*frame) (*vec.Vector, error)) *Expr {
	if s.err != nil {
		return s.null(n, t)
	}
	e := &Expr{Type: t, scope: s, node: n, run: run}
	for _, arg := range args {
		e.inputs = append(e.inputs, arg.inputs...)
	}
	slices.Sort(e.inputs)
	e.inputs = slices.Compact(e.inputs)
	if len(e.inputs) > 0 {
		return e
	}
	var v *vec.Vector
	err := flow.Guard(func() (err error) {
		v, err = run(&frame{rows: 1, trial: true})
		return err
	})
	switch cell, inRow := errors.AsType[*fault.Cell](err); {
	case err == nil:
		return s.constant(n, Widened(nil, v, t))
	case !inRow:
		s.fail(err)
	case s.branches > 0 || errors.Is(err, errTrialEnded) || slices.ContainsFunc(args, func(arg *Expr) bool { return arg.constant == nil }):
		return e // It is for the rows that come this way, if any do.
	default:
		s.fail(fault.Usagef("%s", cell.Problem))
	}
	return s.null(n, t)
}

// inBranch marks what is bound until leave is called as something that rows may skip.
func (s *Scope) inBranch() (leave func()) {
	s.branches++
	return func() { s.branches-- }
}
