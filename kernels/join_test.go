package kernels_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func (t trial) join(left, right table, options kernels.JoinOptions) (table, error) {
	l, r := left.reader(t.random, t.alloc), right.reader(t.random, t.alloc)
	defer l.Release()
	defer r.Release()
	out, err := kernels.Join(t.context(), l, r, options)
	if err != nil {
		return table{}, err
	}
	return drain(out)
}

// joinModel joins by nested loops on the first keys columns. It fails if a key repeats unasked.
func joinModel(left, right table, keys int, o kernels.JoinOptions) (want table, ok bool) {
	want.names = slices.Concat(left.names, right.names[keys:])
	used := make([]bool, len(right.rows))
	nulls := func(t table) []string { return slices.Repeat([]string{null}, len(t.names)-keys) }
	for _, row := range left.rows {
		var found [][]string
		for i, other := range right.rows {
			if slices.Equal(row[:keys], other[:keys]) && !slices.Contains(row[:keys], null) {
				found, used[i] = append(found, slices.Concat(row, other[keys:])), true
			}
		}
		switch {
		case o.How == "semi" || o.How == "anti":
			if (o.How == "semi") == (found != nil) {
				want.rows = append(want.rows, row)
			}
		case len(found) > 1 && !o.Many:
			return want, false
		case found == nil && o.How != "inner":
			want.rows = append(want.rows, slices.Concat(row, nulls(right)))
		default:
			want.rows = append(want.rows, found...)
		}
	}
	for i, row := range right.rows {
		if o.How == "full" && !used[i] {
			want.rows = append(want.rows, slices.Concat(row[:keys], nulls(left), row[keys:]))
		}
	}
	if o.How == "semi" || o.How == "anti" {
		want.names = left.names
	}
	return want, true
}

func manyValues(t arrow.DataType, format string, stride int) kind {
	values := make([]string, 150)
	for i := range values {
		values[i] = fmt.Sprintf(format, i*stride)
	}
	return kindOf(t, strings.Join(values, "|"))
}

func TestJoinAgreesWithNestedLoops(t *testing.T) {
	varied := []kind{manyValues(integers.t, "%d", 1), manyValues(integers.t, "%d", 1_000_003), manyValues(text.t, `"a rather long key %d"`, 7)}
	trials(t, 400, func(t trial) {
		r := t.random
		keys := make([]kind, 1+r.IntN(3)/2)
		for i := range keys {
			keys[i] = oneOf(r, oneOf(r, flatKinds, varied)...)
		}
		names := "jk"[:len(keys)]
		left := randomTable(r, names+"a", append(slices.Clip(keys), oneOf(r, allKinds...))...)
		right := randomTable(r, names+"xy", append(slices.Clip(keys), oneOf(r, allKinds...), oneOf(r, allKinds...))...)
		o := kernels.JoinOptions{On: left.names[:len(keys)], How: oneOf(r, "left", "inner", "full", "semi", "anti"), Many: r.IntN(3) == 0}
		byKey := func(x, y []string) int { return slices.Compare(x[:len(keys)], y[:len(keys)]) }
		if r.IntN(3) == 0 {
			slices.SortStableFunc(left.rows, byKey)
		}
		if o.Many {
			left.rows = left.rows[:min(len(left.rows), 60)]
		} else if r.IntN(4) > 0 {
			slices.SortStableFunc(right.rows, byKey)
			right.rows = slices.CompactFunc(right.rows, func(x, y []string) bool { return byKey(x, y) == 0 })
		}
		want, ok := joinModel(left, right, len(keys), o)
		got, err := t.join(left, right, o)
		if !ok && (err == nil || !strings.Contains(err.Error(), "use Many")) || ok && (err != nil || got.String() != want.String()) {
			t.Errorf("%+v of %v and %v gave error %v and\n%.600s\nand not\n%.600s", o, left.kinds, right.kinds, err, got, want)
		}
	})
}

func TestJoinComparesTypedKeysByValue(t *testing.T) {
	of := func(t arrow.DataType) kind { return kind{t, []string{null}} }
	p := arrow.PrimitiveTypes
	for _, c := range []struct {
		left, right   arrow.DataType
		keys, matched string
	}{
		{p.Int8, p.Uint64, "-1 5 / 18446744073709551615 5 255", "5"},
		{p.Uint8, p.Int8, "255 1 / -1 1", "1"},
		{p.Int64, p.Float64, "9007199254740993 2 3 / 9007199254740992 2 3.5", "2"},
		{p.Float32, p.Float64, "0.1 0.5 0 / 0.1 0.5 -0.0", "0.5 0"},
		{p.Int32, &arrow.Decimal128Type{Precision: 9, Scale: 2}, `1 2 / "1.00" "2.01"`, "1"},
		{arrow.FixedWidthTypes.Date32, &arrow.TimestampType{Unit: arrow.Nanosecond}, `"2024-01-01" "2024-01-02" "9000-01-01" / "2024-01-01T00:00:00" "2024-01-02T00:00:01"`, `"2024-01-01"`},
		{dictionary, stringView.t, `"a" "b" / "b" "B"`, `"b"`},
	} {
		trials(t, 4, func(t trial) {
			column := func(cells string, of kind) table { return tableOf("k / "+strings.ReplaceAll(cells, " ", " / "), of) }
			left, right, _ := strings.Cut(c.keys, " / ")
			got, err := t.join(column(left, of(c.left)), column(right, of(c.right)), kernels.JoinOptions{On: list("k"), How: "semi"})
			if err != nil || got.String() != column(c.matched, text).String() {
				t.Errorf("%s beside %s gave %v and\n%s", c.left, c.right, err, got)
			}
		})
	}
}

// The values outgrow their dictionary midway, and under a small limit the partitions are cut again.
func TestJoinOfManyRows(t *testing.T) {
	const rows = 40_000
	left, right, want := tableOf("k", integers), tableOf("k v", integers, text), tableOf("k v")
	for i := range rows {
		right.rows = append(right.rows, list(strconv.Itoa(i*1009), fmt.Sprintf(`"%0100d"`, i)))
	}
	for i := range rows / 10 {
		row := right.rows[i*7919%rows]
		left.rows, want.rows = append(left.rows, row[:1]), append(want.rows, row)
	}
	trials(t, 1, func(t trial) {
		l, r := left.reader(t.random, t.alloc), right.reader(t.random, t.alloc)
		defer l.Release()
		defer r.Release()
		settings := flow.Settings{MemoryLimit: 64 << 10, Allocator: t.alloc, Stats: new(flow.Stats)}
		out, err := kernels.Join(flow.WithSettings(t.Context(), settings), l, r, kernels.JoinOptions{On: list("k")})
		if err != nil {
			t.Fatal(err)
		}
		got, err := drain(out)
		if spilled := settings.Stats.BytesSpilled.Load(); err != nil || got.String() != want.String() || spilled < 100*rows {
			t.Errorf("after spilling %d bytes, got %v and\n%.600s", spilled, err, got)
		}
	})
}
