package plan

import (
	"errors"
	"slices"
)

// A sum of integers that does not end its stage has its type before its first row. That
// is int64, as a guess: if a sum outgrows it, the attempt is made again with a decimal.
// Where it cannot be, a sum that is only printed is a decimal from the start.

// An Overflow is the error of a sum that has outgrown its type.
type Overflow struct {
	// Sum is the name that Node.IsWide was given.
	Sum string
	Err error
}

func (o *Overflow) Error() string { return o.Err.Error() }
func (o *Overflow) Unwrap() error { return o.Err }

// IsWide reports whether n is to give a sum of integers as a decimal.
func (n *Node) IsWide(sum string) bool {
	wide := slices.Contains(n.graph.stage.wide, sum)
	if !wide {
		n.narrowSums = append(n.narrowSums, sum)
	}
	return wide
}

// canWiden reports whether the attempt can be made again if a sum of n overflows.
func (n *Node) canWiden() bool {
	g := n.graph
	return n.narrowSums != nil && g.stage.first && !g.stage.promised && g.nodes[0].Schema.Text != nil &&
		!slices.ContainsFunc(g.nodes, n.Inputs[0].isExposedBy)
}

// widenAfter reports whether err is an overflow that the next attempt will not have.
func (g *graph) widenAfter(err error) bool {
	overflow, ok := errors.AsType[*Overflow](err)
	if !ok || !slices.ContainsFunc(g.nodes, func(n *Node) bool { return slices.Contains(n.narrowSums, overflow.Sum) && n.canWiden() }) {
		return false
	}
	g.stage.wide = append(g.stage.wide, overflow.Sum)
	return true
}

// widenPrinted widens the sums that cannot be widened later and whose type nothing sees. It reports whether there were any.
func (g *graph) widenPrinted() bool {
	mayReadSum := func(need Need) bool { return need.from == nil && need.Form != AsText }
	seesTypes := func(n *Node) bool { return n.Blocking || slices.ContainsFunc(n.Needs, mayReadSum) }
	before := len(g.stage.wide)
	for _, n := range g.nodes {
		if n.narrowSums != nil && !n.canWiden() && !slices.ContainsFunc(g.nodes[n.id+1:], seesTypes) {
			g.stage.wide = append(g.stage.wide, n.narrowSums...)
		}
	}
	return len(g.stage.wide) > before
}
