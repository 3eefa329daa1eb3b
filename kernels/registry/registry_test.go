package registry_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/registry"
)

// registered returns a context with the functions, and an allocator that must end empty.
func registered(t *testing.T) (context.Context, *memory.CheckedAllocator) {
	execution := compute.DefaultExecCtx()
	execution.Registry = compute.NewRegistry()
	for range 2 {
		if err := registry.Register(execution.Registry); err != nil {
			t.Fatal(err)
		}
	}
	alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { alloc.AssertSize(t, 0) })
	return compute.WithAllocator(compute.SetExecCtx(t.Context(), execution), alloc), alloc
}

func show(datum compute.Datum) string {
	table := datum.(*compute.TableDatum).Value
	var columns []string
	for i := range int(table.NumCols()) {
		var values []string
		for _, chunk := range table.Column(i).Data().Chunks() {
			for row := range chunk.Len() {
				values = append(values, chunk.ValueStr(row))
			}
		}
		columns = append(columns, fmt.Sprint(table.Column(i).Name(), values))
	}
	return strings.Join(columns, " ")
}

func TestFunctionsTakeBatchesAndTables(t *testing.T) {
	ctx, alloc := registered(t)
	batch := visits(alloc)
	defer batch.Release()
	first, second := batch.NewSlice(0, 1), batch.NewSlice(1, 2)
	defer first.Release()
	defer second.Release()
	table := array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{first, second})
	defer table.Release()
	email, page := []string{"email"}, []string{"page"}
	for _, c := range []struct {
		name    string
		options kernels.Options
		want    string
	}{
		{registry.Explode, kernels.ExplodeOptions{Columns: page, Separator: ";"}, "email[a a b] page[Auto Mail Auto]"},
		{registry.Unpivot, kernels.UnpivotOptions{Keep: email}, "email[a b] name[page page] value[Auto;Mail Auto]"},
		{registry.Pivot, kernels.PivotOptions{On: email, Values: page}, "a[Auto;Mail] b[Auto]"},
		{registry.Group, kernels.GroupOptions{By: email, Aggregates: []string{"count()"}}, "email[a b] count[1 1]"},
		{registry.Distinct, kernels.DistinctOptions{Columns: page}, "distinct_page[2]"},
		{registry.Sort, kernels.SortOptions{By: page}, "email[b a] page[Auto Auto;Mail]"},
		{registry.Unique, kernels.UniqueOptions{}, "email[a b] page[Auto;Mail Auto]"},
		{registry.Derive, kernels.DeriveOptions{Expressions: []string{"page = length(page)"}}, "email[a b] page[9 4]"},
		{registry.Filter, kernels.FilterOptions{Where: []string{"email = b"}}, "email[b] page[Auto]"},
		{registry.Separate, kernels.SeparateOptions{Columns: page, Separator: ";", Into: []string{"x", "y"}, Pad: true}, "email[a b] x[Auto Auto] y[Mail (null)]"},
		{registry.Flatten, kernels.FlattenOptions{}, "email[a b] page[Auto;Mail Auto]"},
	} {
		for _, in := range []compute.Datum{&compute.RecordDatum{Value: batch}, &compute.TableDatum{Value: table}} {
			before := alloc.CurrentAlloc()
			out, err := compute.CallFunction(ctx, c.name, registry.Options(c.options), in)
			if err != nil {
				t.Fatal(c.name, err)
			}
			if got := show(out); got != c.want {
				t.Errorf("%s of a %s is %s, want %s", c.name, in.Kind(), got, c.want)
			}
			if alloc.CurrentAlloc() == before {
				t.Errorf("%s did not use the context's allocator", c.name)
			}
			out.Release()
		}
	}
}

func TestBadCalls(t *testing.T) {
	ctx, alloc := registered(t)
	batch := visits(alloc)
	defer batch.Release()
	rows := compute.NewDatumWithoutOwning(batch)
	group := func(aggregate string) compute.FunctionOptions {
		return registry.Options(kernels.GroupOptions{Aggregates: []string{aggregate}})
	}
	for _, c := range []struct {
		options compute.FunctionOptions
		in      compute.Datum
		want    string
	}{
		{nil, rows, "without options"},
		{registry.Options(kernels.PivotOptions{}), rows, "and not kernels.PivotOptions"},
		{compute.DefaultFilterOptions(), rows, "takes registry.Options(kernels.GroupOptions"},
		{group("count()"), compute.NewDatum(1), "a record batch or a table"},
		{group("count(mail)"), rows, `"mail"`},
		{group("sum(page)"), rows, `row 1, column "page"`},
	} {
		if _, err := compute.CallFunction(ctx, registry.Group, c.options, c.in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %s", err, c.want)
		}
	}
}

func TestATakenNameIsRefused(t *testing.T) {
	functions := compute.NewRegistry()
	functions.AddFunction(compute.NewScalarFunction(registry.Pivot, compute.Unary(), compute.EmptyFuncDoc), false)
	if err := registry.Register(functions); err == nil || functions.NumFunctions() != 1 {
		t.Errorf("got %v and %d functions", err, functions.NumFunctions())
	}
}
