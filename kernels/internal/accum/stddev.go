package accum

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Variance is that of a sample; it is null for fewer than two values.
func Variance() Aggregate {
	f := Func{
		Name: "variance",
		New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
			return &variance{plainStates[moments]{budget: budget}}
		},
		SkipsNulls: true, Reducible: true, Orderless: true,
	}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.PrimitiveTypes.Float64)}
}

// Stddev is the square root of Variance.
func Stddev() Aggregate {
	stddev := Variance()
	stddev.Finish = func(a *mem.Arena, results []*vec.Vector, t arrow.DataType) (*vec.Vector, error) {
		roots := mem.Make[float64](a, results[0].Size)
		for row, square := range vec.Values[float64](results[0]) {
			roots[row] = math.Sqrt(square)
		}
		return vec.Of(t, roots, results[0].Null), nil
	}
	return stddev
}

// A spread is kept about the running mean (Welford), since a plain sum of
// squares cancels to noise when values are large and close. The mean is of the
// values less origin, the cell's first, so that it has digits for their differences.
type spread struct{ origin, mean, squares float64 }

// distanceTo is the mean of other less that of s.
func (s spread) distanceTo(other spread) float64 {
	return other.origin - s.origin + (other.mean - s.mean)
}

// with returns the spread of the n values of s and the otherN of other. Neither is 0.
func (s spread) with(other spread, n, otherN float64) spread {
	count, delta := n+otherN, s.distanceTo(other)
	return spread{s.origin, s.mean + delta*otherN/count, s.squares + other.squares + delta*delta*n*otherN/count}
}

type moments struct {
	count float64
	spread
}

type variance struct{ plainStates[moments] }

func (s *variance) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	values := cast.Floats(a, v)
	rests := roundingErrors(a, v, values)
	mem.Ahead(s.cells.Items, cells, func(from, to int) { addToMoments(s.cells.Items, cells[from:to], values[from:to], rests[from:to]) })
	return nil
}

// Inlined, its loop would run out of registers.
//
//go:noinline
func addToMoments(states []moments, cells []int32, values, rests []float64) {
	values, rests = values[:len(cells)], rests[:len(cells)]
	for row, cell := range cells {
		m := &states[cell]
		if m.count == 0 {
			m.origin = values[row]
		}
		value, count := values[row]-m.origin+rests[row], m.count+1
		delta := value - m.mean
		mean := m.mean + delta/count
		m.count, m.mean = count, mean
		m.squares += float64(delta * (value - mean))
	}
}

func (s *variance) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, other := range vec.Values[moments](v) {
		if m := &s.cells.Items[cells[row]]; m.count == 0 {
			*m = other
		} else if other.count > 0 {
			*m = moments{m.count + other.count, m.with(other.spread, m.count, other.count)}
		}
	}
	return nil
}

func (s *variance) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	variances, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		m := s.cells.Items[cell]
		variances[row], null[row] = m.squares/(m.count-1), m.count < 2
	}
	return vec.Of(arrow.PrimitiveTypes.Float64, variances, null), nil
}
