package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func comparisonOperators() []Function {
	return []Function{
		{
			Name: "=", Aliases: []string{"!="}, Usage: "x = y, x != y", bindNode: (*Scope).bindComparison,
			Doc: "Whether they are equal, or differ. `==` and `<>` say the same.", Example: "1.50 = 1.5",
		},
		{
			Name: "<", Aliases: []string{"<=", ">", ">="}, Usage: "x < y, x <= y, x > y, x >= y", bindNode: (*Scope).bindComparison,
			Doc: "Their order. Text goes by its bytes, and NaN is above every number.", Example: "date '2024-01-31' < '2024-02-01'",
		},
		{
			Name: "between", Usage: "x [not] between low and high", bindNode: (*Scope).bindBetween,
			Doc: "Whether x is at least low and at most high.", Example: "5 between 1 and 5",
		},
		{
			Name: "in", Usage: "x [not] in (a, ...)", bindNode: (*Scope).bindIn,
			Doc: "Whether x equals one of them; null if it equals none and one is null.", Example: "'Q2' in ('Q1', 'Q2')",
		},
	}
}

func isOrdering(operator string) bool { return operator[0] == '<' || operator[0] == '>' }

// mirrored is the operator for the same operands in the other order.
func mirrored(operator string) string {
	switch operator[0] {
	case '<':
		return ">" + operator[1:]
	case '>':
		return "<" + operator[1:]
	}
	return operator
}

func (s *Scope) bindBetween(n *Node, want plan.Form) *Expr {
	return s.bind(n.asCall("and", n.asCall(">=", n.Args[0], n.Args[1]), n.asCall("<=", n.Args[0], n.Args[2])), want)
}

func (s *Scope) bindComparison(n *Node, _ plan.Form) *Expr {
	operator, x, y := n.Text, n.Args[0], n.Args[1]
	switch {
	case y.isLiteral() && !x.isLiteral():
		return s.compareWithLiterals(n, operator, x, []*Node{y})
	case x.isLiteral() && !y.isLiteral():
		return s.compareWithLiterals(n, mirrored(operator), y, []*Node{x})
	}
	want := plan.Typed
	if isOrdering(operator) {
		want = plan.Ordered
		if s.isPadded(x) && (s.isPadded(y) || s.ordersAsNumbers(y)) || s.ordersAsNumbers(x) && s.isPadded(y) {
			want = plan.Exact
		}
	}
	args := s.bindAlike(n.Args, want)
	_, alike := commonType(args)
	if slices.ContainsFunc(n.Args, s.keepsTimesAsText) && (!alike || s.ordersAsTimes(x) && s.ordersAsTimes(y)) {
		args = s.bindAlike(n.Args, plan.Ordered)
	}
	return s.compare(n, operator, args[0], args[1])
}

func (e *Expr) description() string {
	if e.column != nil {
		return "column " + fault.Quote(e.column.name)
	}
	return fault.Quote(e.node.String())
}

// compare binds an operator to operands of any types.
func (s *Scope) compare(n *Node, operator string, x, y *Expr) *Expr {
	if isNull(x) || isNull(y) {
		return s.null(n, boolType)
	}
	if x.constant != nil && y.constant == nil {
		operator, x, y = mirrored(operator), y, x
	}
	if _, alike := commonType([]*Expr{x, y}); alike && y.constant != nil && cast.Zone(x.Type) == cast.Zone(y.Type) {
		// The column is then left as it is, and a source can use the condition.
		if v, err := cast.Exact(nil, y.constant, x.Type); err == nil && !arrow.IsFloating(x.Type.ID()) {
			y = s.constant(y.node, v)
		}
	}
	args := []*Expr{x, y}
	if isOrdering(operator) {
		s.rankCategories(args)
	}
	t := comparableType(s.unify(n, args))
	s.convertAll(args, t)
	if isOrdering(operator) && (lessLoop(t) == nil || t.ID() == arrow.STRING && vec.LayoutOf(x.Type) == vec.Nested) {
		return s.fail(refuse(n, x, "values that have an order"))
	}
	f := &Function{Returns: boolType, Loop: comparison(operator, t)}
	if arrow.IsDecimal(t.ID()) {
		f.narrow = comparison(operator, intType)
	}
	e := s.call(n, f, args...)
	if operator != "!=" && args[1].constant != nil && args[1].constant.At(0) >= 0 {
		op := plan.Comparison(operator)
		if operator == "=" {
			op = plan.In
		}
		e.setCondition(args[0], op, args[1].constant)
	}
	return e
}

// comparison returns the loop of an operator for two values of type t.
func comparison(operator string, t arrow.DataType) Loop {
	test := equalLoop(t)
	if isOrdering(operator) {
		test = lessLoop(t)
	}
	swap, negate := operator == ">" || operator == "<=", operator == "!=" || operator == "<=" || operator == ">="
	return func(in *Input) (*vec.Vector, error) {
		out := mem.Make[bool](in.Arena, in.Rows)
		test(out, in.Args[bit[int32](swap)], in.Args[bit[int32](!swap)])
		if negate {
			out = arith.Not(in.Arena, out)
		}
		return bools(out), nil
	}
}

// setCondition records that e is true just where a column meets a condition, if x is a column.
func (e *Expr) setCondition(x *Expr, op plan.Comparison, values *vec.Vector) {
	if x.column != nil && x.column.defined == nil && x.column.untyped == nil {
		e.conditions = []plan.Condition{{Column: x.column.position, Op: op, Values: values}}
	}
}

// Conditions are simple ones that every row meets for which e is true.
func (e *Expr) Conditions() []plan.Condition { return e.conditions }

// comparableType is the type in which values of type t are compared.
func comparableType(t arrow.DataType) arrow.DataType {
	switch {
	case vec.LayoutOf(t) == vec.Nested:
		return textType
	case t.ID() == arrow.FLOAT16:
		return floatType
	case isPeriod(t) && t.ID() != arrow.DURATION:
		return arrow.FixedWidthTypes.Duration_us
	}
	return t
}

// rankCategories replaces operands by their positions, if one has ordered categories.
func (s *Scope) rankCategories(args []*Expr) {
	ordered := withCategories(args)
	if ordered == nil {
		return
	}
	categories := ordered.categories
	set := setOf(vec.Strings(categories...))
	for i, e := range args {
		if !vec.IsString(e.Type) {
			s.fail(e.node.Errorf("%s is ordered by its categories, and %s is not text; put it in single quotes", ordered.description(), fault.Quote(e.node.String())))
		} else if e.categories != nil && !slices.Equal(e.categories, categories) {
			s.fail(e.node.Errorf("%s and %s have different categories, so they have no order; cast them to text to compare their bytes", ordered.description(), e.description()))
		}
		args[i] = s.loop(e.node, arrow.PrimitiveTypes.Int32, func(in *Input) (*vec.Vector, error) {
			ranks := set.Find(in.Arena, keys.Encode(in.Arena, in.Args[0]))
			for row, rank := range ranks {
				if rank < 0 && !in.IsNull(row) {
					return nil, fault.InRow(row, "%s is not one of the categories of %s, which are %s", fault.Quote(in.Args[0].Text(row)), ordered.description(), columns.List(categories))
				}
			}
			return vec.Of(arrow.PrimitiveTypes.Int32, ranks, nil), nil
		}, e)
	}
}

// withCategories returns the first of args that has ordered categories, or nil.
func withCategories(args []*Expr) *Expr {
	if i := slices.IndexFunc(args, func(e *Expr) bool { return e.categories != nil }); i >= 0 {
		return args[i]
	}
	return nil
}
