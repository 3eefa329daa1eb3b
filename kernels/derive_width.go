package kernels

import (
	"fmt"
	"strconv"

	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/piece"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// planRebatch adds a node that shortens the batches of in, if assignments add many bytes to a row.
// A source sizes its batches by its own columns alone. The length follows from the expressions,
// so neither the threads nor the memory limit change it.
func planRebatch(in *plan.Node, assignments []assignment) *plan.Node {
	const mostUncutBytes, leastRows = 256, 64
	widths, total := map[string]int{}, 0
	for _, a := range assignments {
		widths[a.name] = estimateWidth(a.value, widths)
		total += widths[a.name]
	}
	if total <= mostUncutBytes {
		return in
	}
	n, rows := in.Then("rebatch"), max(flow.BatchBytes/total, leastRows)
	n.Details, n.RowWise, n.SameRows = fmt.Sprintf("to at most %d rows", rows), true, true
	return n.Stream(in.Schema, func(b *flow.Batch, emit flow.Emit) error { return piece.Each(b, rows, emit) })
}

// estimateWidth returns the bytes that n adds to a row, given those of the columns derived before it.
func estimateWidth(n *expr.Node, derived map[string]int) int {
	// leastBytes hold a number and an intermediate result. A computed count of padding is taken as usualPadding.
	const leastBytes, usualPadding = 16, 1 << 10
	width := 0
	switch {
	case n.Kind == expr.ColumnNode:
		width = derived[n.Text]
	case n.Kind == expr.TextNode:
		width = len(n.Text)
	case (n.IsCall("lpad") || n.IsCall("rpad")) && len(n.Args) > 1:
		var err error
		if width, err = strconv.Atoi(n.Args[1].Text); err != nil || n.Args[1].Kind != expr.NumberNode {
			width = usualPadding
		}
	case n.IsCall("||") || n.IsCall("concat") || n.IsCall("concat_ws"):
		for _, arg := range n.Args {
			width += estimateWidth(arg, derived)
		}
	default:
		for _, arg := range n.Args {
			width = max(width, estimateWidth(arg, derived))
		}
	}
	return min(max(width, leastBytes), flow.BatchBytes)
}
