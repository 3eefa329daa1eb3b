package command

import (
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Preview is an output that keeps its rows as text, to be shown after the run.
// The cells of a CSV file stay as they are written, so after a head the rest of it is not read.
type Preview struct {
	// Rows starts with the header. A nil cell is null.
	Rows [][]*string
}

// Plan implements plan.Step.
func (p *Preview) Plan(in *plan.Node) (*plan.Node, error) {
	return plan.Output{Details: "to the terminal", Form: plan.AsText, Open: p.open}.Plan(in)
}

func (p *Preview) open(_ *flow.Env, schema plan.Schema) (flow.Sink, error) {
	p.Rows = [][]*string{{}}
	for _, name := range schema.Names() {
		p.Rows[0] = append(p.Rows[0], &name)
	}
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		return func() error { return p.keep(b) }, nil
	}, func() error { return nil }), nil
}

func (p *Preview) keep(b *flow.Batch) error {
	for row := range b.Rows {
		cells := make([]*string, len(b.Cols))
		for i, col := range b.Cols {
			if col.At(row) >= 0 {
				cells[i] = new(strings.Clone(format.Value(col, row)))
			}
		}
		p.Rows = append(p.Rows, cells)
	}
	return nil
}
