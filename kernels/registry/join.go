package registry

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/swivel-etl/swivel/kernels"
)

// Join is the name of the function that takes two tables, the left and the right, and JoinOptions.
const Join = "swivel.join"

// JoinOptions are those of the kernel, fit for compute.CallFunction.
type JoinOptions kernels.JoinOptions

// TypeName implements compute.FunctionOptions.
func (JoinOptions) TypeName() string { return "registry.JoinOptions" }

func init() {
	functions = append(functions, compute.NewMetaFunction(Join, compute.Binary(), compute.FunctionDoc{
		Summary: "Add the columns of another table, by key", ArgNames: []string{"left", "right"}, OptionsType: JoinOptions{}.TypeName(), OptionsRequired: true,
	}, join))
}

func join(ctx context.Context, given compute.FunctionOptions, args ...compute.Datum) (compute.Datum, error) {
	options, ok := given.(JoinOptions)
	if !ok {
		return nil, fmt.Errorf("%w: %s takes registry.JoinOptions{...}, and not %s", arrow.ErrInvalid, Join, given.TypeName())
	}
	left, err := rowsOf(args[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Join, err)
	}
	defer left.Release()
	right, err := rowsOf(args[1])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Join, err)
	}
	defer right.Release()
	return collect(kernels.Join(withAllocator(ctx), left, right, kernels.JoinOptions(options)))
}
