package plan

import "slices"

// MayStopEarly reports, once the plan is complete, whether the rows of n stream on to a limit.
func (n *Node) MayStopEarly() bool {
	return slices.ContainsFunc(n.graph.nodes, func(limit *Node) bool {
		above := limit.ancestors()
		between := above[:slices.Index(above, n)+1]
		return limit.Limit != nil && len(between) > 0 && !slices.ContainsFunc(between, func(n *Node) bool { return n.Holds })
	})
}
