package cast

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// shortCount bounds the numbers of 15 digits, which a float64 always gives back.
const shortCount = 1e15 - 1

func scaleOf(t arrow.DataType) int {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return int(decimal.GetScale())
	}
	return 0
}

func convertNumbers(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	if arrow.IsFloating(v.Type.ID()) && arrow.IsFloating(to.ID()) {
		return convertFloats(a, v, to)
	}
	if converted := byCounts(a, v, to); converted != nil {
		return converted, nil
	}
	return byDigits(a, v, to)
}

// byCounts is the fast path. It returns nil unless every value is a count that plainly fits.
func byCounts(a *mem.Arena, v *vec.Vector, to arrow.DataType) *vec.Vector {
	from, scale := scaleOf(v.Type), scaleOf(to)
	if min(from, scale) < 0 || max(from, scale) > countDigits {
		return nil
	}
	var counts []int64
	var ok bool
	if !arrow.IsFloating(v.Type.ID()) {
		counts, ok = loadCounts(a, v)
	} else if v.Type.ID() == arrow.FLOAT64 {
		counts, ok = floatCounts(a, v, scale)
		from = scale
	}
	switch least, most := countRange(to); {
	case !ok:
	case to.ID() == arrow.FLOAT64 && firstOutside(counts, -shortCount, shortCount) == len(counts):
		return vec.Of(to, countsAsFloats[float64](a, counts, from), v.Null)
	case to.ID() == arrow.FLOAT32 && from == 0 && firstOutside(counts, -1<<24, 1<<24) == len(counts):
		return vec.Of(to, countsAsFloats[float32](a, counts, from), v.Null)
	case arrow.IsFloating(to.ID()):
	case rescale(counts, powerOf10(scale), powerOf10(from)) == len(counts) && firstOutside(counts, least, most) == len(counts):
		return storeCounts(a, counts, to, v.Null)
	}
	return nil
}

func countsAsFloats[T float32 | float64](a *mem.Arena, counts []int64, scale int) []T {
	floats, unit := mem.Make[T](a, len(counts))[:len(counts)], T(math.Pow10(scale))
	for i, n := range counts {
		floats[i] = T(n)
		if scale != 0 {
			floats[i] /= unit
		}
	}
	return floats
}

// floatCounts returns the digits of float64 values that are short decimals of a scale.
func floatCounts(a *mem.Arena, v *vec.Vector, scale int) (counts []int64, ok bool) {
	counts, unit := mem.Make[int64](a, v.Size), math.Pow10(scale)
	for i, x := range vec.Values[float64](v) {
		n := math.RoundToEven(x * unit)
		counts[i] = int64(n)
		if math.Abs(n) > shortCount || n/unit != x {
			counts[i] = 0
			if v.At(i) >= 0 {
				return nil, false
			}
		}
	}
	return counts, true
}

func convertFloats(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	from, width := vec.Width(v.Type), vec.Width(to)
	data := mem.Make[byte](a, v.Size*width)
	for i := range v.Size {
		x := loadFloat(v.Data, i, from)
		if storeFloat(data, i, width, x) != x && !math.IsNaN(x) && v.At(i) >= 0 {
			return nil, misfit(v, i, to)
		}
	}
	return &vec.Vector{Type: to, Size: v.Size, Null: v.Null, Data: data}, nil
}

func loadFloat(data []byte, i, width int) float64 {
	switch width {
	case 2:
		return float64(format.Float16(mem.Cast[uint16](data)[i]))
	case 4:
		return float64(mem.Cast[float32](data)[i])
	}
	return mem.Cast[float64](data)[i]
}

// storeFloat returns the value that it stored, which may be rounded.
func storeFloat(data []byte, i, width int, x float64) float64 {
	switch width {
	case 2:
		word := math.Float32bits(float32(x) * 0x1p-112)
		half := uint16(word>>16&0x8000 | min(word&0x7fffffff>>13, 0x7c00))
		if math.IsNaN(x) {
			half |= 0x200
		}
		mem.Cast[uint16](data)[i] = half
	case 4:
		mem.Cast[float32](data)[i] = float32(x)
	default:
		mem.Cast[float64](data)[i] = x
	}
	return loadFloat(data, i, width)
}
