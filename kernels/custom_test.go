package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	files "github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func mapWith(change func(arrow.RecordBatch) (arrow.RecordBatch, error)) kernels.MapOptions {
	return kernels.MapOptions{Func: func(_ context.Context, batch arrow.RecordBatch) (arrow.RecordBatch, error) { return change(batch) }}
}

func same(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	batch.Retain()
	return batch, nil
}

func TestMapKeepsOrderAndEveryType(t *testing.T) {
	trials(t, 100, func(t trial) {
		in := randomTable(t.random, "abc", oneOf(t.random, allKinds...), oneOf(t.random, allKinds...), integers)
		t.expect(in, in, mapWith(same))
		t.expect(in, table{names: in.names}, mapWith(func(arrow.RecordBatch) (arrow.RecordBatch, error) { return nil, nil }))
		// Steps that count rows come after it.
		t.expect(in, table{names: in.names, rows: in.rows[:min(7, len(in.rows))]}, mapWith(same), kernels.HeadOptions{Rows: 7})
	})
}

func TestMapMayGiveManyRowsOfOtherColumns(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "i", Type: integers.t}}, nil)
	trials(t, 3, func(t trial) {
		upTo := mapWith(func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
			out := array.NewRecordBuilder(t.alloc, schema)
			defer out.Release()
			for _, n := range batch.Column(0).(*array.Int64).Int64Values() {
				for i := range n {
					out.Field(0).(*array.Int64Builder).Append(i)
				}
			}
			return out.NewRecordBatch(), nil
		})
		upTo.Schema = func(*arrow.Schema) (*arrow.Schema, error) { return schema, nil }
		totals := kernels.GroupOptions{Aggregates: list("n=count()", "s=sum(i)", "l=last(i)")}
		t.expect(tableOf("n / 20000 / 0 / 3", integers), tableOf("n s l / 20003 199990003 2"), upTo, totals)
	})
}

func TestMapErrors(t *testing.T) {
	errOwn := errors.New("no such customer")
	renamed := func(field arrow.Field) kernels.MapOptions {
		options := mapWith(same)
		options.Schema = func(*arrow.Schema) (*arrow.Schema, error) { return arrow.NewSchema([]arrow.Field{field}, nil), nil }
		return options
	}
	trials(t, 5, func(t trial) {
		in := tableOf("n / 1 / null", integers)
		if _, err := t.run(in, mapWith(func(arrow.RecordBatch) (arrow.RecordBatch, error) { return nil, errOwn })); !errors.Is(err, errOwn) {
			t.Errorf("got %v", err)
		}
		t.expectError(in, "Func panicked: oops", mapWith(func(arrow.RecordBatch) (arrow.RecordBatch, error) { panic("oops") }))
		t.expectError(in, `"n" of type int64, and "n" of type utf8 was expected`, renamed(arrow.Field{Name: "n", Type: text.t, Nullable: true}))
		t.expectError(in, `"m" of type int64 was expected`, renamed(arrow.Field{Name: "m", Type: integers.t, Nullable: true}))
		t.expectError(in, "make it Nullable", renamed(arrow.Field{Name: "n", Type: integers.t}))
		t.expectError(tableOf("n m / 1 2", integers, integers), "gave 2 columns, and 1 were expected", renamed(arrow.Field{Name: "n", Type: integers.t}))
		t.expectError(in, "needs a function", kernels.MapOptions{})
	})
}

func TestMapSeesEachRowOnceWithItsFinalType(t *testing.T) {
	const rows = 400_000
	csv := "n\n" + strings.Repeat("1\n", rows/3) + "1.5\n" + strings.Repeat("1\n", rows-rows/3-1)
	in, err := files.Read(t.Context(), strings.NewReader(csv), files.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Release()
	var seen atomic.Int64
	out, err := kernels.Map(t.Context(), in, mapWith(func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		seen.Add(int64(batch.Column(0).(*array.Float64).Len()))
		return same(batch)
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Release()
	if err := files.Write(t.Context(), out, t.TempDir()+"/out.parquet", files.WriteOptions{}); err != nil || seen.Load() != rows {
		t.Errorf("saw %d rows, with error %v", seen.Load(), err)
	}
}

func TestApplyBatchEqualsApply(t *testing.T) {
	steps := []kernels.Options{
		kernels.FilterOptions{Where: list("c > 0")}, kernels.FilterOptions{Where: list("c > 1000")}, kernels.DeriveOptions{Expressions: list("d = c * 2", "e = lag(c)")},
		kernels.SelectOptions{Columns: list("b", "a")}, kernels.FlattenOptions{}, kernels.HeadOptions{Rows: 50}, kernels.UniqueOptions{By: list("c")},
		kernels.SeparateOptions{Columns: list("b"), Separator: " ", Into: list("x", "y"), Pad: true, Rest: true},
		kernels.ExplodeOptions{Columns: list("b"), Separator: " "}, kernels.UnpivotOptions{Columns: list("c")}, mapWith(same),
	}
	trials(t, 200, func(t trial) {
		in := randomTable(t.random, "abc", oneOf(t.random, allKinds...), text, integers)
		options, reader := oneOf(t.random, steps...), in.reader(t.random, t.alloc)
		defer reader.Release()
		if !reader.Next() {
			return
		}
		in.rows = in.rows[:reader.RecordBatch().NumRows()]
		batch, err := kernels.ApplyBatch(t.context(), reader.RecordBatch(), options)
		if err != nil {
			t.Fatalf("%+v of %v: %v", options, in.kinds, err)
		}
		defer batch.Release()
		whole, _ := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
		got, _ := drain(whole)
		t.expect(in, got, options)
	})
}

// half is null for a null, and an error for an odd number.
var half = sync.OnceValue(func() error {
	return kernels.RegisterFunction(kernels.Function{
		Name: "half", Args: []arrow.DataType{arrow.PrimitiveTypes.Int32}, Returns: arrow.PrimitiveTypes.Int32,
		Func: func(args []arrow.Array) (arrow.Array, error) {
			in, out := args[0].(*array.Int32), array.NewInt32Builder(memory.DefaultAllocator)
			defer out.Release()
			for i, n := range in.Int32Values() {
				switch {
				case in.IsNull(i):
					out.AppendNull()
				case n == 666:
					panic("oops")
				case n%2 != 0:
					return nil, fmt.Errorf("%d is odd", n)
				default:
					out.Append(n / 2)
				}
			}
			return out.NewArray(), nil
		},
	})
})

func TestRegisteredFunction(t *testing.T) {
	if err := half(); err != nil {
		t.Fatal(err)
	}
	derive := func(expression string) kernels.Options { return kernels.DeriveOptions{Expressions: list(expression)} }
	trials(t, 10, func(t trial) {
		in := tableOf("n / 4 / null / 8 / 7 / 3000000000 / 9", integers)
		t.expect(in, tableOf("n / 3 / null / 5 / null / null / null"), derive("n = if(n in (4, 8), half(n) + half(2), null)"))
		t.expectError(in, "3000000000", kernels.FilterOptions{Where: list("n > 100")}, derive("h = half(n)"))
		t.expectError(tableOf("n / 666", integers), "half: it panicked: oops", derive("h = half(n)"))
		t.expectError(in, "wrong number of arguments: write half(int32)", derive("h = half(n, n)"))
		_, err := t.run(in, kernels.FilterOptions{Where: list("n < 100")}, derive("h = half(n)"))
		if data, ok := errors.AsType[*flow.DataError](err); !ok || data.Row != 4 || !strings.Contains(err.Error(), "half: 7 is odd") {
			t.Errorf("got %v", err)
		}
	})
}

func TestRegisterFunctionRefuses(t *testing.T) {
	whole := kernels.Function{Name: "first_only", Args: []arrow.DataType{integers.t}, Returns: integers.t, Func: func(args []arrow.Array) (arrow.Array, error) {
		return array.MakeArrayOfNull(memory.DefaultAllocator, text.t, args[0].Len()), nil
	}}
	taken, upper, bare := whole, whole, whole
	taken.Name, upper.Name, bare.Args = "lower", "Upper Case", nil
	if slices.ContainsFunc([]kernels.Function{taken, upper, bare}, func(f kernels.Function) bool { return kernels.RegisterFunction(f) == nil }) {
		t.Error("a bad function was registered")
	}
	_ = kernels.RegisterFunction(whole) // It is there already if the test is run twice.
	trials(t, 1, func(t trial) {
		t.expectError(tableOf("n / 1", integers), "gave 1 values of type utf8, and not 1 of type int64", kernels.DeriveOptions{Expressions: list("x = first_only(n)")})
	})
}
