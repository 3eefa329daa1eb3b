package expr

import (
	"fmt"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A subexpression stands for all the Exprs of a Scope that give the same values. A frame computes it once.
type subexpression struct {
	// uses counts those Exprs.
	uses int
	// divides is set if each must count its own divisions by zero, and so cannot take the result of another.
	divides bool
}

// A signature tells subexpressions apart. The inputs say in which forms the columns are read.
type signature struct {
	shape  int
	want   plan.Form
	inputs string
}

// sharing finds the subexpressions that come more than once.
type sharing struct {
	// shapes numbers the trees that differ, and shapeOf remembers the number of each node.
	shapes  map[string]int
	shapeOf map[*Node]int
	// known is cleared when a name may come to mean another input among the same ones.
	known map[signature]*subexpression
}

func newSharing() sharing {
	return sharing{map[string]int{}, map[*Node]int{}, map[signature]*subexpression{}}
}

func (s *sharing) shape(n *Node) int {
	if s.shapeOf[n] == 0 {
		args := make([]int, len(n.Args))
		for i, arg := range n.Args {
			args[i] = s.shape(arg)
		}
		text := fmt.Sprintf("%d %q %t %d", n.Kind, n.Text, n.quoted, args)
		if s.shapes[text] == 0 {
			s.shapes[text] = len(s.shapes) + 1
		}
		s.shapeOf[n] = s.shapes[text]
	}
	return s.shapeOf[n]
}

// share enters e, which n was bound to, unless it is just the Expr of some part of n.
func (s *sharing) share(e *Expr, n *Node, want plan.Form, divides bool) {
	if e.same != nil {
		return
	}
	key := signature{s.shape(n), want, string(mem.Cast[byte](e.inputs))}
	if s.known[key] == nil {
		s.known[key] = &subexpression{divides: divides}
	}
	e.same = s.known[key]
	e.same.uses++
}
