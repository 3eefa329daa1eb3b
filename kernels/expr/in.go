package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func (s *Scope) bindIn(n *Node, want plan.Form) *Expr {
	x, items := n.Args[0], n.Args[1:]
	var literals, tests []*Node
	for _, item := range items {
		if item.isLiteral() {
			literals = append(literals, item)
		} else {
			tests = append(tests, item.asCall("=", x, item))
		}
	}
	lists := s.splitWords(x, literals)
	if len(tests) == 0 && len(lists) == 1 {
		return s.compareWithLiterals(n, "=", x, literals)
	}
	for _, list := range lists {
		tests = append(tests, n.asCall("in", append([]*Node{x}, list...)...))
	}
	for len(tests) > 1 {
		tests = append(tests[2:], n.asCall("or", tests[0], tests[1]))
	}
	return s.bind(tests[0], want)
}

// splitWords returns the lists, none of them empty, in which x is sought. Untyped text is compared
// with words as written and with the rest by value, so 2.0 is in (2, 'NA') just as it equals 2.
func (s *Scope) splitWords(x *Node, literals []*Node) [][]*Node {
	var words, values []*Node
	mayMix := len(literals) > 1 && s.dependsOnForm(x) && vec.IsString(inferred(textsOf(literals)...).Type)
	for _, literal := range literals {
		if mayMix && vec.IsString(inferred(literal.Text).Type) && !s.needsColumn(x, literal.Text) {
			words = append(words, literal)
		} else {
			values = append(values, literal)
		}
	}
	return slices.DeleteFunc([][]*Node{words, values}, func(list []*Node) bool { return len(list) == 0 })
}

// among tests whether x is one of values, whose type holds x's.
func (s *Scope) among(n *Node, x *Expr, values *vec.Vector) *Expr {
	args := []*Expr{x, s.null(n, values.Type)}
	s.unify(n, args)
	// Up to so many values, comparing with each is faster than hashing.
	fewValues := 4
	if width := vec.Width(values.Type); width == 4 || width == 8 {
		fewValues = 12
	}
	hashes := values.Size > fewValues || values.Type.ID() == arrow.FLOAT16
	args = args[:1]
	for i := 0; i < values.Size && !hashes; i++ {
		args = append(args, s.constant(n, values.Slice(nil, i, i+1)))
	}
	set, equal := setOf(values), equalLoop(values.Type)
	e := s.loop(n, boolType, func(in *Input) (*vec.Vector, error) {
		a, v := in.Arena, in.Args[0]
		if hashes {
			found := mem.Make[bool](a, in.Rows)
			for row, id := range set.Find(a, keys.Encode(a, v)) {
				found[row] = id >= 0
			}
			return bools(found), nil
		}
		var found []bool
		for _, value := range in.Args[1:] {
			same := mem.Make[bool](a, in.Rows)
			equal(same, v, value)
			found = arith.Or(a, found, same)
		}
		return bools(found), nil
	}, args...)
	e.setCondition(args[0], plan.In, values)
	return e
}

func setOf(values *vec.Vector) *keys.Table {
	set := new(keys.Table)
	set.Intern(nil, keys.Encode(nil, values))
	return set
}
