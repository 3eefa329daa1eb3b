package expr

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func logicOperators() []Function {
	return []Function{
		{
			Name: "and", Usage: "x and y", bindNode: (*Scope).bindAndOr,
			Doc: "False if either is false; otherwise null if either is null.", Example: "false and null",
		},
		{
			Name: "or", Usage: "x or y", bindNode: (*Scope).bindAndOr,
			Doc: "True if either is true; otherwise null if either is null.", Example: "false or null",
		},
		{
			Name: "not", Usage: "not x", Takes: []Param{Bool}, bindNode: (*Scope).bindNot,
			Doc: "The opposite.", Example: "not 1 = 2",
		},
		{
			Name: "is null", Usage: "x is null, x is not null", bindNode: (*Scope).bindIsNull,
			Doc: "Whether x is null. `is true` and `is false` are never null either.", Example: "'' is null",
		},
	}
}

func (s *Scope) bindNot(n *Node, _ plan.Form) *Expr {
	x := s.bindParam(n, n.Args[0], Bool)
	e := s.loop(n, boolType, func(in *Input) (*vec.Vector, error) {
		return bools(arith.Not(in.Arena, vec.Values[bool](in.Args[0]))), nil
	}, x)
	if n.Args[0].IsCall("is null") && x.conditions != nil {
		e.perRow, e.conditions = true, []plan.Condition{{Column: x.conditions[0].Column, Op: plan.IsNotNull}}
	}
	return e
}

func (s *Scope) bindIsNull(n *Node, _ plan.Form) *Expr {
	x := s.bind(n.Args[0], plan.Nulls)
	e := s.computed(n, boolType, []*Expr{x}, func(f *frame) (*vec.Vector, error) {
		v, err := f.eval(x)
		if err != nil {
			return nil, err
		}
		if null := v.NullRows(f.arena); null != nil {
			return bools(null), nil
		}
		return bools(mem.Zeroed[bool](f.arena, f.rows)), nil
	})
	e.perRow = x.column != nil
	e.setCondition(x, plan.IsNull, nil)
	return e
}

func (s *Scope) bindAndOr(n *Node, _ plan.Form) *Expr {
	left := s.bindParam(n, n.Args[0], Bool)
	leave := s.inBranch()
	right := s.bindParam(n, n.Args[1], Bool)
	leave()
	decisive := n.IsCall("or")
	e := s.computed(n, boolType, []*Expr{left, right}, func(f *frame) (*vec.Vector, error) {
		x, err := f.flat(left)
		if err != nil {
			return nil, err
		}
		a, decided := f.arena, rowsWith(f.arena, x, decisive)
		if vec.Count(decided) == f.rows {
			return x, nil
		}
		y, err := f.evalUnless(right, decided)
		if err != nil {
			return nil, err
		}
		decided = arith.Or(a, decided, rowsWith(a, y, decisive))
		null := arith.AndNot(a, arith.Or(a, x.Null, y.Null), decided)
		if !decisive {
			decided = arith.Not(a, decided)
		}
		return vec.Of(boolType, decided, null), nil
	})
	if !decisive {
		e.conditions = slices.Concat(left.conditions, right.conditions)
	}
	return e
}

// evalUnless is flat for a condition, but gives the rows that skip marks any result and no error.
func (f *frame) evalUnless(e *Expr, skip []bool) (*vec.Vector, error) {
	skipped := vec.Count(skip)
	if skipped == 0 || isLeaf(e) {
		return f.flat(e)
	}
	// Picking rows out costs about as much as a simple comparison of them all.
	if skipped < f.rows*3/4 {
		all := *f
		all.trial = true
		if v, err := all.flat(e); !f.mustRetry(err) {
			return v, err
		}
	}
	rows := vec.Where(f.arena, skip, false)
	v, err := f.evalRows(e, rows)
	if err != nil {
		return nil, err
	}
	v = v.Flat(f.arena)
	return vec.Of(boolType, spread(f.arena, vec.Values[bool](v), rows, f.rows), spread(f.arena, v.Null, rows, f.rows)), nil
}

// spread gives flags, unless they are nil, to some of n rows.
func spread(a *mem.Arena, flags []bool, rows []int32, n int) []bool {
	if flags == nil {
		return nil
	}
	all := mem.Zeroed[bool](a, n)
	for i, row := range rows {
		all[row] = flags[i]
	}
	return all
}
