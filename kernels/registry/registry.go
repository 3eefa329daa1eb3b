// Package registry offers the kernels as functions of arrow-go's compute package.
//
// Each function takes one record batch or table, and Options that hold the
// kernel's own options. It returns a table, as one batch may explode into more
// than a batch can hold. This is a package apart so that programs which only
// use the kernels do not link compute.
package registry

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// The names of the functions. No name of Arrow's own has a dot.
const (
	Explode  = "swivel.explode"
	Unpivot  = "swivel.unpivot"
	Pivot    = "swivel.pivot"
	Group    = "swivel.group"
	Distinct = "swivel.distinct"
	Sort     = "swivel.sort"
	Unique   = "swivel.unique"
	Derive   = "swivel.derive"
	Filter   = "swivel.filter"
	Separate = "swivel.separate"
	Flatten  = "swivel.flatten"
)

// Options makes a kernel's options fit for compute.CallFunction.
func Options(options kernels.Options) compute.FunctionOptions { return wrapped{options} }

type wrapped struct{ kernels.Options }

func (w wrapped) TypeName() string { return fmt.Sprintf("%T", w.Options) }

// Register adds the functions to a registry, such as compute.GetFunctionRegistry().
// It may be called again. If a name belongs to another function, it adds none.
func Register(to compute.FunctionRegistry) error {
	for _, f := range functions {
		if held, taken := to.GetFunction(f.Name()); taken && held != f {
			return fmt.Errorf("%w: the registry has another function named %s", arrow.ErrInvalid, f.Name())
		}
	}
	for _, f := range functions {
		to.AddFunction(f, false) // It refuses only those that are there already.
	}
	return nil
}

var functions = []compute.Function{
	function[kernels.ExplodeOptions](Explode, "Make a row of each item of a list"),
	function[kernels.UnpivotOptions](Unpivot, "Turn columns into rows"),
	function[kernels.PivotOptions](Pivot, "Turn the values of a column into columns"),
	function[kernels.GroupOptions](Group, "Aggregate the rows of each key"),
	function[kernels.DistinctOptions](Distinct, "Count the different values for each key"),
	function[kernels.SortOptions](Sort, "Put the rows in order"),
	function[kernels.UniqueOptions](Unique, "Keep one row for each key"),
	function[kernels.DeriveOptions](Derive, "Add columns that expressions work out"),
	function[kernels.FilterOptions](Filter, "Keep the rows that meet conditions"),
	function[kernels.SeparateOptions](Separate, "Cut text into columns"),
	function[kernels.FlattenOptions](Flatten, "Turn the fields of structs into columns"),
}

func function[Own kernels.Options](name, summary string) compute.Function {
	doc := compute.FunctionDoc{Summary: summary, ArgNames: []string{"table"}, OptionsType: wrapped{*new(Own)}.TypeName(), OptionsRequired: true}
	return compute.NewMetaFunction(name, compute.Unary(), doc, func(ctx context.Context, given compute.FunctionOptions, args ...compute.Datum) (compute.Datum, error) {
		options, _ := given.(wrapped)
		own, ok := options.Options.(Own)
		if !ok {
			return nil, fmt.Errorf("%w: %s takes registry.Options(%s{...}), and not %s", arrow.ErrInvalid, name, doc.OptionsType, given.TypeName())
		}
		in, err := rowsOf(args[0])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		defer in.Release()
		return collect(kernels.Apply(withAllocator(ctx), in, own))
	})
}

func rowsOf(datum compute.Datum) (array.RecordReader, error) {
	switch datum := datum.(type) {
	case *compute.RecordDatum:
		return array.NewRecordReader(datum.Value.Schema(), []arrow.RecordBatch{datum.Value})
	case *compute.TableDatum:
		return array.NewTableReader(datum.Value, 0), nil
	}
	return nil, fmt.Errorf("%w: the argument must be a record batch or a table", arrow.ErrInvalid)
}

// withAllocator lets compute.WithAllocator stand where flow.Settings has no allocator.
func withAllocator(ctx context.Context) context.Context {
	settings := flow.SettingsOf(ctx)
	if settings.Allocator == memory.DefaultAllocator {
		settings.Allocator = compute.GetAllocator(ctx)
	}
	return flow.WithSettings(ctx, settings)
}

// collect reads the result of a kernel into a table.
func collect(out array.RecordReader, err error) (compute.Datum, error) {
	if err != nil {
		return nil, err
	}
	defer out.Release()
	var records []arrow.RecordBatch
	for out.Next() {
		record := out.RecordBatch()
		record.Retain()
		defer record.Release()
		records = append(records, record)
	}
	if err := out.Err(); err != nil {
		return nil, err
	}
	return &compute.TableDatum{Value: array.NewTableFromRecords(out.Schema(), records)}, nil
}
