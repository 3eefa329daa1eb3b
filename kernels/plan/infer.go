package plan

import (
	"math"
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// An Inferrer is a source whose very columns depend on its values, as those of
// JSON do. Its schema starts as a guess from samples, which a scan checks as it
// goes. A scan that refutes the guess may leave rows out; Prove then says so.
type Inferrer interface {
	// Proven reports whether the schema is known to hold for the first rows, which may be AllRows.
	Proven(rows int64) bool
	// Prove makes it so, reading what no scan has seen. Nothing else changes the schema.
	Prove(env *flow.Env, rows int64) (SchemaChange, error)
}

// AllRows is more rows than any table has.
const AllRows = math.MaxInt64

// A SchemaChange says how a proven schema differs from the guess.
type SchemaChange uint8

const (
	// Unchanged confirms the guess.
	Unchanged SchemaChange = iota
	// UnreadChanged says that the columns and fields which the last scan gave were right.
	UnreadChanged
	// ReadChanged says that they were not.
	ReadChanged
)

func (n *Node) rowsToProve() int64 {
	if n.Limit != nil {
		return *n.Limit
	}
	return AllRows
}

// isUnproven reports whether n is a scan whose schema is a guess.
func (n *Node) isUnproven() bool {
	source, ok := n.source.(Inferrer)
	return ok && !source.Proven(n.rowsToProve())
}

func (n *Node) prove() (SchemaChange, error) {
	change, err := n.source.(Inferrer).Prove(n.graph.env, n.rowsToProve())
	if change != Unchanged {
		clear(n.graph.stage.known) // It has columns by their positions.
	}
	return change, err
}

// buildProven is build, and first proves the schemas that the run cannot risk a
// guess at. A plan that fails may only lack a column that the samples did not have.
func (s *stage) buildProven(env *flow.Env, end Step, mayGuess bool) (*graph, error) {
	for {
		g, failed := s.build(env, end)
		changed := false
		for _, n := range g.nodes {
			if !n.isUnproven() || failed == nil && (s.dry || mayGuess && g.canRiskSchema(n)) {
				continue
			}
			change, err := n.prove()
			if err != nil {
				return g, err
			}
			changed = changed || change != Unchanged
		}
		if !changed {
			return g, failed
		}
	}
}

func (g *graph) canRiskSchema(scan *Node) bool {
	return scan.Limit == nil && g.canRiskGuesses() && !slices.ContainsFunc(g.nodes, scan.isExposedBy)
}

// verifySchema returns the error of a pass over the rows of from, unless that
// ran on a wrong guess at its schema.
func (x *execution) verifySchema(from *Node, err error) error {
	if x.isProbe || !from.isUnproven() || err != nil && !isDataError(err) {
		return err
	}
	switch change, failed := from.prove(); {
	case failed != nil:
		return failed
	case change == ReadChanged, change == UnreadChanged && !from.graph.plansAlike():
		return errWrongGuess
	}
	return err
}

// plansAlike reports whether the stage's steps need the same columns now that a
// schema has changed. A step that takes all columns, or those of a pattern, may not.
func (g *graph) plansAlike() bool {
	if len(g.all) > 0 {
		return false // Checking these guesses can take more scans, by the old schema.
	}
	again, err := g.stage.buildDry(g.env, nil)
	return err == nil && slices.EqualFunc(g.nodes, again.nodes, func(a, b *Node) bool {
		return a.Name == b.Name && slices.EqualFunc(a.Needs, b.Needs, func(a, b Need) bool {
			return a.Name == b.Name && a.Form == b.Form && slices.Equal(a.path, b.path) && slices.Equal(a.from, b.from)
		})
	})
}
