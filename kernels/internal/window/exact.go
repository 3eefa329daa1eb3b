package window

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// An exactSum adds each row's integer or decimal to its group's total and, if it
// has a window, takes away the one that leaves it. Totals are int64 for as long as
// no sum can overflow that, and have 256 bits from then on.
type exactSum struct {
	budget *mem.Budget
	// t is the type of the values and of their sums, and words its width in int64s.
	t      arrow.DataType
	words  int
	isMean bool
	// recent, which is nil for a running total, has the values in the windows.
	recent *lagState

	totals mem.Slab[total]
	// bound is at least the size of any total. Once it is too large, wide has the sums.
	bound float64
	wide  mem.Slab[decimal256.Num]
}

// A total is a sum and the number of values in it.
type total struct{ sum, count int64 }

const mostNarrow = 1 << 62

func newExactSum(budget *mem.Budget, t arrow.DataType, n int32, isMean bool) *exactSum {
	s := &exactSum{budget: budget, t: t, words: vec.Width(t) / 8, isMean: isMean}
	if n > 0 {
		s.recent = &lagState{rings: &rings{budget: budget, n: n}, values: newSlots(budget, t)}
	}
	return s
}

func (s *exactSum) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	s.totals.Grow(s.budget, groups)
	values, size := narrowed(a, v)
	var leaving *vec.Vector
	var null []bool
	if s.recent == nil {
		s.bound += size * float64(len(ids))
		null = mem.Zeroed[bool](a, len(ids))
	} else {
		s.bound = max(s.bound, size*float64(s.recent.rings.n))
		var slots []int32
		var err error
		slots, null = s.recent.rings.advance(a, ids, groups)
		leaving, err = s.recent.values.put(a, slots, s.recent.rings.slots, v, false)()
		if err != nil {
			return ready(nil, err)
		}
	}
	if s.bound >= mostNarrow {
		return s.stepWide(a, ids, v, leaving, null)
	}
	changes := mem.Make[total](a, len(ids))[:len(ids)]
	setEntering(changes, values, nullsOf(a, v))
	if leaving != nil {
		left, _ := narrowed(a, leaving)
		subtractLeaving(changes, left, nullsOf(a, leaving))
	}
	accumulate(s.totals.Items, ids, changes)
	return func() (*vec.Vector, error) { return s.narrowResults(a, changes, null), nil }
}

// narrowed returns the values in 64 bits, and a bound on their size, which is mostNarrow if they need more.
func narrowed(a *mem.Arena, v *vec.Vector) (values []int64, size float64) {
	values, fits := cast.Unscaled(a, v)
	if !fits {
		return nil, mostNarrow
	}
	// The bytes of a null are arbitrary; at worst they lead to the wide path.
	least, greatest := bulk.Extremes(values)
	return values, max(-float64(least), float64(greatest))
}

func setEntering(changes []total, values []int64, null []uint8) {
	values, null = values[:len(changes)], null[:len(changes)]
	for row := range changes {
		present := int64(null[row] ^ 1)
		changes[row] = total{values[row] & -present, present}
	}
}

func subtractLeaving(changes []total, values []int64, null []uint8) {
	values, null = values[:len(changes)], null[:len(changes)]
	for row := range changes {
		present := int64(null[row] ^ 1)
		changes[row].sum -= values[row] & -present
		changes[row].count -= present
	}
}

// accumulate adds each change to its group's total, and puts that total in its
// place. Inlined, its loop would run out of registers.
//
//go:noinline
func accumulate(totals []total, ids []int32, changes []total) {
	changes = changes[:len(ids)]
	for row, id := range ids {
		t, change := &totals[id], &changes[row]
		sum, count := t.sum+change.sum, t.count+change.count
		t.sum, t.count, change.sum, change.count = sum, count, sum, count
	}
}

// narrowResults makes the vector of totals. Null marks the rows whose window is short.
func (s *exactSum) narrowResults(a *mem.Arena, totals []total, null []bool) *vec.Vector {
	null = null[:len(totals)]
	for row, t := range totals {
		if t.count == 0 {
			null[row] = true
		}
	}
	if s.isMean {
		means, unit := mem.Make[float64](a, len(totals))[:len(totals)], math.Pow10(cast.Scale(s.t))
		for row, t := range totals {
			means[row] = float64(t.sum) / (float64(t.count) * unit)
		}
		return vec.Of(floatType, means, ifAny(null))
	}
	words, width := mem.Make[int64](a, len(totals)*s.words), s.words
	for row, t := range totals {
		words[row*width] = t.sum
	}
	for high := 1; high < width; high++ {
		for row, t := range totals {
			words[row*width+high] = t.sum >> 63
		}
	}
	return &vec.Vector{Type: s.t, Size: len(totals), Data: mem.Cast[byte](words), Null: ifAny(null)}
}

// widen brings wide up to date with the groups that there are.
func (s *exactSum) widen() {
	from := len(s.wide.Items)
	s.wide.Grow(s.budget, len(s.totals.Items))
	for id := from; id < len(s.wide.Items); id++ {
		s.wide.Items[id] = decimal256.FromI64(s.totals.Items[id].sum)
	}
}

// extended returns a number of 1, 2 or 4 words, the lowest first.
func extended(words []uint64) decimal256.Num {
	switch sign := uint64(int64(words[len(words)-1]) >> 63); len(words) {
	case 1:
		return decimal256.New(sign, sign, sign, words[0])
	case 2:
		return decimal256.New(sign, sign, words[1], words[0])
	}
	return decimal256.New(words[3], words[2], words[1], words[0])
}

func (s *exactSum) valueAt(v *vec.Vector, row int) decimal256.Num {
	return extended(mem.Cast[uint64](v.Data)[row*s.words:][:s.words])
}

func (s *exactSum) stepWide(a *mem.Arena, ids []int32, v, leaving *vec.Vector, null []bool) result {
	s.widen()
	sums, counts := mem.Make[decimal256.Num](a, len(ids)), mem.Make[int64](a, len(ids))
	for row, id := range ids {
		sum, t := &s.wide.Items[id], &s.totals.Items[id]
		if v.At(row) >= 0 {
			*sum, t.count = sum.Add(s.valueAt(v, row)), t.count+1
		}
		if leaving != nil && leaving.At(row) >= 0 {
			*sum, t.count = sum.Sub(s.valueAt(leaving, row)), t.count-1
		}
		sums[row], counts[row], null[row] = *sum, t.count, null[row] || t.count == 0
	}
	return func() (*vec.Vector, error) {
		for row, sum := range sums {
			// Even a sum that is not shown must stay where the next row cannot make it wrap.
			if !fits(sum, 4) || !null[row] && !s.isMean && !fits(sum, s.words) {
				return nil, fault.InRow(row, "%s", tooLarge(s.t))
			}
		}
		if !s.isMean {
			return s.truncated(a, sums, null), nil
		}
		means, unit := mem.Make[float64](a, len(sums)), math.Pow10(cast.Scale(s.t))
		for row, sum := range sums {
			means[row] = floatOf(sum) / (float64(counts[row]) * unit)
		}
		return vec.Of(floatType, means, ifAny(null)), nil
	}
}

// fits reports whether n is a value of the sums that have so many words.
func fits(n decimal256.Num, words int) bool {
	switch all := n.Array(); {
	case n == extended(all[:1]):
		return true
	case words == 2:
		return n.FitsInPrecision(cast.Digits128)
	default:
		return words == 4 && (all[3]+1 <= 1 || n.FitsInPrecision(cast.Digits256))
	}
}

// floatOf is within a rounding or two of n, and agrees with the narrow path where that could serve.
func floatOf(n decimal256.Num) float64 {
	if all := n.Array(); n == extended(all[:1]) {
		return float64(int64(all[0]))
	}
	size := n.Abs().Array()
	return float64(n.Sign()) * (math.Ldexp(float64(size[3]), 192) + math.Ldexp(float64(size[2]), 128) + math.Ldexp(float64(size[1]), 64) + float64(size[0]))
}

// truncated returns sums, which fit, in their type.
func (s *exactSum) truncated(a *mem.Arena, sums []decimal256.Num, null []bool) *vec.Vector {
	words := mem.Make[uint64](a, len(sums)*s.words)
	for row, sum := range sums {
		all := sum.Array()
		copy(words[row*s.words:], all[:s.words])
	}
	return &vec.Vector{Type: s.t, Size: len(sums), Data: mem.Cast[byte](words), Null: ifAny(null)}
}

func (s *exactSum) history(a *mem.Arena, emit emitRows) error {
	if s.recent != nil {
		return s.recent.history(a, emit)
	}
	return spool.InPieces(a, len(s.totals.Items), func(a *mem.Arena, ids []int32) error {
		totals, null := vec.Gather(a, s.totals.Items, ids), mem.Zeroed[bool](a, len(ids))
		v := s.narrowResults(a, totals, null)
		if s.bound >= mostNarrow {
			v = s.truncated(a, vec.Gather(a, s.wide.Items, ids), null)
		}
		return emit(a, ids, v)
	})
}
