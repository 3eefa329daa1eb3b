package plan

import (
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// probe runs only the nodes that lead to some columns of one origin, and gives
// those to op as text. It verifies no guess. Limit, if not nil, bounds the rows read.
func (g *graph) probe(env *flow.Env, ids []columnID, limit *int64, op Operator) error {
	origin := g.nodes[ids[0].node]
	root := &Node{Inputs: []*Node{origin}, graph: g, id: -1, Needs: []Need{{Form: AsText, from: ids}}}
	root.Open = func(*flow.Env) (Operator, error) { return op, nil }
	p := copyOf(g.nodes, []*Node{root})
	for _, n := range p {
		n.declared = nil
		if limit != nil && n.id == 0 && (n.Limit == nil || *limit < *n.Limit) {
			n.Limit = limit
		}
	}
	x := &execution{env: env, plan: p.optimize(), isProbe: true}
	return x.run()
}

// keepKeysApart makes text of each key column among ids in which a type
// would turn two different cells, such as 1.1 and 1.10, into one value.
func (g *graph) keepKeysApart(ids []columnID) error {
	const leastRoom = 16 << 20
	for _, id := range ids {
		evidence := g.stage.known[id]
		if !evidence.MayMergeKeys() {
			continue
		}
		census := &keyCensus{cells.NewCensus(g.env.Budget, evidence, max(g.env.MemoryLimit/4, leastRoom)), id.position}
		for again := true; again; again = census.EndPass() {
			if err := g.probe(g.env, []columnID{id}, nil, Operator{Sink: census}); err != nil {
				return err
			}
		}
	}
	return nil
}

type keyCensus struct {
	*cells.Census
	column int
}

func (*keyCensus) Lanes() int   { return 1 }
func (*keyCensus) Close() error { return nil }
func (c *keyCensus) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		return func(_ int, scratch *flow.Arena) error { return c.Add(scratch, b.Cols[c.column]) }, nil
	}
}
