package json

import (
	"io"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions shape the text. The zero value writes an object on each line, and nothing else.
type WriteOptions struct {
	// Array makes one array of those lines.
	Array bool
}

// NewSink returns a sink that writes rows of in to w. Workers make the text; only the writes go in order.
func NewSink(in plan.Schema, w io.Writer, options WriteOptions) (flow.Sink, error) {
	seen := map[string]bool{}
	for _, name := range in.Names() {
		if seen[name] {
			return nil, fault.Usagef("two columns have the name %s, and a JSON object has each key once; rename one with select --rename", fault.Quote(name))
		}
		seen[name] = true
	}
	before, after := "", "\n"
	if options.Array {
		before, after = ",\n", ""
	}
	objects, started := format.NewObjects(in.Names(), before, after), false
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		text := objects.Text(b.Arena, b.Rows, b.Cols)
		return func() error {
			if options.Array && !started {
				text[0], started = '[', true
			}
			_, err := w.Write(text)
			return err
		}, nil
	}, func() (err error) {
		if started {
			_, err = io.WriteString(w, "\n]\n")
		} else if options.Array {
			_, err = io.WriteString(w, "[]\n")
		}
		return err
	}), nil
}
