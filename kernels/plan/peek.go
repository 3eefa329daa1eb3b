package plan

import (
	"maps"

	"github.com/swivel-etl/swivel/kernels/base/cells"
)

// Peek returns how the untyped column c would be read in a form, to help a step
// choose one. It adds no need and no note, and nothing checks it against the
// values: the step has to Need the column afterwards.
func (n *Node) Peek(c Column, form Form) *cells.ParsePlan {
	g := n.graph
	before := len(g.all)
	made := g.guessFor(c, form)
	if len(g.all) > before {
		g.all = g.all[:before]
		maps.DeleteFunc(g.byKey, func(_ string, known *guess) bool { return known == made })
	}
	return made.plan
}
