package accum

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Corr is Pearson's correlation of Points. As in DuckDB, it is NaN where either
// side never varies, and null where there is no point.
func Corr() Aggregate {
	f := Func{
		New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
			return &corr{plainStates[comoments]{budget: budget}}
		},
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
	points, xs, ys := mem.Make[point](a, x.Size), cast.Floats(a, x), cast.Floats(a, y)
	restsX, restsY := roundingErrors(a, x, xs), roundingErrors(a, y, ys)
	for row := range points {
		points[row] = point{xs[row], ys[row], restsX[row], restsY[row]}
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

// comoments are the moments of both sides, and the sum of the products of their
// deviations. They fill one cache line.
type comoments struct {
	count    float64
	x, y     spread
	products float64
}

type corr struct{ plainStates[comoments] }

func (c *corr) Update(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	points := vec.Values[point](v)
	mem.Ahead(c.cells.Items, cells, func(from, to int) { addPoints(c.cells.Items, cells[from:to], points[from:to]) })
	return nil
}

func addPoints(states []comoments, cells []int32, points []point) {
	points = points[:len(cells)]
	for row, cell := range cells {
		m, p := &states[cell], &points[row]
		if m.count == 0 {
			m.x.origin, m.y.origin = p.x, p.y
		}
		count := m.count + 1
		weight := 1 / count
		deltaX, deltaY := p.x-m.x.origin+p.restX-m.x.mean, p.y-m.y.origin+p.restY-m.y.mean
		stepX, stepY := float64(deltaX*weight), float64(deltaY*weight)
		m.count, m.x.mean, m.y.mean = count, m.x.mean+stepX, m.y.mean+stepY
		m.x.squares += float64(deltaX * (deltaX - stepX))
		m.y.squares += float64(deltaY * (deltaY - stepY))
		m.products += float64(deltaX * (deltaY - stepY))
	}
}

func (c *corr) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, other := range vec.Values[comoments](v) {
		if m := &c.cells.Items[cells[row]]; m.count == 0 {
			*m = other
		} else if other.count > 0 {
			count := m.count + other.count
			between := m.x.distanceTo(other.x) * m.y.distanceTo(other.y) * m.count * other.count / count
			*m = comoments{count, m.x.with(other.x, m.count, other.count), m.y.with(other.y, m.count, other.count), m.products + other.products + between}
		}
	}
	return nil
}

func (c *corr) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	results, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		m := &c.cells.Items[cell]
		// One root gives just 1 for equal sides, but the product may be out of range.
		size := math.Sqrt(m.x.squares * m.y.squares)
		if size < 0x1p-500 || math.IsInf(size, 1) {
			size = math.Sqrt(m.x.squares) * math.Sqrt(m.y.squares)
		}
		results[row], null[row] = math.NaN(), m.count == 0
		if r := m.products / size; size > 0 && !math.IsInf(size, 1) && !math.IsNaN(r) {
			results[row] = max(-1, min(r, 1))
		}
	}
	return vec.Of(float64Type, results, null), nil
}
