package expr

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A form is how the user of a value wants it, if it comes from untyped text.
type form uint8

const (
	asTyped form = iota
	asText
	asNulls
	asOrdered
	asNumber
	asNumberOrTime
)

var (
	textType  = arrow.BinaryTypes.String
	boolType  = arrow.FixedWidthTypes.Boolean
	intType   = arrow.PrimitiveTypes.Int64
	floatType = arrow.PrimitiveTypes.Float64
)

func (s *Scope) bind(n *Node, want form) (*Expr, error) {
	s.parts++
	if s.parts > maxParts {
		return nil, n.Errorf(tooManyParts, maxParts)
	}
	switch n.Kind {
	case ColumnNode:
		return s.bindColumn(n, n.Text, want)
	case NumberNode:
		v, err := numberLiteral(n)
		if err != nil {
			return nil, err
		}
		return s.constant(n, v), nil
	case TextNode:
		return s.constant(n, vec.Strings(n.Text)), nil
	case BoolNode:
		return s.constant(n, bools([]bool{n.Text == "true"})), nil
	case NullNode:
		return s.null(n, arrow.Null), nil
	}
	f := lookUp(n.Text)
	if f == nil || n.named && f.isOperator {
		return nil, unknownFunction(n)
	}
	if least, most := f.arity(); n.named && (len(n.Args) < least || len(n.Args) > most) {
		return nil, n.Errorf("%s has the wrong number of arguments: write %s", n.Text, f.Usage)
	}
	divisions := len(s.divisions)
	e, err := s.bindCall(n, f, want)
	if err == nil && e.run != nil {
		if f.bindNode == nil || f.isOperator {
			want = asTyped // Only a choice passes the form on to its result.
		}
		s.share(e, n, want, len(s.divisions) > divisions)
	}
	return e, err
}

func (s *Scope) bindCall(n *Node, f *Function, want form) (*Expr, error) {
	if f.bindNode != nil {
		return f.bindNode(s, n, want)
	}
	args := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		var err error
		args[i], err = s.bindParam(n, arg, f.Takes[min(i, len(f.Takes)-1)])
		if err != nil {
			return nil, err
		}
	}
	return s.call(n, f, args...)
}

// bindAll binds nodes in one form.
func (s *Scope) bindAll(nodes []*Node, want form) ([]*Expr, error) {
	all := make([]*Expr, len(nodes))
	for i, n := range nodes {
		var err error
		all[i], err = s.bind(n, want)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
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
	if digits > narrowDigits {
		return nil, n.Errorf("this number has more than %d digits; add e0 to it to make it a float", narrowDigits)
	}
	count, err := decimal128.FromString(whole+fraction, narrowDigits, 0)
	return vec.Of(decimalType(digits, len(fraction)), []decimal128.Num{count}, nil), err
}

func (s *Scope) constant(n *Node, v *vec.Vector) *Expr {
	return &Expr{Type: v.Type, scope: s, node: n, constant: v.Flat(nil)}
}

func (s *Scope) null(n *Node, t arrow.DataType) *Expr { return s.constant(n, vec.Nulls(nil, t, 1)) }

func isNull(e *Expr) bool { return e.Type.ID() == arrow.NULL }

// bindParam binds an argument of call.
func (s *Scope) bindParam(call, n *Node, param Param) (*Expr, error) {
	want := asTyped
	switch param {
	case Text:
		want = asText
	case Integer, Float, Number:
		want = asNumber
	case Time:
		want = asOrdered // It refuses dates that could be read in two ways.
	}
	e, err := s.bind(n, want)
	if err != nil {
		return nil, err
	}
	return s.asParam(call, e, param)
}

func (s *Scope) asParam(call *Node, e *Expr, param Param) (*Expr, error) {
	switch param {
	case Text:
		return s.convert(e, textType)
	case Bool:
		if !isNull(e) && e.Type.ID() != arrow.BOOL {
			return nil, refuse(call, e, "true or false")
		}
		return s.convert(e, boolType)
	case Integer, Float, Number:
		return s.asNumber(call, e, param)
	case Time:
		return s.asTime(call, e)
	case List:
		if isNull(e) {
			return s.null(e.node, arrow.ListOf(arrow.Null)), nil
		}
		if !isList(e.Type) {
			return nil, e.node.Errorf("%s needs a list, and %s is none; string_split makes one of text", call.Text, fault.Quote(e.node.String()))
		}
	}
	return e, nil
}

// call applies f to arguments that are as it takes them.
func (s *Scope) call(n *Node, f *Function, args ...*Expr) (*Expr, error) {
	c := &Call{Args: args, Returns: f.Returns, Loop: f.Loop, scope: s, node: n, seesNulls: f.SeesNulls, narrow: f.narrow}
	if f.Bind != nil {
		if err := f.Bind(c); err != nil {
			return nil, err
		}
	}
	if c.Returns.ID() == arrow.DECIMAL256 {
		c.narrow = nil
	}
	e, err := s.computed(n, c.Returns, c.Args, func(f *frame) (*vec.Vector, error) { return f.runLoop(c) })
	if err == nil {
		e.args = c.Args
	}
	return e, err
}

// loop is call for a function that is not in the table.
func (s *Scope) loop(n *Node, t arrow.DataType, loop Loop, args ...*Expr) (*Expr, error) {
	return s.call(n, &Function{Returns: t, Loop: loop}, args...)
}

// computed returns an Expr that run makes of args, or its value if they read no column.
func (s *Scope) computed(n *Node, t arrow.DataType, args []*Expr, run func(*frame) (*vec.Vector, error)) (*Expr, error) {
	e := &Expr{Type: t, scope: s, node: n, run: run}
	for _, arg := range args {
		e.inputs = append(e.inputs, arg.inputs...)
	}
	slices.Sort(e.inputs)
	e.inputs = slices.Compact(e.inputs)
	if len(e.inputs) > 0 {
		return e, nil
	}
	var v *vec.Vector
	err := flow.Guard(func() (err error) {
		v, err = run(&frame{rows: 1, trial: true})
		return err
	})
	cell, inRow := errors.AsType[*fault.Cell](err)
	switch {
	case err == nil:
		return s.constant(n, Widened(nil, v, t)), nil
	case !inRow:
		return nil, err
	case s.branches > 0 || errors.Is(err, errTrialEnded) || slices.ContainsFunc(args, func(arg *Expr) bool { return arg.constant == nil }):
		return e, nil // It is for the rows that come this way, if any do.
	}
	return nil, fault.Usagef("%s", cell.Problem)
}

// inBranch marks what is bound until leave is called as something that rows may skip.
func (s *Scope) inBranch() (leave func()) {
	s.branches++
	return func() { s.branches-- }
}
