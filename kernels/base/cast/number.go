package cast

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// shortCount bounds the numbers of 15 digits, which a float64 always gives back.
const shortCount = 1e15 - 1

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
	from, scale := Scale(v.Type), Scale(to)
	if min(from, scale) < 0 || max(from, scale) > Digits64 {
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
		return vec.Of(to, countsAsFloats(a, counts, from), v.Null)
	case to.ID() == arrow.FLOAT32 && from == 0 && firstOutside(counts, -1<<24, 1<<24) == len(counts):
		return vec.Of(to, converted[float32](a, counts), v.Null)
	case arrow.IsFloating(to.ID()):
	case rescale(counts, powerOf10(scale), powerOf10(from)) == len(counts) && firstOutside(counts, least, most) == len(counts):
		return storeCounts(a, counts, to, v.Null)
	}
	return nil
}

// countsAsFloats rounds correctly if the scale is 0, or if the counts and ten to the scale are exact floats.
func countsAsFloats(a *mem.Arena, counts []int64, scale int) []float64 {
	floats := converted[float64](a, counts)
	if scale != 0 {
		arith.Floats(arith.Divide, floats, floats, mem.Filled(a, len(floats), math.Pow10(scale)))
	}
	return floats
}

// Floats returns the nearest float64 to each number of v, which has no Index. It may return the memory of v.
func Floats(a *mem.Arena, v *vec.Vector) []float64 {
	switch v.Type.ID() {
	case arrow.FLOAT64:
		return vec.Values[float64](v)
	case arrow.FLOAT32:
		return converted[float64](a, vec.Values[float32](v))
	case arrow.INT32:
		return converted[float64](a, vec.Values[int32](v))
	}
	const exactScale, exactCount = 22, 1 << 53
	counts, fits := Unscaled(a, v)
	var floats []float64
	var hard []int32
	switch scale := Scale(v.Type); {
	case v.Type.ID() == arrow.FLOAT16:
		floats = mem.Make[float64](a, v.Size)
		for i := range floats {
			floats[i] = loadFloat(v.Data, i, 2)
		}
	case !fits || uint(scale) > exactScale:
		floats, hard = mem.Make[float64](a, v.Size), vec.Sequence(a, 0, v.Size)
	default:
		floats = countsAsFloats(a, counts, scale)
		if scale == 0 {
			break
		}
		for i := firstOutside(counts, -exactCount, exactCount); i < len(counts); i++ {
			if counts[i] < -exactCount || counts[i] > exactCount {
				hard = append(hard, int32(i))
			}
		}
	}
	if len(hard) > 0 {
		text := format.Text(a, v.Take(a, hard, false)).Flat(a)
		for i, row := range hard {
			floats[row], _ = strconv.ParseFloat(mem.String(text.Text(i)), 64) // Only a null has no number.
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
