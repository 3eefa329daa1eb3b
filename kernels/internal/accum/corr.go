package accum

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Corr is Pearson's correlation of Points. As in DuckDB, it is NaN where either
// side never varies, and null where there is no point.
func Corr() Aggregate {
	f := Func{
		New:        func(_ *flow.Env, budget *mem.Budget) Accumulator { return &corr{budget: budget} },
		SkipsNulls: true, Reducible: true, Orderless: true,
	}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(float64Type)}
}

// A point is two numbers, each as its nearest float and what it has beyond that.
type point struct{ x, y, restX, restY float64 }

// PointType is the type of Points.
var PointType = &arrow.FixedSizeBinaryType{ByteWidth: 32}

// Points joins two columns of numbers into one, which is null wherever either is.
func Points(a *mem.Arena, x, y *vec.Vector) *vec.Vector {
	x, y = x.Flat(a), y.Flat(a)
	points, xs, ys := mem.Make[point](a, x.Size), Floats(a, x), Floats(a, y)
	exactX, exactY := !arrow.IsFloating(x.Type.ID()), !arrow.IsFloating(y.Type.ID())
	for row := range points {
		p := &points[row]
		*p = point{x: xs[row], y: ys[row]}
		if exactX && math.Abs(p.x) >= largeNumber {
			p.restX = roundingError(x, row, p.x)
		}
		if exactY && math.Abs(p.y) >= largeNumber {
			p.restY = roundingError(y, row, p.y)
		}
	}
	null := x.Null
	if null == nil {
		null = y.Null
	} else if y.Null != nil {
		null = mem.Clone(a, null)
		for row, isNull := range y.Null {
			null[row] = null[row] || isNull
		}
	}
	return vec.Of(PointType, points, null)
}

// comoments are the moments of both sides, and the sum of the products of their deviations.
type comoments struct {
	x, y     moments
	products float64
}

var comomentsType = &arrow.FixedSizeBinaryType{ByteWidth: 72}

type corr struct {
	budget *mem.Budget
	cells  mem.Slab[comoments]
}

func (c *corr) Grow(n int) { c.cells.Grow(c.budget, n) }

func (c *corr) Update(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	states := c.cells.Items
	for row, p := range vec.Values[point](v) {
		m := &states[cells[row]]
		if m.x.count == 0 {
			m.x.origin, m.y.origin = p.x, p.y
		}
		x, y, count := p.x-m.x.origin+p.restX, p.y-m.y.origin+p.restY, m.x.count+1
		deltaX, deltaY, weight := x-m.x.mean, y-m.y.mean, 1/count
		m.x.count, m.y.count = count, count
		m.x.mean += float64(deltaX * weight)
		m.y.mean += float64(deltaY * weight)
		m.x.squares += float64(deltaX * (x - m.x.mean))
		m.y.squares += float64(deltaY * (y - m.y.mean))
		m.products += float64(deltaX * (y - m.y.mean))
	}
	return nil
}

func (c *corr) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, other := range vec.Values[comoments](v) {
		if m := &c.cells.Items[cells[row]]; m.x.count == 0 {
			*m = other
		} else if other.x.count > 0 {
			between := m.x.distanceTo(other.x) * m.y.distanceTo(other.y) * m.x.count * other.x.count / (m.x.count + other.x.count)
			*m = comoments{m.x.with(other.x), m.y.with(other.y), m.products + other.products + between}
		}
	}
	return nil
}

func (c *corr) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(c.cells.Items), func(scratch *mem.Arena, cells []int32) (*vec.Vector, error) {
		return vec.Of(comomentsType, vec.Gather(scratch, c.cells.Items, cells), nil), nil
	}, emit)
}

func (*corr) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (c *corr) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	results, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		m := &c.cells.Items[cell]
		// One root gives just 1 for equal sides, but the product may be out of range.
		spread := math.Sqrt(m.x.squares * m.y.squares)
		if spread < 0x1p-500 || math.IsInf(spread, 1) {
			spread = math.Sqrt(m.x.squares) * math.Sqrt(m.y.squares)
		}
		results[row], null[row] = math.NaN(), m.x.count == 0
		if r := m.products / spread; spread > 0 && !math.IsInf(spread, 1) && !math.IsNaN(r) {
			results[row] = max(-1, min(r, 1))
		}
	}
	return vec.Of(float64Type, results, null), nil
}
