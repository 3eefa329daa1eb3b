package table

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// Sample shows rows of the inputs that are CSV, for a guess at their types.
func (in *Input) Sample(w *flow.Worker, exact bool, emit flow.Emit) error {
	const mostFiles = 8
	files := slices.DeleteFunc(slices.Clone(in.files), func(f *file) bool { return f.text == nil })
	if len(files) == 0 {
		return nil
	}
	if exact {
		if files[0] != in.files[0] {
			return nil
		}
		return in.sample(files[0], w, true, emit)
	}
	count := min(len(files), mostFiles)
	for k := range count {
		f := files[k*(len(files)-1)/max(count-1, 1)]
		// What a small file has is all in its first rows.
		if f != in.files[0] {
			if err := in.sample(f, w, true, emit); err != nil {
				return err
			}
		}
		if k == 0 || k == count-1 {
			if err := in.sample(f, w, false, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Input) sample(f *file, w *flow.Worker, exact bool, emit flow.Emit) error {
	defer f.Suspend()
	untyped := make([]bool, len(in.schema.Columns))
	for i, c := range in.schema.Columns {
		untyped[i] = c.Untyped != nil
	}
	return f.text.Sample(w, exact, func(b *flow.Batch) error {
		arranged, err := in.arrange(f, b, untyped)
		if err != nil {
			return err
		}
		return emit(arranged)
	})
}
