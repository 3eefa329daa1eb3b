package plan

import (
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A guess is a way to read untyped columns that count as one, which some node relies on.
type guess struct {
	key, name string
	columns   []columnID
	form      Form
	plan      *cells.ParsePlan
	// certain is set if no value still to be seen can change the plan.
	certain bool
	// constant is set if the values are part of the plan, and need no check.
	constant bool
	// blind is set if there were no samples to guess from.
	blind bool
}

// guesses are those of one graph.
type guesses struct {
	all   []*guess
	byKey map[string]*guess
	// samples holds rows of each origin that has been asked about, until planning ends.
	samples map[int]*samples
}

func (g *graph) guessFor(c Column, form Form) *guess {
	key := fmt.Sprint(form, c.from)
	if c.Family != 0 && len(c.from) == 1 {
		key = fmt.Sprint(form, c.from[0].node, " family ", c.Family)
	}
	if known := g.byKey[key]; known != nil {
		return known
	}
	made := &guess{key: key, name: c.Name, columns: g.family(c.from), form: form, constant: c.values != nil}
	g.byKey[key], g.all = made, append(g.all, made)
	switch {
	case made.constant:
		made.plan, made.certain = made.planOf(cells.Observed(c.values, c.Untyped)), true
	case g.knows(made):
		made.plan, made.certain = g.decide(made), true
	default:
		g.guessFromSamples(made)
	}
	return made
}

// family returns the columns that share a type with any of ids.
func (g *graph) family(ids []columnID) []columnID {
	families := map[int]bool{}
	for _, id := range ids {
		if family := g.column(id).Family; family != 0 {
			families[family] = true
		}
	}
	if len(families) == 0 {
		return ids
	}
	all, origin := slices.Clone(ids), ids[0].node
	for i, c := range g.nodes[origin].Schema.Columns {
		if families[c.Family] {
			all = append(all, columnID{origin, i})
		}
	}
	slices.SortFunc(all, columnID.compare)
	return slices.Compact(all)
}

// knows reports whether all the values of a guess have been seen.
func (g *graph) knows(of *guess) bool {
	return !slices.ContainsFunc(of.columns, func(id columnID) bool { return g.stage.known[id] == nil })
}

func (g *graph) newEvidence(of *guess) *cells.Evidence {
	rules := g.column(of.columns[0]).Untyped
	for _, id := range of.columns[1:] {
		rules = rules.Pooled(g.column(id).Untyped)
	}
	return cells.NewEvidence(rules)
}

// decide returns the plan that all the values call for.
func (g *graph) decide(of *guess) *cells.ParsePlan {
	evidence := g.newEvidence(of)
	for _, id := range of.columns {
		evidence.Merge(g.stage.known[id])
	}
	return of.planOf(evidence)
}

func (g *guess) planOf(evidence *cells.Evidence) *cells.ParsePlan {
	switch g.form {
	case Ordered:
		return evidence.OrderPlan()
	case Numbers:
		return evidence.NumberPlan()
	case Exact:
		return evidence.ExactPlan()
	}
	return evidence.ParsePlan()
}

func (g *graph) guessFromSamples(made *guess) {
	origin := g.nodes[made.columns[0].node]
	rows, evidence := g.sample(origin), g.newEvidence(made)
	observe := func(batches []*flow.Batch) {
		for _, b := range batches {
			for _, id := range made.columns {
				evidence.Observe(b.Arena, b.Cols[id.position].Flat(b.Arena), spotOf(b))
			}
		}
	}
	observe(rows.first)
	// After a sort, the sample's rows may not be among those that go on.
	held := slices.ContainsFunc(origin.ancestors(), func(n *Node) bool { return n.Holds })
	made.certain = made.form < Numbers && evidence.HasWord() && !held || evidence.Pinned()
	if !made.certain {
		observe(rows.spread)
	}
	made.plan, made.blind = made.planOf(evidence), len(rows.first)+len(rows.spread) == 0
}

// unsure lists the columns of the earliest origin whose values may yet change a guess.
func (g *graph) unsure() (ids []columnID) {
	for _, made := range g.all {
		switch origin := made.columns[0].node; {
		case made.certain:
		case len(ids) == 0 || origin < ids[0].node:
			ids = slices.Clone(made.columns)
		case origin == ids[0].node:
			ids = append(ids, made.columns...)
		}
	}
	slices.SortFunc(ids, columnID.compare)
	return slices.Compact(ids)
}

// canRiskGuesses reports whether the run may start before the guesses are certain.
func (g *graph) canRiskGuesses() bool {
	for _, made := range g.all {
		origin := g.nodes[made.columns[0].node]
		if !made.certain && (made.blind || slices.ContainsFunc(g.nodes, origin.isExposedBy)) {
			return false
		}
	}
	return true
}

// isExposedBy reports whether output could give rows for good before all of n's are seen.
func (n *Node) isExposedBy(output *Node) bool {
	if !output.Irrevocable || n.source != nil && n.id != 0 {
		return false
	}
	above := output.ancestors()
	between := above[:max(slices.Index(above, n), 0)]
	return !slices.ContainsFunc(between, func(n *Node) bool { return n.Holds })
}

// checkDeclared makes the origin of each column with a declared type check it,
// wherever the column goes.
func (g *graph) checkDeclared() {
	isList := map[columnID]bool{}
	for _, need := range rewritten(g.nodes).needs() {
		for _, id := range need.from {
			isList[id] = isList[id] || need.Form == AsList
		}
	}
	for _, n := range g.nodes {
		for i, c := range n.Schema.Columns {
			id := columnID{n.id, i}
			if c.Untyped != nil && c.Untyped.Declared != nil && slices.Equal(c.from, []columnID{id}) && !isList[id] {
				n.declared = append(n.declared, Need{Name: c.Name, Form: Nulls, from: c.from, guess: g.guessFor(c, Nulls)})
			}
		}
	}
}

// remark notes what is unexpected in how the columns were read, such as that one stays text.
func (g *graph) remark() {
	const shown = 10
	var remarks []string
	seen := map[string]bool{"": true}
	for _, made := range g.all {
		if made.form == Nulls {
			continue
		}
		plan := made.plan
		if !made.constant && g.knows(made) {
			plan = g.decide(made)
		}
		if remark := plan.Remark(made.name); !seen[remark] {
			seen[remark], remarks = true, append(remarks, remark)
		}
	}
	for _, remark := range remarks[:min(len(remarks), shown)] {
		g.env.Notef("%s", remark)
	}
	if len(remarks) > shown {
		g.env.Notef("%d more columns have such notes; swivel schema tells why each has its type", len(remarks)-shown)
	}
}

// spotOf tells evidence where the rows of b are.
func spotOf(b *flow.Batch) cells.Spot { return cells.Spot{Morsel: b.Morsel(), Place: b.Place} }

// Peek returns how the untyped column c would be read in a form, to help a step
// choose one. It adds no need and no note, and nothing checks it against the
// values: the step has to Need the column afterwards.
func (n *Node) Peek(c Column, form Form) *cells.ParsePlan {
	g := n.graph
	defer g.keepGuesses(len(g.all))
	return g.guessFor(c, form).plan
}

// keepGuesses forgets all but the first count.
func (g *graph) keepGuesses(count int) {
	for _, made := range g.all[count:] {
		delete(g.byKey, made.key)
	}
	g.all = g.all[:count]
}
