package plan

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A graph is one planning of a stage, with the guesses that it rests on.
type graph struct {
	env   *flow.Env
	stage *stage
	// nodes come after their inputs. The first is the stage's scan.
	nodes []*Node
	// tail is the node at which the stage's steps end.
	tail *Node
	// cut names the columns that steps have cut out.
	cut []string
	guesses
}

func (g *graph) add(n *Node) *Node {
	n.graph, n.id = g, len(g.nodes)
	g.nodes = append(g.nodes, n)
	return n
}

func (g *graph) scan(source Source) *Node {
	n := g.add(&Node{Name: "scan", Schema: source.Schema(), source: source})
	n.Schema.Columns = slices.Clone(n.Schema.Columns)
	n.seal()
	return n
}

func (g *graph) column(id columnID) *Column { return &g.nodes[id.node].Schema.Columns[id.position] }

// after returns the stage that reads result, of the blocking node n.
func (g *graph) after(n *Node, result Source) *stage {
	s := newStage(result, n.next)
	s.first, s.dry, s.text, s.cut = false, g.stage.dry, g.nodes[0].Schema.Text, g.cut
	return s
}

// checkTextOptions refuses options for a column that neither the input nor any step has.
func (g *graph) checkTextOptions() error {
	options := g.nodes[0].Schema.Text
	if options == nil || slices.ContainsFunc(g.nodes, func(n *Node) bool { return anyCutting(n.next) }) {
		return nil
	}
	return options.Check(g.cut)
}

// execute runs the graph, and the stages that its branches lead to. It returns
// the stage that follows its tail, or nil if that does not block.
func (g *graph) execute() (next *stage, err error) {
	x := &execution{env: g.env, plan: g.rewrite()}
	if err := x.run(); err != nil {
		return nil, err
	}
	g.remark()
	for _, n := range g.nodes {
		if !n.Blocking {
			continue
		}
		result, err := x.results[n.id]()
		if err != nil {
			return nil, err
		}
		if n == g.tail {
			next = g.after(n, result)
		} else if err := g.after(n, result).runAll(g.env); err != nil {
			return nil, err
		}
	}
	return next, nil
}
