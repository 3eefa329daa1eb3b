package kernels_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func unquoted(cell string) (text string) {
	if err := json.Unmarshal([]byte(cell), &text); err != nil {
		panic(err)
	}
	return text
}

func quoted(text string) string {
	cell, _ := json.Marshal(text)
	return string(cell)
}

// itemsOf is the model of taking one cell apart.
func itemsOf(cell string, o kernels.ExplodeOptions) (items []string) {
	switch {
	case cell == null:
	case cell[0] == '[':
		var raw []json.RawMessage
		if err := json.Unmarshal([]byte(cell), &raw); err != nil {
			panic(err)
		}
		for _, item := range raw {
			items = append(items, string(item))
		}
	default:
		parts := strings.Split(unquoted(cell), o.Separator)
		if o.Regex {
			parts = regexp.MustCompile(o.Separator).Split(unquoted(cell), -1)
		}
		for _, part := range parts {
			if o.Trim {
				part = strings.TrimSpace(part)
			}
			items = append(items, quoted(part))
		}
	}
	return items
}

func TestExplodeMatchesModel(t *testing.T) {
	long := strings.Repeat("item;", 40)
	separated := []string{`""`, `"a"`, `"a;b"`, `" a ;;b; "`, `";;;"`, `"é;;ü"`, quoted(long), quoted(strings.Repeat("x", 63) + ";;y")}
	explodable := append([]kind{{text.t, separated}, {stringView.t, separated}, {dictionary, separated}}, nestedKinds[:4]...)
	trials(t, 400, func(t trial) {
		r := t.random
		in := randomTable(r, "xcy", oneOf(r, explodable...), oneOf(r, allKinds...), oneOf(r, explodable...))
		o := kernels.ExplodeOptions{Columns: list("x"), Separator: oneOf(r, ";", ";;", " ;", " "), Trim: r.IntN(2) == 0, DropEmpty: r.IntN(2) == 0, Pad: true, Position: "p"}
		o.Regex = r.IntN(4) == 0
		if o.Regex {
			o.Separator = ";+"
		}
		both := r.IntN(2) == 0
		if both {
			o.Columns = list("x", "y")
		}
		want := table{names: list("x", "c", "y", "p")}
		for _, row := range in.rows {
			xs, ys := itemsOf(row[0], o), []string(nil)
			if both {
				ys = itemsOf(row[2], o)
			}
			for i := range max(len(xs), len(ys), 1) {
				out, filled := []string{null, row[1], row[2], null}, false
				if both {
					out[2] = null
				}
				for column, items := range map[int][]string{0: xs, 2: ys} {
					if i < len(items) {
						out[column], out[3], filled = items[i], strconv.Itoa(i+1), filled || items[i] != `""`
					}
				}
				if filled || !o.DropEmpty {
					want.rows = append(want.rows, out)
				}
			}
		}
		if got := t.expect(in, want, o); !t.Failed() && !arrow.TypeEqual(got.kinds[1].t, in.kinds[1].t) {
			t.Errorf("a carried %s became %s", in.kinds[1].t, got.kinds[1].t)
		}
	})
}

func TestUnpivotMatchesModel(t *testing.T) {
	trials(t, 300, func(t trial) {
		values := oneOf(t.random, allKinds...)
		in := randomTable(t.random, "akbc", values, oneOf(t.random, allKinds...), values, values)
		o := kernels.UnpivotOptions{Columns: list("c", "a", "b"), DropNulls: t.random.IntN(2) == 0, RowNumber: "r", Position: "p"}
		want := table{names: list("k", "name", "value", "r", "p")}
		for number, row := range in.rows {
			for position, i := range []int{3, 0, 2} {
				if row[i] != null || !o.DropNulls {
					want.rows = append(want.rows, list(row[1], quoted(in.names[i]), row[i], strconv.Itoa(number+1), strconv.Itoa(position+1)))
				}
			}
		}
		t.expect(in, want, o)
	})
}

func TestFilterAndHeadMatchModel(t *testing.T) {
	trials(t, 200, func(t trial) {
		in := randomTable(t.random, "nc", integers, oneOf(t.random, allKinds...))
		bound, limit := oneOf(t.random, -3.5, 0, 1, 1.5, 1e30), t.random.Int64N(30)
		want := table{names: in.names}
		for _, row := range in.rows {
			if n, err := strconv.ParseFloat(row[0], 64); err == nil && n >= bound && row[1] != null && len(want.rows) < int(limit) {
				want.rows = append(want.rows, row)
			}
		}
		t.expect(in, want, kernels.FilterOptions{Where: list(fmt.Sprintf("n >= %.1f", bound), "c is not null")}, kernels.HeadOptions{Rows: limit})
	})
}

func TestReshapeCases(t *testing.T) {
	floats, maps := kind{arrow.PrimitiveTypes.Float64, list("0")}, nestedKinds[5]
	trials(t, 6, func(t trial) {
		t.expect(tableOf(`m / [{"key":"a","value":1},{"key":"b","value":null}] / []`, maps),
			tableOf(`m_key m_value / "a" 1 / "b" null / null null`), kernels.ExplodeOptions{Columns: list("m")})
		t.expectError(tableOf(`a b / "1;2" "3;4" / "1;2" "3"`, text, text), `row 2, column "b": the number of items is 1`,
			kernels.ExplodeOptions{Columns: list("a", "b"), Separator: ";"})

		both := kernels.UnpivotOptions{Columns: list("a", "b"), NoNameColumn: true}
		t.expect(tableOf("a b / 3 0.5", integers, floats), tableOf("value / 3 / 0.5"), both)
		t.expectError(tableOf("a b / 9007199254740993 0.5", integers, floats), "AsText", both)
		t.expectError(tableOf(`a b / 1 "x"`, integers, text), `"a" is int64, "b" is text`, both)
		t.expect(tableOf("a b / 1 null", integers, kind{arrow.Null, list(null)}), tableOf("value / 1 / null"), both)
		both.AsText = true
		t.expect(tableOf("a b / 9007199254740993 0.5", integers, floats), tableOf(`value / "9007199254740993" / "0.5"`), both)
		t.expect(tableOf(`q_1 s_1 q_2 / 5 "x" 6`, integers, text, integers), tableOf(`n q s / 1 5 "x" / 2 6 null`),
			kernels.UnpivotOptions{Columns: list("1:"), Pattern: `(?P<value>.)_(?P<n>\d)`})

		t.expect(tableOf(`a b / "007" 2`, text, integers), tableOf(`c a / "2" 7`),
			kernels.SelectOptions{Columns: list("b", "a"), Rename: list("b=c"), Cast: list("a=int8", "b=text")})
		t.expect(tableOf(`x / "NaN" / 1`, floats), tableOf("x / 1"), kernels.FilterOptions{Where: list("x < NaN")})
		t.expectError(tableOf("a / 1 / 300", integers), `row 2, column "a"`, kernels.SelectOptions{Cast: list("a=int8")})
	})
}

func TestExplodeBoundsItsBatches(t *testing.T) {
	const items, carried = 3000, 1 << 20
	in := table{names: list("big", "list"), kinds: []kind{text, text}}
	columns := []arrow.Array{
		arrayOf(memory.DefaultAllocator, text.t, list(quoted(strings.Repeat("x", carried)))),
		arrayOf(memory.DefaultAllocator, text.t, list(quoted(strings.Repeat(";", items-1)))),
	}
	schema := in.reader(nil, nil).Schema()
	source, err := array.NewRecordReader(schema, []arrow.RecordBatch{array.NewRecordBatch(schema, columns, 1)})
	if err != nil {
		t.Fatal(err)
	}
	step, err := kernels.ExplodeOptions{Columns: list("list"), Separator: ";"}.Step()
	if err != nil {
		t.Fatal(err)
	}
	var sizes []int
	measure := plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			size := b.Cols[0].Flat(b.Arena).TextSize()
			return func() error { sizes = append(sizes, size); return nil }, nil
		}, func() error { return nil }), nil
	}}
	if err := plan.Drain(t.Context(), source, step, measure); err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	if total != items*carried || slices.Max(sizes) > flow.BatchBytes {
		t.Errorf("%d bytes came in batches of up to %d", total, slices.Max(sizes))
	}
}
