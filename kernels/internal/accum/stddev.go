package accum

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Stddev is the standard deviation of a sample; it is null for fewer than two values.
func Stddev() Aggregate {
	f := Func{
		New:        func(_ *flow.Env, budget *mem.Budget) Accumulator { return &stddev{budget: budget} },
		SkipsNulls: true, Reducible: true, Orderless: true,
	}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.PrimitiveTypes.Float64)}
}

// moments are kept about the running mean (Welford), since a plain sum of
// squares cancels to noise when values are large and close. The mean is of the
// values less origin, the cell's first, so that it has digits for their differences.
type moments struct{ count, origin, mean, squares float64 }

var momentsType = &arrow.FixedSizeBinaryType{ByteWidth: 32}

type stddev struct {
	budget *mem.Budget
	cells  mem.Slab[moments]
}

func (s *stddev) Grow(n int) { s.cells.Grow(s.budget, n) }

func (s *stddev) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, value := range Floats(a, v) {
		m := &s.cells.Items[cells[row]]
		if m.count == 0 {
			m.origin = value
		}
		if math.Abs(value) >= largeNumber && !arrow.IsFloating(v.Type.ID()) {
			value = value - m.origin + roundingError(v, row, value)
		} else {
			value -= m.origin
		}
		m.count++
		delta := value - m.mean
		m.mean += delta / m.count
		m.squares += float64(delta * (value - m.mean))
	}
	return nil
}

func (s *stddev) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, other := range vec.Values[moments](v) {
		if m := &s.cells.Items[cells[row]]; m.count == 0 {
			*m = other
		} else if other.count > 0 {
			count, delta := m.count+other.count, other.origin-m.origin+(other.mean-m.mean)
			*m = moments{count, m.origin, m.mean + delta*other.count/count, m.squares + other.squares + delta*delta*m.count*other.count/count}
		}
	}
	return nil
}

func (s *stddev) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(s.cells.Items), func(scratch *mem.Arena, cells []int32) (*vec.Vector, error) {
		return vec.Of(momentsType, vec.Gather(scratch, s.cells.Items, cells), nil), nil
	}, emit)
}

func (*stddev) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (s *stddev) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	deviations, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		m := s.cells.Items[cell]
		deviations[row], null[row] = math.Sqrt(m.squares/(m.count-1)), m.count < 2
	}
	return vec.Of(arrow.PrimitiveTypes.Float64, deviations, null), nil
}
