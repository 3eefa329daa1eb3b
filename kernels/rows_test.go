package kernels_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels"
)

// keyedTable has the keys a and b, and two more columns of any type.
func keyedTable(t trial) table {
	return randomTable(t.random, "abcd", oneOf(t.random, flatKinds...), oneOf(t.random, flatKinds...), oneOf(t.random, allKinds...), oneOf(t.random, allKinds...))
}

func TestSortAgreesWithModel(t *testing.T) {
	trials(t, 150, func(t trial) {
		in := keyedTable(t)
		o := kernels.SortOptions{By: oneOf(t.random, list("a"), list("a", "b"), list("b", "a"))}
		o.Descending = slices.DeleteFunc(slices.Clone(o.By), func(string) bool { return t.random.IntN(2) == 0 })
		want := in
		want.rows = slices.Clone(in.rows)
		slices.SortStableFunc(want.rows, func(x, y []string) (order int) {
			for _, name := range o.By {
				i := slices.Index(in.names, name)
				place := func(cell string) int {
					switch {
					case cell == null:
						return len(in.kinds[i].values)
					case slices.Contains(o.Descending, name):
						return -slices.Index(in.kinds[i].values, cell)
					}
					return slices.Index(in.kinds[i].values, cell)
				}
				order = cmp.Or(order, place(x[i])-place(y[i]))
			}
			return order
		})
		t.expect(in, want, o)
		rows := oneOf(t.random, 0, 1, 3, 50)
		want.rows = want.rows[:min(rows, len(want.rows))]
		t.expect(in, want, o, kernels.HeadOptions{Rows: int64(rows)})
	})
}

func TestUniqueAndHeadAgreeWithModel(t *testing.T) {
	trials(t, 100, func(t trial) {
		in, by := keyedTable(t), list("a", "b", "c", "d")[:1+t.random.IntN(4)]
		keep := func(most int, backwards bool) table {
			want, seen := in, map[string]int{}
			want.rows = slices.Clone(in.rows)
			if backwards {
				slices.Reverse(want.rows)
				defer func() { slices.Reverse(want.rows) }()
			}
			want.rows = slices.DeleteFunc(want.rows, func(row []string) bool {
				key := strings.Join(row[:len(by)], " ")
				seen[key]++
				return seen[key] > most
			})
			return want
		}
		t.expect(in, keep(1, false), kernels.UniqueOptions{By: by})
		t.expect(in, keep(1, true), kernels.UniqueOptions{By: by, Keep: "last"})
		rows := t.random.IntN(4)
		t.expect(in, keep(rows, false), kernels.HeadOptions{By: by, Rows: int64(rows)})
	})
}

func TestUniqueTellsNestedValuesApart(t *testing.T) {
	point := arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true}, arrow.Field{Name: "tags", Type: arrow.ListOf(text.t), Nullable: true})
	union := arrow.DenseUnionOf([]arrow.Field{{Name: "n", Type: integers.t, Nullable: true}, {Name: "s", Type: text.t, Nullable: true}}, []arrow.UnionTypeCode{0, 1})
	kinds := append(slices.Clone(nestedKinds),
		kindOf(arrow.ListOf(text.t), `[]|[null]|[""]|["",""]|[null,null]|["ab"]|["a","b"]|["ab",""]|["","ab"]`),
		kindOf(arrow.ListOf(arrow.ListOf(integers.t)), `[]|[[]]|[null]|[[null]]|[[0]]|[[0],[]]|[[],[0]]|[[0,0]]|[[0],[0]]`),
		kindOf(arrow.MapOf(text.t, text.t), `[{"key":"a","value":"b"}]|[{"key":"ab","value":""}]|[{"key":"ab","value":null}]`),
		kindOf(point, `{"x":null,"tags":null}|{"x":0,"tags":null}|{"x":null,"tags":[]}|{"x":0,"tags":[]}`),
		kindOf(arrow.ListOf(point), `[null]|[{"x":null,"tags":null}]|[{"x":1,"tags":["a"]}]`),
		kindOf(arrow.ListOf(union), `[[0,1]]|[[1,"1"]]|[[0,2]]`))
	trials(t, 100, func(t trial) {
		in := randomTable(t.random, "a", oneOf(t.random, kinds...))
		want := in
		want.rows = nil
		for _, row := range in.rows {
			if !slices.ContainsFunc(want.rows, func(kept []string) bool { return kept[0] == row[0] }) {
				want.rows = append(want.rows, row)
			}
		}
		t.expect(in, want, kernels.UniqueOptions{})
	})
}

func TestSortAndUniqueRefuseBadOptions(t *testing.T) {
	trials(t, 1, func(t trial) {
		in := tableOf("k l / 1 []", integers, nestedKinds[0])
		t.expectError(in, "sort needs the columns", kernels.SortOptions{})
		t.expectError(in, "has no order", kernels.SortOptions{By: list("l")})
		t.expectError(in, "which is not a key", kernels.SortOptions{By: list("k"), Descending: list("l")})
		t.expectError(in, "neither first nor last", kernels.UniqueOptions{Keep: "any"})
	})
}

func TestOrderedCategoriesKeepTheirOrder(t *testing.T) {
	trials(t, 1, func(t trial) {
		sizes := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text.t, Ordered: true}
		values, indices := arrayOf(t.alloc, text.t, list(`"S"`, `"M"`, `"L"`, `"XL"`)), arrayOf(t.alloc, sizes.IndexType, list("2", null, "0", "2"))
		defer values.Release()
		defer indices.Release()
		column := array.NewDictionaryArray(sizes, indices, values)
		defer column.Release()
		batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "size", Type: sizes, Nullable: true}}, nil), []arrow.Array{column}, 4)
		defer batch.Release()
		for want, options := range map[string]kernels.Options{"[0 2 2 (null)]": kernels.SortOptions{By: list("size")}, "[2 (null) 0]": kernels.UniqueOptions{}} {
			in, _ := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
			out, err := kernels.Apply(t.Context(), in, options)
			in.Release()
			if err != nil || !out.Next() {
				t.Fatal(err, out.Err())
			}
			if got := out.RecordBatch().Column(0).(*array.Dictionary); got.Indices().String() != want || !array.Equal(got.Dictionary(), values) {
				t.Errorf("%T gave %v", options, got)
			}
			out.Release()
		}
	})
}
