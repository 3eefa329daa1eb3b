package order_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/natural"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/order"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomColumn returns some rows, and the comparison of two that are not null.
func randomColumn(r *rand.Rand, rows int, d order.Direction) (*vec.Vector, func(i, j int32) int) {
	switch r.IntN(4) {
	case 0:
		values, shift := make([]int64, rows), r.IntN(64)
		for i := range values {
			values[i] = int64(r.Uint64()) >> oneOf(r, shift, shift, 62)
		}
		return vec.Of(arrow.PrimitiveTypes.Int64, values, nil), func(i, j int32) int { return cmp.Compare(values[i], values[j]) }
	case 1:
		values := make([]float64, rows)
		for i := range values {
			values[i] = oneOf(r, r.NormFloat64(), 0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1))
		}
		// Compare has NaN below every number.
		return vec.Of(arrow.PrimitiveTypes.Float64, values, nil), func(i, j int32) int { return cmp.Compare(-values[j], -values[i]) }
	}
	parts := []string{"a", "\x00", "0", "9", "\xff", "10", "/", "a long stretch in common", strings.Repeat("7", 254)}[:2+r.IntN(8)]
	texts, most, compare := make([]string, rows), 2+r.IntN(12), strings.Compare
	for i := range texts {
		for range r.IntN(most) {
			texts[i] += oneOf(r, parts...)
		}
	}
	if d.Natural {
		compare = natural.Compare
	}
	return vec.Strings(texts...), func(i, j int32) int { return compare(texts[i], texts[j]) }
}

func TestSortAgreesWithComparisons(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := 1 + r.IntN(oneOf(r, 10, 300, 3000))
		var keys order.Keys
		var comparisons []func(i, j int32) int
		for range 1 + r.IntN(3) {
			d := order.Direction{Descending: r.IntN(2) == 0, Natural: r.IntN(2) == 0}
			v, compare := randomColumn(r, rows, d)
			index, nulls := vec.Sequence(nil, 0, rows), oneOf(r, 0, 0, 0.2, 1)
			for i := range index {
				if r.Float64() < nulls {
					index[i] = -1
				}
			}
			keys = keys.Append(nil, v.Take(nil, index, true), d)
			comparisons = append(comparisons, func(i, j int32) int {
				switch {
				case index[i] < 0 || index[j] < 0:
					return cmp.Compare(min(index[j], 0), min(index[i], 0))
				case d.Descending:
					return compare(j, i)
				}
				return compare(i, j)
			})
		}
		want := vec.Sequence(nil, 0, rows)
		slices.SortStableFunc(want, func(i, j int32) (order int) {
			for _, compare := range comparisons {
				order = cmp.Or(order, compare(i, j))
			}
			return order
		})
		if !slices.Equal(keys.Sort(nil), want) {
			t.Fatalf("seed %d gives another order", seed)
		}
	}
}
