package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func choiceFunctions() []Function {
	return []Function{
		{
			Name: "case", Usage: "case [x] when a then b ... [else c] end", bindNode: (*Scope).bindCase,
			Doc: "The value of the first condition that is true, or of the first a that equals x.", Example: "case when 2 > 1 then 'big' else 'small' end",
		},
		{
			Name: "if", Usage: "if(condition, x, y)", Takes: []Param{Bool, Any, Any}, bindNode: (*Scope).bindCase,
			Doc: "x if the condition is true, and y if it is false or null.", Example: "if(null, 1, 2)",
		},
		{
			Name: "coalesce", Aliases: []string{"ifnull"}, Usage: "coalesce(x, ...)", Takes: []Param{Any}, bindNode: (*Scope).bindCoalesce,
			Doc: "The first that is not null.", Example: "coalesce(null, 0)",
		},
		{
			Name: "nullif", Usage: "nullif(x, y)", Takes: []Param{Any, Any}, bindNode: (*Scope).bindNullIf,
			Doc: "Null if x equals y, and otherwise x.", Example: "nullif(-999, -999)",
		},
		{
			Name: "greatest", Usage: "greatest(x, ...)", Takes: []Param{Any}, bindNode: (*Scope).bindExtreme,
			Doc: "The greatest of those that are not null.", Example: "greatest(1, null, 3)",
		},
		{
			Name: "least", Usage: "least(x, ...)", Takes: []Param{Any}, bindNode: (*Scope).bindExtreme,
			Doc: "The least of those that are not null.", Example: "least('b', 'a')",
		},
	}
}

// dependsOnForm reports whether the type of n may depend on the form in which it is asked for.
func (s *Scope) dependsOnForm(n *Node) bool {
	switch {
	case n.IsCall("case") || n.IsCall("if"):
		_, values := caseParts(n)
		return slices.ContainsFunc(values, s.dependsOnForm)
	case n.IsCall("coalesce") || n.IsCall("ifnull"):
		return slices.ContainsFunc(n.Args, s.dependsOnForm)
	case n.IsCall("nullif") && len(n.Args) > 0:
		return s.dependsOnForm(n.Args[0])
	}
	return s.isUntyped(n)
}

// bindAlike binds values that are to have one type. Untyped text beside other
// text stays as written, unless it is to be ordered.
func (s *Scope) bindAlike(nodes []*Node, want plan.Form) []*Expr {
	args, untyped := make([]*Expr, len(nodes)), []int(nil)
	isText := func(e *Expr) bool {
		return e != nil && vec.IsString(e.Type) && (e.node.Kind != TextNode || !isTemporal(inferred(e.node.Text).Type))
	}
	for i, n := range nodes {
		if s.dependsOnForm(n) {
			untyped = append(untyped, i)
		} else {
			args[i] = s.bind(n, want)
		}
	}
	for again := len(untyped) > 0; again; {
		if (want == plan.Typed || want == plan.Nulls) && slices.ContainsFunc(args, isText) {
			want = plan.AsText
		}
		for _, i := range untyped {
			args[i] = s.bind(nodes[i], want)
		}
		_, alike := commonType(args)
		again = !alike && want == plan.Typed && slices.ContainsFunc(args, isText)
	}
	return args
}

// bindChoices is bindAlike for the results of a choice, which it gives one type.
func (s *Scope) bindChoices(n *Node, nodes []*Node, want plan.Form) ([]*Expr, arrow.DataType) {
	defer s.inBranch()()
	if want == plan.Nulls {
		want = plan.Typed
	}
	args := s.bindAlike(nodes, want)
	t, alike := commonType(args)
	switch {
	case !alike && want == plan.AsText:
		t = textType
	case alike && t.ID() == arrow.DECIMAL256 && !slices.ContainsFunc(args, isWideDecimal):
		// The precision of a CSV column is seldom used up, and few readers know wider decimals.
		t = cast.Decimal(cast.Digits128, cast.Scale(t))
	default:
		return args, s.unify(n, args)
	}
	s.convertAll(args, t)
	return args, t
}

// caseParts takes case and if apart. There is one more value than conditions.
func caseParts(n *Node) (conditions, values []*Node) {
	for i, arg := range n.Args {
		if i%2 == 0 && i < len(n.Args)-1 {
			conditions = append(conditions, arg)
		} else {
			values = append(values, arg)
		}
	}
	return conditions, values
}

func (s *Scope) bindCase(n *Node, want plan.Form) *Expr {
	conditionNodes, valueNodes := caseParts(n)
	values, t := s.bindChoices(n, valueNodes, want)
	defer s.inBranch()()
	conditions := make([]*Expr, len(conditionNodes))
	for i, condition := range conditionNodes {
		conditions[i] = s.bindParam(n, condition, Bool)
	}
	if len(conditions) == 1 && isLeaf(values[0]) && isLeaf(values[1]) && isWord(t) {
		return s.call(n, &Function{Returns: t, SeesNulls: true, Loop: func(in *Input) (*vec.Vector, error) {
			return blend(in.Arena, True(in.Arena, in.Args[0]), in.Args[1], in.Args[2])
		}}, conditions[0], values[0], values[1])
	}
	return s.choice(n, t, conditions, values, func(f *frame) (*vec.Vector, error) {
		a, result := f.arena, newMerger(f.arena, f.rows)
		rest := vec.Sequence(a, 0, f.rows)
		for i := 0; len(rest) > 0; i++ {
			rows := rest
			rest = nil
			if i < len(conditions) {
				v, err := f.evalRows(conditions[i], rows)
				if err != nil {
					return nil, err
				}
				met := True(a, v)
				rows, rest = arith.Compress(a, rows, met, true), arith.Compress(a, rows, met, false)
			}
			if len(rows) == f.rows {
				return f.eval(values[i])
			}
			if _, err := f.evalInto(result, values[i], rows); err != nil {
				return nil, err
			}
		}
		return result.vector()
	})
}

// isLeaf reports whether e is a constant or a column. That takes no work and can raise no error, so it need not be kept from any row.
func isLeaf(e *Expr) bool { return e.constant != nil || e.column != nil }

func isWord(t arrow.DataType) bool { return vec.LayoutOf(t) == vec.Fixed && vec.Width(t) == 8 }

// blend has the rows of x where a flag is set, and those of y elsewhere. None of them has an Index.
func blend(a *mem.Arena, flags []bool, x, y *vec.Vector) (*vec.Vector, error) {
	if isWord(x.Type) {
		out := mem.Make[uint64](a, len(flags))
		arith.Blend(out, flags, vec.Values[uint64](x), vec.Values[uint64](y))
		null := arith.AndNot(a, y.Null, flags)
		if x.Null != nil {
			null = arith.Or(a, null, arith.And(a, x.Null, flags))
		}
		return vec.Of(x.Type, out, null), nil
	}
	index := mem.Make[int32](a, len(flags))
	for row, flag := range flags {
		index[row] = int32(row) + int32(len(flags))*bit[int32](flag)
	}
	both, err := vec.Concat(a, y, x)
	if err != nil {
		return nil, err
	}
	return both.Take(a, index, false).Flat(a), nil
}

// choice is computed for a result that is one of values, and so keeps their order of categories.
func (s *Scope) choice(n *Node, t arrow.DataType, conditions, values []*Expr, run func(*frame) (*vec.Vector, error)) *Expr {
	e := s.computed(n, t, slices.Concat(conditions, values), run)
	if ordered := withCategories(values); ordered != nil {
		e.categories = ordered.categories
	}
	return e
}

// evalInto gives some rows of a result the value of e, and returns what it put there.
func (f *frame) evalInto(result *merger, e *Expr, rows []int32) (v *vec.Vector, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	v = e.constant
	if v == nil {
		v, err = f.evalRows(e, rows)
	}
	if err == nil {
		result.put(rows, v)
	}
	return v, err
}

func (s *Scope) bindCoalesce(n *Node, want plan.Form) *Expr {
	args, t := s.bindChoices(n, n.Args, want)
	args = slices.DeleteFunc(args, func(e *Expr) bool { return e.constant != nil && e.constant.At(0) < 0 })
	if len(args) == 0 {
		return s.null(n, t)
	}
	if len(args) == 2 && isLeaf(args[1]) && isWord(t) {
		return s.call(n, &Function{Returns: t, SeesNulls: true, Loop: func(in *Input) (*vec.Vector, error) {
			if in.Args[0].Null == nil {
				return in.Args[0], nil
			}
			return blend(in.Arena, in.Args[0].Null, in.Args[1], in.Args[0])
		}}, args...)
	}
	return s.choice(n, t, nil, args, func(f *frame) (*vec.Vector, error) {
		result, rest := newMerger(f.arena, f.rows), vec.Sequence(f.arena, 0, f.rows)
		for i := 0; i < len(args) && len(rest) > 0; i++ {
			v, err := f.evalInto(result, args[i], rest)
			if err != nil {
				return nil, err
			}
			null := v.NullRows(f.arena)
			if null == nil && v.Rows() == f.rows {
				return v, nil
			}
			rest = arith.Compress(f.arena, rest, null, true)
		}
		return result.vector()
	})
}

func (s *Scope) bindNullIf(n *Node, want plan.Form) *Expr {
	return s.bindCase(n.asCall("case", n.asCall("=", n.Args...), n.as(NullNode, ""), n.Args[0]), want)
}

func (s *Scope) bindExtreme(n *Node, want plan.Form) *Expr {
	if want != plan.Exact && want != exactOrTime {
		want = plan.Ordered
	}
	args, t := s.bindChoices(n, n.Args, want)
	ordered := withCategories(args)
	if ordered == nil {
		return s.extreme(n, t, args)
	}
	s.rankCategories(args)
	names := vec.Strings(ordered.categories...)
	e := s.loop(n, textType, func(in *Input) (*vec.Vector, error) {
		return names.Take(in.Arena, vec.Values[int32](in.Args[0]), true), nil // The rank of a null is -1.
	}, s.extreme(n, args[0].Type, args))
	e.categories = ordered.categories
	return e
}

func (s *Scope) extreme(n *Node, t arrow.DataType, args []*Expr) *Expr {
	less := lessLoop(t)
	if less == nil {
		return s.fail(refuse(n, args[0], "values that have an order"))
	}
	greatest := n.IsCall("greatest")
	return s.call(n, &Function{Returns: t, SeesNulls: true, Loop: func(in *Input) (*vec.Vector, error) {
		a, best := in.Arena, in.Args[0]
		for _, next := range in.Args[1:] {
			better := mem.Make[bool](a, in.Rows)
			if greatest {
				less(better, best, next)
			} else {
				less(better, next, best)
			}
			var err error
			best, err = blend(a, arith.AndNot(a, arith.Or(a, better, best.Null), next.Null), next, best)
			if err != nil {
				return nil, err
			}
		}
		return best, nil
	}}, args...)
}
