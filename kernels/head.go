package kernels

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// HeadOptions are the options of Head.
type HeadOptions struct {
	// Rows is how many to keep.
	Rows int64
}

// Head gives the first rows, and stops reading there.
func Head(ctx context.Context, in array.RecordReader, options HeadOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o HeadOptions) Step() (plan.Step, error) {
	if o.Rows < 0 {
		return nil, fault.Usagef("-n cannot be negative")
	}
	return plan.Head(o.Rows), nil
}
