package kernels

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/internal/dedup"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// HeadOptions are the options of Head.
type HeadOptions struct {
	// Rows is how many to keep.
	Rows int64
	// By, if set, are keys, and Rows are kept of each.
	By []string
}

// Head gives the first rows, and stops reading there. With keys it gives
// the first rows of each, as they come.
func Head(ctx context.Context, in array.RecordReader, options HeadOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o HeadOptions) Step() (plan.Step, error) {
	if o.Rows < 0 {
		return nil, fault.Usagef("-n cannot be negative")
	}
	if len(o.By) == 0 {
		return plan.Head(o.Rows), nil
	}
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		return keepByKey(in, o.By, fmt.Sprint("keeping the first ", o.Rows), dedup.Config{Name: "head", Rows: o.Rows})
	}), nil
}
