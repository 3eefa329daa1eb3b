package table

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// Sample shows rows of the inputs that are CSV, for a guess at their types.
func (in *Input) Sample(w *flow.Worker, exact bool, emit flow.Emit) error {
	const mostParts = 8
	parts := slices.DeleteFunc(slices.Clone(in.parts), func(p *part) bool { return p.text == nil })
	if len(parts) == 0 {
		return nil
	}
	if exact {
		if parts[0] != in.parts[0] {
			return nil
		}
		return in.sample(parts[0], w, true, emit)
	}
	count := min(len(parts), mostParts)
	for k := range count {
		p := parts[k*(len(parts)-1)/max(count-1, 1)]
		// What a small file has is all in its first rows.
		if p != in.parts[0] {
			if err := in.sample(p, w, true, emit); err != nil {
				return err
			}
		}
		if k == 0 || k == count-1 {
			if err := in.sample(p, w, false, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Input) sample(p *part, w *flow.Worker, exact bool, emit flow.Emit) error {
	defer p.rest()
	untyped := make([]bool, len(in.schema.Columns))
	for i, c := range in.schema.Columns {
		untyped[i] = c.Untyped != nil
	}
	return p.text.Sample(w, exact, func(b *flow.Batch) error {
		arranged, err := in.arrange(p, b, untyped)
		if err != nil {
			return err
		}
		return emit(arranged)
	})
}
