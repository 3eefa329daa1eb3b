package kernels_test

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/basetest"
)

// groupsOf returns the rows of each value of the first n columns, in first-seen order.
func groupsOf(rows [][]string, n int) (groups [][][]string) {
	ids := map[string]int{}
	for _, row := range rows {
		key := strings.Join(row[:n], "\x00")
		if _, known := ids[key]; !known {
			ids[key], groups = len(groups), append(groups, nil)
		}
		groups[ids[key]] = append(groups[ids[key]], row)
	}
	return groups
}

func columnOf(rows [][]string, i int) (cells []string) {
	for _, row := range rows {
		cells = append(cells, row[i])
	}
	return cells
}

// model works out an aggregate that needs no arithmetic beyond a sum of integers.
func model(function string, k kind, cells []string) string {
	values := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == null })
	sorted := slices.SortedFunc(slices.Values(values), func(x, y string) int { return slices.Index(k.values, x) - slices.Index(k.values, y) })
	switch {
	case function == "count":
		return strconv.Itoa(len(values))
	case function == "distinct":
		return strconv.Itoa(len(slices.Compact(sorted)))
	case function == "list" && len(cells) > 0:
		return "[" + strings.Join(cells, ",") + "]"
	case len(values) == 0:
		return null
	case function == "sum":
		sum := 0
		for _, value := range values {
			n, _ := strconv.Atoi(value)
			sum += n
		}
		return strconv.Itoa(sum)
	}
	return map[string]string{"first": values[0], "last": values[len(values)-1], "min": sorted[0], "max": sorted[len(sorted)-1]}[function]
}

// underBothHashes runs trials again with a hash that is the same for every key.
func underBothHashes(t *testing.T, count uint64, body func(trial)) {
	trials(t, count, body)
	defer basetest.Collide()()
	trials(t, count/8, body)
}

func TestGroupMatchesModel(t *testing.T) {
	underBothHashes(t, 400, func(t trial) {
		r := t.random
		values, functions := oneOf(r, flatKinds...), list("count", "first", "last", "min", "max", "distinct", "list")
		if r.IntN(5) == 0 {
			values, functions = oneOf(r, nestedKinds...), list("count", "first", "last", "list")
		}
		r.Shuffle(len(functions), func(i, j int) { functions[i], functions[j] = functions[j], functions[i] })
		functions = functions[:1+r.IntN(3)]
		in, by := randomTable(r, "abv", oneOf(r, flatKinds...), oneOf(r, flatKinds...), values), r.IntN(3)
		o, want := kernels.GroupOptions{By: in.names[:by]}, table{names: slices.Clone(in.names[:by])}
		for _, function := range functions {
			o.Aggregates, want.names = append(o.Aggregates, function+"(v)"), append(want.names, function+"_v")
		}
		groups := groupsOf(in.rows, by)
		if by == 0 && groups == nil {
			groups = [][][]string{nil}
		}
		for _, rows := range groups {
			var out []string
			if by > 0 {
				out = slices.Clone(rows[0][:by])
			}
			for _, function := range functions {
				out = append(out, strings.Replace(model(function, values, columnOf(rows, 2)), null, map[bool]string{true: "[]", false: null}[rows == nil && function == "list"], 1))
			}
			want.rows = append(want.rows, out)
		}
		t.expect(in, want, o)
	})
}

func manyKeys(n int) kind {
	k := kind{t: text.t}
	for i := range n {
		k.values = append(k.values, quoted(strings.Repeat("k", i%16)+strconv.Itoa(i)))
	}
	return k
}

func TestPivotMatchesModel(t *testing.T) {
	underBothHashes(t, 300, func(t trial) {
		r := t.random
		in := randomTable(r, "kov", oneOf(r, oneOf(r, flatKinds...), manyKeys(200)), integers, integers)
		function := oneOf(r, "sum", "count", "first", "last", "max", "distinct")
		o := kernels.PivotOptions{On: list("o"), Aggregates: list(function + "(v)"), ColumnOrder: oneOf(r, "sorted", "first-seen")}
		var headings []string
		for _, row := range in.rows {
			if !slices.Contains(headings, row[1]) {
				headings = append(headings, row[1])
			}
		}
		if o.ColumnOrder == "sorted" {
			headings = slices.DeleteFunc(append(slices.Clone(integers.values), null), func(h string) bool { return !slices.Contains(headings, h) })
		}
		if r.IntN(3) == 0 {
			o.In, headings = list("2", "9", null, "-3"), list("2", "9", null, "-3")
		}
		if r.IntN(3) == 0 {
			o.Fill = new("-7")
		}
		groups := groupsOf(in.rows, 1)
		o.Totals = in.kinds[0].t == text.t && r.IntN(2) == 0
		if o.Totals {
			groups = append(groups, in.rows)
		}
		want := table{names: append(list("k"), headings...)}
		cell := func(rows [][]string, among ...string) string {
			rows = slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return !slices.Contains(among, row[1]) })
			if len(rows) == 0 && o.Fill != nil {
				return *o.Fill
			}
			return model(function, integers, columnOf(rows, 2))
		}
		for i, rows := range groups {
			out := list(`"total"`)
			if !o.Totals || i < len(groups)-1 {
				out[0] = rows[0][0]
			}
			for _, heading := range headings {
				out = append(out, cell(rows, heading))
			}
			if o.Totals {
				out = append(out, cell(rows, headings...))
			}
			want.rows = append(want.rows, out)
		}
		if o.Totals {
			want.names = append(want.names, "total")
		}
		t.expect(in, want, o)
	})
}

func TestPivotUndoesUnpivot(t *testing.T) {
	trials(t, 100, func(t trial) {
		values := oneOf(t.random, allKinds...)
		in := randomTable(t.random, "kab", integers, values, values)
		for i, row := range in.rows {
			row[0] = strconv.Itoa(i)
		}
		if len(in.rows) > 0 {
			t.expect(in, in, kernels.UnpivotOptions{Keep: list("k")}, kernels.PivotOptions{On: list("name"), Values: list("value")})
		}
	})
}

func TestDistinctMatchesModel(t *testing.T) {
	underBothHashes(t, 300, func(t trial) {
		r := t.random
		in := randomTable(r, "kab", oneOf(r, oneOf(r, flatKinds...), manyKeys(60)), oneOf(r, oneOf(r, flatKinds...), manyKeys(300)), oneOf(r, flatKinds...))
		width := 1 + r.IntN(2)
		want := tableOf("k n")
		for _, rows := range groupsOf(in.rows, 1) {
			seen := map[string]bool{}
			for _, row := range rows {
				if !slices.Contains(row[1:1+width], null) {
					seen[strings.Join(row[1:1+width], "\x00")] = true
				}
			}
			want.rows = append(want.rows, list(rows[0][0], strconv.Itoa(len(seen))))
		}
		// So few values are counted exactly by the sketch too.
		t.expect(in, want, kernels.DistinctOptions{Columns: in.names[1 : 1+width], By: list("k"), As: "n", Approximate: r.IntN(4) == 0})
	})
}

func TestSplitMatchesModel(t *testing.T) {
	underBothHashes(t, 200, func(t trial) {
		r := t.random
		policy := oneOf(r, "first", "last", "all", "error")
		in := randomTable(r, "kab", oneOf(r, flatKinds...), oneOf(r, flatKinds...), oneOf(r, map[bool][]kind{true: flatKinds, false: allKinds}[policy == "all"]...))
		for _, rows := range groupsOf(in.rows, 1) {
			for i := 0; policy == "error" && i < len(rows); i++ {
				copy(rows[i], rows[0])
			}
		}
		reader := in.reader(r, t.alloc)
		defer reader.Release()
		readers, err := kernels.Split(t.context(), reader, kernels.SplitOptions{Key: list("k"), Tables: [][]string{{"a"}, {"b", "a"}}, OnConflict: policy})
		if err != nil {
			t.Fatal(err)
		}
		for i, chosen := range [][]int{{0, 1}, {0, 2, 1}} {
			var rows [][]string
			for _, row := range slices.Concat([][]string{in.names}, in.rows) {
				rows = append(rows, nil)
				for _, column := range chosen {
					rows[len(rows)-1] = append(rows[len(rows)-1], row[column])
				}
			}
			want := table{names: rows[0]}
			for _, group := range groupsOf(rows[1:], map[bool]int{true: len(chosen), false: 1}[policy == "all"]) {
				want.rows = append(want.rows, group[map[bool]int{true: len(group) - 1}[policy == "last"]])
			}
			if got, err := drain(readers[i]); err != nil || got.String() != want.String() {
				t.Errorf("%s of\n%s\ngave %v and\n%s\nand not\n%s", policy, in, err, got, want)
			}
		}
	})
}

func TestArithmeticMatchesModel(t *testing.T) {
	numbers := []kind{
		integers, flatKinds[11], flatKinds[15], flatKinds[17], flatKinds[19], flatKinds[20], flatKinds[21],
		{text.t, list(`"0.1"`, `"0.2"`, `"-7"`, `"1e-3"`, `"123456789012345678901234.5"`, `"9223372036854775807"`)},
	}
	trials(t, 300, func(t trial) {
		in := randomTable(t.random, "kv", text, oneOf(t.random, numbers...))
		function := oneOf(t.random, "sum", "mean", "median", "stddev")
		got, err := t.run(in, kernels.GroupOptions{By: list("k"), Aggregates: list(function + "(v)")})
		groups := groupsOf(in.rows, 1)
		if err != nil || len(got.rows) != len(groups) {
			t.Fatalf("%s of\n%s\ngave %v and\n%s", function, in, err, got)
		}
		for i, rows := range groups {
			want, size := arithmetic(function, columnOf(rows, 1))
			if want == nil && got.rows[i][1] == null {
				continue
			}
			result, _ := new(big.Rat).SetString(strings.Trim(got.rows[i][1], `"`))
			if result == nil || want == nil {
				t.Fatalf("%s of %v is %s, and not %v", function, columnOf(rows, 1), got.rows[i][1], want)
			}
			if off, _ := result.Sub(result, want).Float64(); off != 0 && (function == "sum" || math.Abs(off) > 1e-12*size) {
				t.Errorf("%s of %v is %s, and not %s", function, columnOf(rows, 1), got.rows[i][1], want.FloatString(6))
			}
		}
	})
}

// arithmetic returns an aggregate of cells, or nil for a null, and their greatest size.
func arithmetic(function string, cells []string) (result *big.Rat, size float64) {
	var values []*big.Rat
	sum := new(big.Rat)
	for _, cell := range cells {
		if value, ok := new(big.Rat).SetString(strings.Trim(cell, `"`)); ok {
			f, _ := value.Float64()
			values, size = append(values, value), max(size, math.Abs(f))
			sum.Add(sum, value)
		}
	}
	n := int64(len(values))
	if n == 0 || n == 1 && function == "stddev" {
		return nil, 0
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	mean, squares := new(big.Rat).Quo(sum, big.NewRat(n, 1)), new(big.Rat)
	for _, value := range values {
		deviation := new(big.Rat).Sub(value, mean)
		squares.Add(squares, deviation.Mul(deviation, deviation))
	}
	variance, _ := squares.Quo(squares, big.NewRat(max(n-1, 1), 1)).Float64()
	middle := new(big.Rat).Add(values[(n-1)/2], values[n/2])
	return map[string]*big.Rat{
		"sum": sum, "mean": mean, "median": middle.Quo(middle, big.NewRat(2, 1)), "stddev": new(big.Rat).SetFloat64(math.Sqrt(variance)),
	}[function], size
}

func TestAggregatesLoseNothing(t *testing.T) {
	floats := kind{arrow.PrimitiveTypes.Float64, list("0")}
	sum := kernels.PivotOptions{On: list("o"), Aggregates: list("sum(v)")}
	trials(t, 8, func(t trial) {
		got := t.expect(tableOf(`k o v / null "a" 9007199254740993 / 1 null 2`, integers, text, integers),
			tableOf("k a null / null 9007199254740993 null / 1 null 2"), sum)
		if !t.Failed() && got.kinds[1].t.ID() != arrow.INT64 {
			t.Errorf("a sum of integers is %s", got.kinds[1].t)
		}
		t.expect(tableOf(`o v / "a" 9223372036854775807 / "a" 1`, text, integers), tableOf(`a / "9223372036854775808"`), sum)
		t.expect(tableOf(`o v / "wk10" 1 / "wk2" 2 / "Z" 3`, text, integers), tableOf("Z wk2 wk10 / 3 2 1"), sum)
		t.expect(tableOf(`k / "NaN" / -0.0 / "NaN" / 0`, floats), tableOf("count / 2 / 2"),
			kernels.GroupOptions{By: list("k"), Aggregates: list("count()")}, kernels.SelectOptions{Drop: list("k")})
		t.expect(tableOf(`v / "0.1" / "0.2" / null`, text), tableOf(`sum_v mean_v median_v j / "0.3" 0.15 0.15 "0.1;0.2"`),
			kernels.GroupOptions{Aggregates: list("sum(v)", "mean(v)", "median(v)", "j=join(v,';')")})

		t.expectError(tableOf(`o v / "a" "1" / "a" "x"`, text, text), `row 2, column "v": "x" is not a number`, sum)
		t.expectError(tableOf(`o v / "null" 1 / null 2`, text, integers), `those of the value "null" and of the value null`, sum)
		t.expectError(tableOf(`k o v / 1 "a" 1 / 2 "a" 2 / 2 "a" 3 / 1 "a" 4`, integers, text, integers), `the cell for "k" = "2" and "o" = "a" has two values`,
			kernels.PivotOptions{On: list("o"), Values: list("v")})
		t.expectError(tableOf("o v / 1 1 / 2 1 / 3 1", integers, integers), "MaxColumns", kernels.PivotOptions{On: list("o"), Values: list("v"), MaxColumns: 2})
	})
}
