package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A rewritten plan is copies of some of a graph's nodes, each after its inputs.
// Passes change it, and leave the graph as it is.
type rewritten []*Node

// optimize runs the passes.
func (p rewritten) optimize() rewritten {
	p.stopAtLimits()
	p.pushLimits()
	p = p.insertParsing()
	p.pruneColumns()
	p.pruneFields()
	p.pushConditions()
	return p
}

// rewrite returns the whole graph as it is to run.
func (g *graph) rewrite() rewritten { return copyOf(g.nodes, g.nodes).optimize() }

// copyOf returns copies of roots and of the nodes that they read.
func copyOf(nodes, roots []*Node) rewritten {
	copies := map[*Node]*Node{}
	var visit func(n *Node) *Node
	visit = func(n *Node) *Node {
		if copies[n] == nil {
			c := *n
			c.Inputs, copies[n] = slices.Clone(n.Inputs), &c
			for i, in := range n.Inputs {
				c.Inputs[i] = visit(in)
			}
		}
		return copies[n]
	}
	for _, root := range roots {
		visit(root)
	}
	var p rewritten
	for _, n := range slices.Concat(nodes, roots) {
		if c := copies[n]; c != nil {
			p, copies[n] = append(p, c), nil
		}
	}
	return p
}

// readers returns the nodes that read n.
func (p rewritten) readers(n *Node) []*Node {
	return slices.DeleteFunc(slices.Clone(p), func(reader *Node) bool { return !slices.Contains(reader.Inputs, n) })
}

// isSoleReader reports whether the rows of n's scan go to n and nowhere else.
func (p rewritten) isSoleReader(n *Node) bool {
	return !slices.ContainsFunc(n.ancestors()[1:], func(above *Node) bool { return len(p.readers(above)) > 1 })
}

// needs lists what the nodes read.
func (p rewritten) needs() []Need {
	var needs []Need
	for _, n := range p {
		needs = append(append(needs, n.Needs...), n.declared...)
	}
	return needs
}

// stopAtLimits lets a limit end the reading, where no other node wants more rows.
func (p rewritten) stopAtLimits() {
	for _, n := range p {
		n.stops = n.Limit != nil && p.isSoleReader(n)
	}
}

// pushLimits gives a node the limit of its only reader, if it can do less for one.
func (p rewritten) pushLimits() {
	for _, n := range p {
		if n.OpenLimited == nil {
			continue
		}
		readers := p.readers(n)
		for len(readers) == 1 && readers[0].SameRows {
			readers = p.readers(readers[0])
		}
		if len(readers) == 1 && readers[0].Limit != nil {
			rows := *readers[0].Limit
			n.Details = strings.TrimSpace(fmt.Sprintf("%s for the first %d rows", strings.TrimSpace(n.Details), rows))
			n.Open = func(env *flow.Env) (Operator, error) { return n.OpenLimited(env, rows) }
		}
	}
}

// pruneColumns makes each scan read only the columns that some node needs.
func (p rewritten) pruneColumns() {
	used := map[int][]bool{}
	for _, n := range p {
		if n.source != nil {
			n.request.Used = make([]bool, len(n.Schema.Columns))
			used[n.id] = n.request.Used
		}
	}
	mark := func(ids []columnID) {
		if len(ids) > 0 && used[ids[0].node] != nil {
			flags := used[ids[0].node]
			for _, id := range ids {
				flags[id.position] = true
			}
		}
	}
	for _, n := range p {
		for _, need := range n.Needs {
			mark(need.from)
		}
		for _, c := range n.parsed {
			mark([]columnID{c.id})
		}
	}
}

// pruneFields tells each scan of the struct columns of which only some fields are needed.
func (p rewritten) pruneFields() {
	paths, whole := map[columnID][][]string{}, map[columnID]bool{}
	needs := p.needs()
	for _, need := range needs {
		if need.path != nil && len(need.from) > 0 {
			paths[need.from[0]] = append(paths[need.from[0]], need.path)
		}
	}
	for i := 0; len(paths) > 0 && i < len(needs); i++ {
		for _, id := range needs[i].from {
			whole[id] = whole[id] || needs[i].path == nil
		}
	}
	for _, n := range p {
		for id, fields := range paths {
			if n.source != nil && id.node == n.id && !whole[id] {
				if n.request.Fields == nil {
					n.request.Fields = map[int][][]string{}
				}
				slices.SortFunc(fields, slices.Compare)
				n.request.Fields[id.position] = slices.CompactFunc(fields, slices.Equal)
			}
		}
	}
}

// pushConditions gives a scan the conditions that its rows must meet further
// on. It stops at a parse node, as a type depends on the dropped rows too.
func (p rewritten) pushConditions() {
	for _, n := range p {
		if len(n.Conditions) == 0 || !p.isSoleReader(n) {
			continue
		}
		above := n.ancestors()[1:]
		between, scan := above[:len(above)-1], above[len(above)-1]
		if scan.Limit != nil || slices.ContainsFunc(between, func(n *Node) bool { return !n.RowWise }) {
			continue
		}
		for _, condition := range n.Conditions {
			if c := above[0].Schema.Columns[condition.Column]; c.Untyped == nil && len(c.from) == 1 && c.from[0].node == scan.id {
				condition.Column = c.from[0].position
				scan.request.Conditions = append(scan.request.Conditions, condition)
			}
		}
	}
}

// A parsedColumn is an untyped column whose type some node relies on.
type parsedColumn struct {
	id      columnID
	guesses []*guess
	// conversion, if not nil, is applied once and for all, as no node needs another form.
	conversion *guess
}

// insertParsing puts a parse node after each origin of text whose type matters.
// That node checks the guesses against every value.
func (p rewritten) insertParsing() rewritten {
	parsed := parsedColumns(p.needs(), slices.ContainsFunc(p, func(n *Node) bool { return n.Holds || n.Mixes || len(n.Inputs) > 1 }))
	var all rewritten
	for _, n := range p {
		all = append(all, n)
		if len(parsed[n.id]) == 0 {
			continue
		}
		parse := &Node{Name: "parse", Inputs: []*Node{n}, Schema: n.Schema, graph: n.graph, id: -1, parsed: parsed[n.id]}
		for _, reader := range p.readers(n) {
			reader.Inputs[slices.Index(reader.Inputs, n)] = parse
		}
		all = append(all, parse)
	}
	return all
}

// parsedColumns returns the columns that needs have guesses on, by origin.
// Held says that some node may put the rows of several batches in one.
func parsedColumns(needs []Need, held bool) map[int][]parsedColumn {
	guesses, asText, seen := map[columnID][]*guess{}, map[columnID]bool{}, map[*guess]bool{}
	var ids []columnID
	for _, need := range needs {
		for _, id := range need.from {
			asText[id] = asText[id] || need.Form == AsText || need.Form == AsList
		}
		if g := need.guess; g != nil && !seen[g] && !g.constant {
			seen[g], ids = true, append(ids, g.columns...)
			for _, id := range g.columns {
				guesses[id] = append(guesses[id], g)
			}
		}
	}
	conversions := map[columnID]*guess{}
	for id, all := range guesses {
		if !asText[id] {
			conversions[id] = commonConversion(all, held)
		}
	}
	// Columns that count as one are converted all or none, as steps mix their cells.
	for g := range seen {
		if slices.ContainsFunc(g.columns, func(id columnID) bool { return conversions[id] != conversions[g.columns[0]] }) {
			for _, id := range g.columns {
				conversions[id] = nil
			}
		}
	}
	slices.SortFunc(ids, columnID.compare)
	parsed := map[int][]parsedColumn{}
	for _, id := range slices.Compact(ids) {
		parsed[id.node] = append(parsed[id.node], parsedColumn{id, guesses[id], conversions[id]})
	}
	return parsed
}

// commonConversion returns the guess whose values serve all of guesses, or nil.
func commonConversion(guesses []*guess, held bool) *guess {
	first := slices.IndexFunc(guesses, func(g *guess) bool { return g.form != Nulls })
	if first < 0 {
		return nil
	}
	common := guesses[first]
	for _, g := range guesses {
		// The scale of Numbers varies by batch, so those of several columns or batches could not be mixed.
		varies := g.form == Numbers && (len(g.columns) > 1 || held)
		if varies || g.plan.IsText() || len(g.columns) != len(common.columns) || g.form != Nulls && !g.plan.Same(common.plan) {
			return nil
		}
	}
	return common
}
