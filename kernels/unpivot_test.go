package kernels_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestUnpivotByColumnMatchesModel(t *testing.T) {
	trials(t, 300, func(t trial) {
		values := oneOf(t.random, allKinds...)
		in := randomTable(t.random, "akbc", values, oneOf(t.random, allKinds...), values, values)
		o := kernels.UnpivotOptions{Columns: list("c", "a", "b"), DropNulls: t.random.IntN(2) == 0, RowNumber: "r", Position: "p", ByColumn: true}
		want := table{names: list("k", "name", "value", "r", "p")}
		for position, i := range []int{3, 0, 2} {
			for number, row := range in.rows {
				if row[i] != null || !o.DropNulls {
					want.rows = append(want.rows, list(row[1], quoted(in.names[i]), row[i], strconv.Itoa(number+1), strconv.Itoa(position+1)))
				}
			}
		}
		t.expect(in, want, o)
	})
}

// counting returns records of the given lengths. Row r has 10*r in id, and 1, 2 and 3 more in c1, c2 and c3.
func counting(alloc memory.Allocator, lengths ...int) (array.RecordReader, int) {
	var fields []arrow.Field
	for _, name := range list("id", "c1", "c2", "c3") {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64})
	}
	builder := array.NewRecordBuilder(alloc, arrow.NewSchema(fields, nil))
	defer builder.Release()
	var records []arrow.RecordBatch
	rows := 0
	for _, length := range lengths {
		for end := rows + length; rows < end; rows++ {
			for i, column := range builder.Fields() {
				column.(*array.Int64Builder).Append(int64(10*rows + i))
			}
		}
		record := builder.NewRecordBatch()
		defer record.Release()
		records = append(records, record)
	}
	reader, _ := array.NewRecordReader(builder.Schema(), records) // They have its schema.
	return reader, rows
}

func TestUnpivotOfLongAndShortBatches(t *testing.T) {
	for variant := range 8 {
		byColumn, lends, spills := variant&1 != 0, variant&2 != 0, variant&4 != 0
		t.Run(fmt.Sprint("by column ", byColumn, ", lent ", lends, ", spilled ", spills), func(t *testing.T) {
			alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
			defer alloc.AssertSize(t, 0)
			settings := flow.Settings{Threads: 2, Allocator: alloc, Stats: new(flow.Stats)}
			if spills {
				settings.MemoryLimit = 1 << 20
			}
			ctx := flow.WithSettings(context.Background(), settings)
			records, rows := counting(alloc, 3, 40_000, 1, 900, 1500, 5000, 2)
			defer records.Release()
			source, release := plan.HeldRecords(records, nil)
			options := kernels.UnpivotOptions{Keep: list("id"), RowNumber: "row", ByColumn: byColumn}
			if step, err := options.Step(); err == nil && lends {
				plan.Lend(ctx, source, step)
			}
			in := plan.NewReader(ctx, source, release)
			defer in.Release()
			out, err := kernels.Unpivot(ctx, in, options)
			if err != nil {
				t.Fatal(err)
			}
			defer out.Release()
			at := 0
			for out.Next() {
				record := out.RecordBatch()
				for i := range int(record.NumRows()) {
					row, slot := at/3, at%3+1
					if byColumn {
						row, slot = at%rows, at/rows+1
					}
					number := func(column int) int { return int(record.Column(column).(*array.Int64).Value(i)) }
					if name := record.Column(1).ValueStr(i); number(0) != 10*row || name != "c"+strconv.Itoa(slot) || number(2) != 10*row+slot || number(3) != row+1 {
						t.Fatalf("row %d is %d, %s, %d, %d", at, number(0), name, number(2), number(3))
					}
					at++
				}
			}
			if out.Err() != nil || at != 3*rows {
				t.Errorf("got %d rows and %v, want %d", at, out.Err(), 3*rows)
			}
			if spilled := settings.Stats.BytesSpilled.Load() > 0; !lends && spilled != (byColumn && spills) {
				t.Errorf("spilled is %t", spilled)
			}
		})
	}
}
