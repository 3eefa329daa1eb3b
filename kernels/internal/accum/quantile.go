package accum

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/spool"
)

var float64Type = arrow.PrimitiveTypes.Float64

// Median is the middle value, or the mean of the middle two, as a float.
func Median() Aggregate { return Quantile(0.5) }

// Quantile is the float that lies a fraction of the way through the sorted
// values, interpolated between the two nearest.
func Quantile(fraction float64) Aggregate {
	f := Func{SkipsNulls: true, New: func(env *flow.Env, budget *mem.Budget) Accumulator {
		return &quantile{rowLog: rowLog{budget: budget}, env: env, fraction: fraction}
	}}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(float64Type)}
}

type quantile struct {
	rowLog
	fraction float64
	env      *flow.Env
	ranks    mem.Slab[int64]

	disk    *spill.Log
	written []spill.Handle

	// After Seal, nearest has the ranks of the values on either side of each cell's
	// quantile, and sizes the number of its values.
	nearest mem.Slab[[2]int64]
	sizes   mem.Slab[int64]
}

// places returns the positions, among n sorted values, of those on either side of
// the quantile, and how far it lies from the first to the second.
func (q *quantile) places(n int64) (low, high int64, weight float64) {
	at := float64(q.fraction * float64(n-1))
	if whole := math.Round(at); math.Abs(at-whole) <= whole*0x1p-52 {
		return int64(whole), int64(whole), 0 // 0.29 * 100 is just short of 29.
	}
	return int64(at), int64(at) + 1, at - math.Floor(at)
}

func (q *quantile) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	return q.Merge(a, cells, vec.Of(arrow.PrimitiveTypes.Int64, floatRanks(a, cast.Floats(a, v)), nil))
}

// floatRanks is order.Ranks. Floats above zero are in the order of their bits.
func floatRanks(a *mem.Arena, floats []float64) []int64 {
	if len(floats) > 0 {
		if least, greatest := bulk.Extremes(mem.Cast[int64](floats)); least >= 0 && greatest <= int64(math.Float64bits(math.Inf(1))) {
			return mem.Cast[int64](floats)
		}
	}
	return order.Ranks(a, vec.Of(float64Type, floats, nil))
}

func (q *quantile) Merge(a *mem.Arena, cells []int32, ranks *vec.Vector) error {
	if q.disk != nil {
		handle, err := q.disk.Append(a, []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int32, cells, nil), ranks})
		q.written = append(q.written, handle)
		return err
	}
	q.cells.Append(q.budget, cells...)
	q.ranks.Append(q.budget, vec.Values[int64](ranks)...)
	return nil
}

func (q *quantile) Export(a *mem.Arena, emit Emit) error {
	return q.export(a, func(scratch *mem.Arena, rows []int32) (*vec.Vector, error) {
		return vec.Of(arrow.PrimitiveTypes.Int64, vec.Gather(scratch, q.ranks.Items, rows), nil), nil
	}, emit)
}

// Growth is the copy that Seal makes.
func (q *quantile) Growth(int) int64 { return 8 * int64(len(q.ranks.Items)) }

func (q *quantile) Spill(a *mem.Arena) error {
	if q.disk != nil {
		return nil
	}
	q.disk = spool.NewLog(q.env)
	err := q.Export(a, q.Merge)
	q.cells.Free()
	q.ranks.Free()
	return err
}

func (q *quantile) Seal(a *mem.Arena) (Extent, error) {
	q.nearest.Grow(q.budget, q.n)
	q.sizes.Grow(q.budget, q.n)
	if q.disk != nil {
		defer q.disk.Close()
		return Extent{}, q.selectOnDisk(a)
	}
	var sorted mem.Slab[int64]
	sorted.Grow(q.budget, len(q.ranks.Items))
	for row, place := range q.sortByCell() {
		sorted.Items[place] = q.ranks.Items[row]
	}
	q.cells.Free()
	q.ranks.Free()
	for cell := range q.nearest.Items {
		if from, to := q.rowsOf(int32(cell)); from < to {
			low, high, _ := q.places(int64(to - from))
			q.nearest.Items[cell], q.sizes.Items[cell] = selectPair(sorted.Items[from:to], int(low), int(high)), int64(to-from)
		}
	}
	sorted.Free()
	q.ends.Free()
	return Extent{}, nil
}

// selectPair returns the values that sorting would put at low and at high, which is the same place or the
// next. It overwrites values. Each round counts them by their leading bits, and keeps those near the places.
func selectPair(values []int64, low, high int) [2]int64 {
	const sortedOutright, mostBits = 16, 10
	var counts [1 << mostBits]int32
	for len(values) > sortedOutright {
		least, greatest := bulk.Extremes(values)
		if least == greatest {
			return [2]int64{least, least}
		}
		width := min(bits.Len(uint(len(values)))-2, mostBits)
		shift := uint(max(bits.Len64(uint64(greatest-least))-width, 0)) & 63
		clear(counts[:1<<width])
		for _, value := range values {
			counts[uint64(value-least)>>shift%(1<<mostBits)]++
		}
		bucket := 0
		for ; low >= int(counts[bucket]); bucket++ {
			low, high = low-int(counts[bucket]), high-int(counts[bucket])
		}
		if high == int(counts[bucket]) {
			return around(values, least+int64(bucket+1)<<shift)
		}
		kept := 0
		for _, value := range values {
			if uint64(value-least)>>shift == uint64(bucket) {
				values[kept] = value
				kept++
			}
		}
		values = values[:kept]
	}
	slices.Sort(values)
	return [2]int64{values[low], values[high]}
}

// around returns the greatest of values below bound, and the least of the others.
func around(values []int64, bound int64) [2]int64 {
	// Less bound, the values below it wrap to the top of the unsigned numbers.
	below, above := uint64(0), uint64(math.MaxUint64)
	for _, value := range values {
		below, above = max(below, uint64(value-bound)), min(above, uint64(value-bound))
	}
	return [2]int64{bound + int64(below), bound + int64(above)}
}

// selectOnDisk finds the nearest values a byte at a time, from the top, with
// one pass over the log for each byte.
func (q *quantile) selectOnDisk(a *mem.Arena) error {
	var counts mem.Slab[[2][256]int64]
	counts.Grow(q.budget, q.n)
	defer counts.Free()
	prefixes, places := make([][2]uint64, q.n), make([][2]int64, q.n)
	for shift := 56; shift >= 0; shift -= 8 {
		clear(counts.Items)
		err := spool.ReadEach(q.env, a, q.disk, q.written, func(_ *mem.Arena, cols []*vec.Vector) error {
			ranks := vec.Values[uint64](cols[1])
			for row, cell := range vec.Values[int32](cols[0]) {
				top := (ranks[row] ^ 1<<63) >> shift
				for side, prefix := range prefixes[cell] {
					if top>>8 == prefix {
						counts.Items[cell][side][uint8(top)]++
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for cell := range prefixes {
			if shift == 56 {
				total := int64(0)
				for _, n := range counts.Items[cell][0] {
					total += n
				}
				low, high, _ := q.places(max(total, 1))
				places[cell], q.sizes.Items[cell] = [2]int64{low, high}, total
			}
			for side := range prefixes[cell] {
				next, counts := 0, &counts.Items[cell][side]
				for ; next < 255 && places[cell][side] >= counts[next]; next++ {
					places[cell][side] -= counts[next]
				}
				prefixes[cell][side] = prefixes[cell][side]<<8 | uint64(next)
				q.nearest.Items[cell][side] = int64(prefixes[cell][side] ^ 1<<63)
			}
		}
	}
	return nil
}

func (q *quantile) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	pairs := vec.Values[float64](order.FromRanks(float64Type, mem.Cast[int64](vec.Gather(a, q.nearest.Items, cells)), nil))
	results, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
	for row, cell := range cells {
		_, _, weight := q.places(q.sizes.Items[cell])
		results[row], null[row] = interpolate(pairs[2*row], pairs[2*row+1], weight), q.sizes.Items[cell] == 0
	}
	if !vec.Any(null) {
		null = nil
	}
	return vec.Of(float64Type, results, null), nil
}

func interpolate(low, high, weight float64) float64 {
	if low == high || weight == 0.5 {
		return midpoint(low, high)
	}
	if distance := high - low; !math.IsInf(distance, 0) {
		return low + float64(distance*weight)
	}
	return float64(low*(1-weight)) + float64(high*weight)
}

// midpoint halves short decimals as decimals, so that between 0.1 and 0.2 lies 0.15.
func midpoint(low, high float64) float64 {
	if low == high {
		return low
	}
	const power, largest = 1e6, 1e9
	x, y := math.RoundToEven(low*power), math.RoundToEven(high*power)
	if low > -largest && high < largest && x/power == low && y/power == high {
		return (x + y) / (2 * power)
	}
	return low/2 + high/2
}
