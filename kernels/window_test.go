package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A windowModel gives the value for the row at a position, from the values of its whole group.
type windowModel func(group []string, at int) string

// withWindow returns in with a column that model makes of column x, within the groups of its first keys columns.
func withWindow(in table, name string, keys, x int, model windowModel) table {
	groups, seen := map[string][]string{}, map[string]int{}
	keyOf := func(row []string) string { return strings.Join(row[:keys], "\x00") }
	for _, row := range in.rows {
		groups[keyOf(row)] = append(groups[keyOf(row)], row[x])
	}
	out := table{names: append(slices.Clone(in.names), name)}
	for _, row := range in.rows {
		out.rows = append(out.rows, append(slices.Clone(row), model(groups[keyOf(row)], seen[keyOf(row)])))
		seen[keyOf(row)]++
	}
	return out
}

func shiftedBy(n int) windowModel {
	return func(group []string, at int) string {
		if at+n < 0 || at+n >= len(group) {
			return null
		}
		return group[at+n]
	}
}

func lastValue(values []string) string {
	for _, value := range slices.Backward(values) {
		if value != null {
			return value
		}
	}
	return null
}

// addedUp models sums and means of numbers that a float holds exactly. N is 0 for all earlier rows.
func addedUp(n int, isMean bool) windowModel {
	return func(group []string, at int) string {
		if at+1 < n {
			return null
		}
		values, sum, count := group[:at+1], 0.0, 0.0
		if n > 0 {
			values = values[at+1-n:]
		}
		for _, value := range values {
			if x, err := strconv.ParseFloat(strings.Trim(value, `"`), 64); err == nil {
				sum, count = sum+x, count+1
			}
		}
		if count == 0 {
			return null
		}
		if isMean {
			sum /= count
		}
		return strconv.FormatFloat(sum, 'f', -1, 64)
	}
}

func TestWindowsMoveValuesOfAnyType(t *testing.T) {
	trials(t, 300, func(t trial) {
		in := randomTable(t.random, "jkx", oneOf(t.random, flatKinds...), oneOf(t.random, flatKinds...), oneOf(t.random, allKinds...))
		keys, n := t.random.IntN(3), oneOf(t.random, 0, 1, 2, 5, math.MaxInt32)
		options, want := kernels.DeriveOptions{By: in.names[:keys]}, in
		for i, c := range []struct {
			call  string
			model windowModel
		}{
			{"row_number()", func(_ []string, at int) string { return strconv.Itoa(at + 1) }},
			{"lag(x)", shiftedBy(-1)},
			{fmt.Sprintf("lag(x, %d)", n), shiftedBy(-n)},
			{"fill_down(x)", func(group []string, at int) string { return lastValue(group[:at+1]) }},
			{fmt.Sprintf("lead(x, %d)", n), shiftedBy(n)},
			{"last(x)", func(group []string, _ int) string { return lastValue(group) }},
			{"count()", func(group []string, _ int) string { return strconv.Itoa(len(group)) }},
			{"lag(lag(x), 2)", shiftedBy(-3)},
		} {
			name := fmt.Sprint("w", i)
			options.Expressions, want = append(options.Expressions, name+" = "+c.call), withWindow(want, name, keys, 2, c.model)
		}
		t.expect(in, want, options)
	})
}

// The store of nested values is rebuilt several times on the way.
func TestLongLagOfLists(t *testing.T) {
	trials(t, 2, func(t trial) {
		in := table{names: list("x"), kinds: nestedKinds[:1]}
		for range 8000 {
			in.rows = append(in.rows, list(oneOf(t.random, append(list(null), nestedKinds[0].values...)...)))
		}
		t.expect(in, withWindow(in, "y", 0, 0, shiftedBy(-500)), kernels.DeriveOptions{Expressions: list("y = lag(x, 500)")})
	})
}

func TestWindowsAddUp(t *testing.T) {
	numbers := []kind{
		integers, kindOf(arrow.PrimitiveTypes.Int8, "-128|0|127"), kindOf(arrow.PrimitiveTypes.Uint64, "0|5"), kindOf(arrow.PrimitiveTypes.Float32, "-2.5|0|8.25"),
		kindOf(&arrow.Decimal64Type{Precision: 10, Scale: 2}, `"-1.25"|"0"|"3.5"`), kindOf(&arrow.Decimal256Type{Precision: 60, Scale: 1}, `"-1.5"|"0"|"7"`),
	}
	trials(t, 200, func(t trial) {
		in, n := randomTable(t.random, "kx", text, oneOf(t.random, numbers...)), oneOf(t.random, 1, 2, 3, 7)
		keys := t.random.IntN(2)
		want := withWindow(withWindow(withWindow(in, "c", keys, 1, addedUp(0, false)), "s", keys, 1, addedUp(n, false)), "m", keys, 1, addedUp(n, true))
		want = withWindow(want, "t", keys, 1, func(group []string, _ int) string { return addedUp(0, false)(group, len(group)-1) })
		t.expect(in, want, kernels.DeriveOptions{By: in.names[:keys], Expressions: list(
			"c = cumsum(x) * 1e0", fmt.Sprintf("s = rolling_sum(x, %d) * 1e0", n), fmt.Sprintf("m = rolling_mean(x, %d)", n), "t = sum(x) * 1e0")})
	})
}

func TestWindowSumsAreExactOrFail(t *testing.T) {
	const most = "9223372036854775807"
	derive := func(expressions ...string) kernels.Options { return kernels.DeriveOptions{Expressions: expressions} }
	trials(t, 10, func(t trial) {
		in := tableOf("x / 1 / -2 / "+most+" / "+most, integers)
		t.expectError(in, `row 4: "cumsum(x)" is too large for the type int64; cast its argument to decimal(38,0)`, derive("x = cumsum(x)"))
		t.expectError(in, `"sum(x)" is too large for the type int64; cast its argument to decimal(38,0)`, derive("x = sum(x)"))
		t.expect(in, tableOf(`x / "1" / "-1" / "9223372036854775806" / "18446744073709551613"`), derive("x = cumsum(x::decimal(38,0))::text"))
		t.expect(in, tableOf("x"+strings.Repeat(` / "18446744073709551613"`, 4)), derive("x = sum(x::decimal(38,0))::text"))
		// A sum that is only a step on the way has all the room that it needs.
		t.expect(in, tableOf("x / 0 / -0 / 0.5 / 0.5"), derive("x = round(x / sum(x), 3)"))
		t.expect(in, tableOf("x / 0 / -0 / 50 / 100"), derive("x = round(100 * cumsum(x) / sum(x))"))
		t.expect(in, tableOf(`x / null / "-1" / "9223372036854775805" / "18446744073709551614"`), derive("x = rolling_sum(x, 2)::text"))
		t.expect(in, tableOf("x / null / -0.5 / 4611686018427388000 / 9223372036854776000"), derive("x = rolling_mean(x, 2)"))
		t.expect(tableOf("x / "+most+" / -5 / 3", integers), tableOf("x / null / 9223372036854775802 / -2"), derive("x = rolling_sum(x, 2)"))
		// A value that has left the window leaves no trace.
		floats := tableOf(`x / 1e300 / 1e150 / "NaN" / 0.25 / 0.5 / 2`, kind{arrow.PrimitiveTypes.Float64, list("0")})
		t.expect(floats, tableOf(`x / null / 1e+300 / "NaN" / "NaN" / 0.75 / 2.5`), derive("x = rolling_sum(x, 2)"))
	})
}

// Under a small limit the keys are cut into streams, and those with a frequent key are cut again.
func TestWindowsSpill(t *testing.T) {
	const rows, keys = 90_000, 40_000
	schema := arrow.NewSchema([]arrow.Field{{Name: "i", Type: integers.t}}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for i := range rows {
		builder.Field(0).(*array.Int64Builder).Append(int64(i))
	}
	record := builder.NewRecordBatch()
	defer record.Release()
	options := kernels.DeriveOptions{By: list("k"), Expressions: list(
		// A few keys have many rows, so that windows are part of the way round when they spill.
		fmt.Sprintf("k = if(i %% 3 = 0, 'often ' || i %% 11, 'a key that is long ' || i * 7919 %% %d)", keys), "f = nullif(i % 13, 0) / 7", "s = lpad(i, 100, '.')",
		"n = row_number()", "l = lag(s, 2)", "far = lag(s, 2500)", "d = fill_down(f)", "c = cumsum(i)", "w = cumsum(i * 100000000000000000000)", "cf = cumsum(f)",
		"r = rolling_sum(i, 2)", "m = rolling_mean(f, 5)", "p = lag(string_split(k, ' '))", "e = lead(s)", "g = max(s)", "t = i / sum(i + 1)")}
	run := func(limit int64, threads int) (records []arrow.RecordBatch, spilled int64) {
		var stats flow.Stats
		in, _ := array.NewRecordReader(schema, []arrow.RecordBatch{record})
		defer in.Release()
		out, err := kernels.Derive(flow.WithSettings(t.Context(), flow.Settings{MemoryLimit: limit, Threads: threads, Stats: &stats}), in, options)
		if err != nil {
			t.Fatal(err)
		}
		defer out.Release()
		for out.Next() {
			b := out.RecordBatch()
			b.Retain()
			t.Cleanup(b.Release)
			records = append(records, b)
		}
		if err := out.Err(); err != nil {
			t.Fatal(err)
		}
		return records, stats.BytesSpilled.Load()
	}
	want, spilled := run(1<<32, 1)
	if spilled > 0 {
		t.Errorf("spilled %d bytes with memory to spare", spilled)
	}
	for _, limit := range []int64{1 << 20, 16 << 20} {
		got, spilled := run(limit, 2)
		if spilled == 0 || !slices.EqualFunc(got, want, array.RecordEqual) {
			t.Errorf("under a limit of %d, spilled %d bytes; the batches are the same: %v", limit, spilled, slices.EqualFunc(got, want, array.RecordEqual))
		}
	}
}
