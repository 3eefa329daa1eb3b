package accum

import (
	"errors"
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const narrowDigits, decimalDigits, wideDigits = 18, 38, 76

var errSumTooLarge = errors.New("a sum has more than 76 digits; cast the column to float64 first")

// Sum adds numbers of type t, exactly unless they are floats. Numbers that were
// parsed from text come in any type, and give a float where 38 digits do not
// hold their sum.
func Sum(t arrow.DataType, parsed bool) Aggregate {
	column := func(e Extent) (plan.Column, error) {
		var result arrow.DataType = &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(e.Scale)}
		typedDecimal, isDecimal := t.(arrow.DecimalType)
		isDecimal = isDecimal && !parsed
		if isDecimal {
			e.Scale = max(e.Scale, int(typedDecimal.GetScale()))
			result = &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(e.Scale)}
		}
		switch tooLong := e.Whole+e.Scale > decimalDigits; {
		case e.Inexact || arrow.IsFloating(t.ID()) || parsed && tooLong:
			result = arrow.PrimitiveTypes.Float64
		case tooLong || t.ID() == arrow.DECIMAL256:
			result = &arrow.Decimal256Type{Precision: wideDigits, Scale: int32(e.Scale)}
		case t.ID() == arrow.DURATION && e.BeyondInt:
			return plan.Column{}, errors.New("a sum of durations is too long for its unit; cast the column to a coarser one first")
		case t.ID() == arrow.DURATION:
			result = t
		case !isDecimal && e.Scale == 0 && !e.BeyondInt:
			result = arrow.PrimitiveTypes.Int64
		}
		return plan.NewColumn("", result), nil
	}
	return Aggregate{Funcs: []Func{sumFunc(parsed)}, Column: column, Finish: finishSum}
}

func finishSum(a *mem.Arena, results []*vec.Vector, t arrow.DataType) (*vec.Vector, error) {
	sums := results[0]
	switch {
	case t.ID() == arrow.FLOAT64:
		return vec.Of(t, cast.Floats(a, sums), sums.Null), nil
	case sums.Type.ID() == arrow.DECIMAL64 && (t.ID() == arrow.INT64 || t.ID() == arrow.DURATION):
		return sums.WithType(t), nil
	case t.ID() == arrow.DURATION:
		integers, err := cast.Exact(a, sums, arrow.PrimitiveTypes.Int64)
		if err != nil {
			return nil, err
		}
		return integers.WithType(t), nil
	}
	return cast.Exact(a, sums, t)
}

// Mean is the float nearest to the sum over the count. Rounding once makes it
// independent of the scale, which a sum shares with the others of its partition.
func Mean(parsed bool) Aggregate {
	finish := func(a *mem.Arena, results []*vec.Vector, t arrow.DataType) (*vec.Vector, error) {
		sums, scale := results[0], cast.Scale(results[0].Type)
		means := mem.Make[float64](a, sums.Size)
		for row, n := range vec.Values[int64](results[1]) {
			divisor, fits := shiftNarrow(n, scale)
			switch id := sums.Type.ID(); {
			case sums.At(row) < 0:
			case id == arrow.FLOAT64:
				means[row] = vec.Values[float64](sums)[row] / float64(n)
			case id == arrow.DECIMAL64 && fits:
				means[row] = quotient(vec.Values[int64](sums)[row], divisor)
			default:
				power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
				means[row], _ = new(big.Rat).SetFrac(wideValue(sums, row).BigInt(), power.Mul(power, big.NewInt(n))).Float64()
			}
		}
		return vec.Of(t, means, sums.Null), nil
	}
	return Aggregate{Funcs: []Func{sumFunc(parsed), countFunc}, Column: alwaysOf(arrow.PrimitiveTypes.Float64), Finish: finish}
}

func sumFunc(parsed bool) Func {
	return Func{
		New:        func(_ *flow.Env, budget *mem.Budget) Accumulator { return &sum{budget: budget, parsed: parsed} },
		Name:       "sum",
		Prepare:    func(_ *mem.Arena, v *vec.Vector) *vec.Vector { return v },
		SkipsNulls: true, Reducible: true, Orderless: true, reduce: reduceSum,
	}
}

// A sum is, for each cell, (narrow + wide) / 10^scale + floats + large. Each
// slab stays empty until it is needed; wide takes what narrow cannot, and large
// the floats that would drown the others.
//
// Narrow and floats have their top bit flipped. The zeros of a new cell then
// stand for the least int64 and for minus zero, which no sum is allowed to be,
// and tell that it has had no value, with no flag to miss the cache for.
type sum struct {
	budget *mem.Budget
	parsed bool
	scale  int
	cells  int
	narrow mem.Slab[int64]
	wide   mem.Slab[decimal256.Num]
	floats mem.Slab[float64]
	large  mem.Slab[compensated]
	// reach is at least the size of any narrow sum.
	reach float64
	err   error
}

func (s *sum) Grow(n int) {
	s.cells = max(s.cells, n)
	growIfUsed(s.budget, &s.narrow, n)
	growIfUsed(s.budget, &s.wide, n)
	growIfUsed(s.budget, &s.floats, n)
	growIfUsed(s.budget, &s.large, n)
}

func growIfUsed[T any](budget *mem.Budget, slab *mem.Slab[T], n int) {
	if slab.Items != nil {
		slab.Grow(budget, n)
	}
}

func (s *sum) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error { return s.Update(a, cells, v) }

func (s *sum) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	if len(cells) == 0 {
		return nil
	}
	if arrow.IsFloating(v.Type.ID()) {
		s.addFloats(cells, cast.Floats(a, v.Flat(a)))
		return nil
	}
	s.narrow.Grow(s.budget, s.cells)
	scale := cast.Scale(v.Type)
	s.rescale(scale)
	if scale == s.scale && s.addIndexed(a, cells, v) {
		return s.err
	}
	v = v.Flat(a)
	values, fits := cast.Unscaled(a, v)
	if fits && scale < s.scale {
		values, fits = timesPowerOfTen(a, values, s.scale-scale)
	}
	if !fits {
		for row, cell := range cells {
			s.addWide(cell, wideValue(v, row), s.scale-scale)
		}
		return s.err
	}
	if s.hasRoomFor(values, len(values)) {
		mem.Ahead(s.narrow.Items, cells, func(from, to int) { addUnchecked(s.narrow.Items, cells[from:to], values[from:to]) })
		return s.err
	}
	mem.Ahead(s.narrow.Items, cells, func(from, to int) {
		for row := s.addNarrow(cells[:to], values, from); row < to; row = s.addNarrow(cells[:to], values, row+1) {
			s.addWide(cells[row], decimal256.FromI64(values[row]), 0)
		}
	})
	return s.err
}

// addIndexed adds rows through their Index, so that each value is converted and
// checked once and none is copied. It reports whether it could.
func (s *sum) addIndexed(a *mem.Arena, cells []int32, v *vec.Vector) bool {
	if v.Index == nil || v.Size > 2*len(cells) {
		return false
	}
	values, fits := cast.Unscaled(a, v.Base())
	if reach := s.reach; !fits || !s.hasRoomFor(values, len(cells)) {
		s.reach = reach // The value that was too large may be one that no row has.
		return false
	}
	mem.Ahead(s.narrow.Items, cells, func(from, to int) { addUncheckedAt(s.narrow.Items, cells[from:to], values, v.Index[from:to]) })
	return true
}

// largeNumber is the size from which a float64 keeps fewer than four decimal places.
const (
	largeNumber   = 1 << largeExponent
	largeExponent = 40
)

// A compensated is a sum of floats, and what rounding has taken from it (Neumaier).
type compensated [2]float64

func (c *compensated) add(value float64) {
	total := c[0] + value
	if part := total - c[0]; total-total == 0 {
		c[1] += c[0] - (total - part) + (value - part)
	}
	c[0] = total
}

func (s *sum) addFloats(cells []int32, values []float64) {
	s.floats.Grow(s.budget, s.cells)
	mem.Ahead(s.floats.Items, cells, func(from, to int) {
		for row := addSmall(s.floats.Items, cells[:to], values, from); row < to; row = addSmall(s.floats.Items, cells[:to], values, row+1) {
			s.large.Grow(s.budget, s.cells)
			s.large.Items[cells[row]].add(values[row])
			s.floats.Items[cells[row]] = -(0 - s.floats.Items[cells[row]]) // The cell has had a value.
		}
	})
}

// addSmall adds from row on to sums that are kept negated, and returns the first
// row that is large. Inlined, its loop would run out of registers.
//
//go:noinline
func addSmall(negated []float64, cells []int32, values []float64, row int) int {
	const least = (1023 + largeExponent) << 53 // The bits of largeNumber, less its sign.
	// Adding zero turns minus zero into zero.
	values = values[:len(cells)]
	for ; uint(row) < uint(len(cells)) && math.Float64bits(values[row])<<1 < least; row++ {
		negated[cells[row]] = -(values[row] + 0 - negated[cells[row]])
	}
	return row
}

func narrowSum(kept int64) int64 {
	if kept != 0 {
		kept ^= math.MinInt64
	}
	return kept
}

// hasRoomFor reports whether the rows so far, and more that have some of values, are
// too small for any narrow sum to overflow.
func (s *sum) hasRoomFor(values []int64, rows int) bool {
	_, width := arith.SumIntegers(values)
	s.reach += float64(uint64(1)<<width) * float64(rows)
	return s.reach < 1<<62
}

// Inlined, its loop would run out of registers.
//
//go:noinline
func addUnchecked(narrow []int64, cells []int32, values []int64) {
	values = values[:len(cells)]
	for row, cell := range cells {
		narrow[cell] = started(narrow[cell]) + values[row]
	}
}

//go:noinline
func addUncheckedAt(narrow []int64, cells []int32, values []int64, index []int32) {
	index = index[:len(cells)]
	for row, cell := range cells {
		narrow[cell] = started(narrow[cell]) + values[index[row]]
	}
}

// started turns a cell that has had no value into one whose sum is 0.
func started(kept int64) int64 {
	if kept == 0 {
		return math.MinInt64
	}
	return kept
}

// addNarrow adds from row on, and returns the first row that would overflow.
func (s *sum) addNarrow(cells []int32, values []int64, row int) int {
	narrow := s.narrow.Items
	for values = values[:len(cells)]; uint(row) < uint(len(cells)); row++ {
		total := narrowSum(narrow[cells[row]])
		next := total + values[row]
		if (next^total)&(next^values[row]) < 0 || next == math.MinInt64 {
			break
		}
		narrow[cells[row]] = next ^ math.MinInt64
	}
	return row
}

// addWide adds value times ten to the shift.
func (s *sum) addWide(cell int32, value decimal256.Num, shift int) {
	s.wide.Grow(s.budget, s.cells)
	s.narrow.Items[cell] = narrowSum(s.narrow.Items[cell]) ^ math.MinInt64
	if shift == 0 || shift < wideDigits && value.FitsInPrecision(int32(wideDigits-shift)) {
		total := s.wide.Items[cell].Add(value)
		if shift > 0 {
			total = s.wide.Items[cell].Add(value.Mul(decimal256.GetScaleMultiplier(shift)))
		}
		if top := total.Array()[3]; top+1 <= 1 || total.FitsInPrecision(wideDigits) {
			s.wide.Items[cell] = total
			return
		}
	}
	if !s.parsed {
		s.err = errSumTooLarge
	}
	s.addFloats([]int32{cell}, []float64{wideFloat(value, s.scale-shift)})
}

// rescale gives the state at least scale.
func (s *sum) rescale(scale int) {
	shift := scale - s.scale
	if shift <= 0 {
		return
	}
	s.scale, s.reach = scale, s.reach*math.Pow10(shift)
	for cell, total := range s.wide.Items {
		s.wide.Items[cell] = (decimal256.Num{})
		if total.Sign() != 0 {
			s.addWide(int32(cell), total, shift)
		}
	}
	for cell, kept := range s.narrow.Items {
		if shifted, fits := shiftNarrow(narrowSum(kept), shift); !fits {
			s.narrow.Items[cell] = math.MinInt64
			s.addWide(int32(cell), decimal256.FromI64(narrowSum(kept)), shift)
		} else if kept != 0 {
			s.narrow.Items[cell] = shifted ^ math.MinInt64
		}
	}
}

func shiftNarrow(value int64, shift int) (shifted int64, fits bool) {
	if shift > narrowDigits {
		return 0, value == 0
	}
	power := decimal128.GetScaleMultiplier(shift).LowBits()
	high, low := bits.Mul64(uint64(max(value, -value)), power)
	return value * int64(power), high == 0 && low <= math.MaxInt64
}

func timesPowerOfTen(a *mem.Arena, values []int64, shift int) (shifted []int64, fits bool) {
	shifted = mem.Make[int64](a, len(values))
	for row, value := range values {
		shifted[row], fits = shiftNarrow(value, shift)
		if !fits {
			return nil, false
		}
	}
	return shifted, true
}

// exact returns the part of the sums that is not floats.
func (s *sum) exact(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	narrow, null := keptOf(a, s.narrow.Items, cells)
	for row, kept := range narrow {
		narrow[row] = narrowSum(kept)
	}
	if s.wide.Items == nil {
		return vec.Of(&arrow.Decimal64Type{Precision: narrowDigits, Scale: int32(s.scale)}, narrow, null), nil
	}
	wide := vec.Gather(a, s.wide.Items, cells)
	for row := range wide {
		wide[row] = wide[row].Add(decimal256.FromI64(narrow[row]))
	}
	return vec.Of(&arrow.Decimal256Type{Precision: wideDigits, Scale: int32(s.scale)}, wide, null), nil
}

func (s *sum) inexact(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	floats, null := keptOf(a, mem.Cast[uint64](s.floats.Items), cells)
	for row := range floats {
		floats[row] ^= 1 << 63
	}
	return vec.Of(arrow.PrimitiveTypes.Float64, floats, null), nil
}

// keptOf returns what a slab, which may be unused, holds for cells, and which have had no value.
func keptOf[T int64 | uint64](a *mem.Arena, slab []T, cells []int32) (kept []T, null []bool) {
	if slab == nil {
		return mem.Zeroed[T](a, len(cells)), mem.Filled(a, len(cells), true)
	}
	kept, null = vec.Gather(a, slab, cells), mem.Make[bool](a, len(cells))
	for row, value := range kept {
		null[row] = value == 0
	}
	if !vec.Any(null) {
		null = nil
	}
	return kept, null
}

func (s *sum) Export(a *mem.Arena, emit Emit) error {
	var err error
	if s.narrow.Items != nil || s.floats.Items == nil {
		err = exportResults(a, s.cells, s.exact, emit)
	}
	if s.floats.Items != nil && err == nil {
		err = exportResults(a, s.cells, s.inexact, emit)
	}
	for part := 0; s.large.Items != nil && err == nil && part < len(compensated{}); part++ {
		err = exportResults(a, s.cells, func(a *mem.Arena, cells []int32) (*vec.Vector, error) {
			parts, null := mem.Make[float64](a, len(cells)), mem.Make[bool](a, len(cells))
			for row, cell := range cells {
				parts[row] = s.large.Items[cell][part]
				null[row] = parts[row] == 0
			}
			return vec.Of(arrow.PrimitiveTypes.Float64, parts, null), nil
		}, emit)
	}
	return err
}

func (s *sum) Seal(*mem.Arena) (Extent, error) {
	var narrowest, greatest int64
	for _, kept := range s.narrow.Items {
		narrowest, greatest = min(narrowest, narrowSum(kept)), max(greatest, narrowSum(kept))
	}
	largest := decimal256.Max(decimal256.FromI64(narrowest).Abs(), decimal256.FromI64(greatest))
	e := Extent{Scale: s.scale, Inexact: s.floats.Items != nil}
	if s.wide.Items != nil {
		largest = decimal256.Num{}
	}
	for cell, total := range s.wide.Items {
		total = total.Add(decimal256.FromI64(narrowSum(s.narrow.Items[cell])))
		largest = decimal256.Max(largest, total.Abs())
		e.BeyondInt = e.BeyondInt || total != decimal256.FromI64(int64(total.Array()[0]))
	}
	e.Whole = max(len(largest.BigInt().String())-s.scale, 0)
	return e, nil
}

func (s *sum) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	if s.floats.Items == nil {
		return s.exact(a, cells)
	}
	sums, _ := s.inexact(a, cells)
	if s.narrow.Items == nil && s.large.Items == nil {
		return sums, nil
	}
	exact, _ := s.exact(a, cells)
	floats, null := vec.Values[float64](sums), mem.Make[bool](a, len(cells))
	for row, part := range cast.Floats(a, exact) {
		var total compensated
		if s.large.Items != nil {
			total = s.large.Items[cells[row]]
		}
		total.add(part)
		total.add(floats[row])
		floats[row], null[row] = total[0]+total[1], sums.At(row) < 0 && exact.At(row) < 0
	}
	sums.Null = null
	return sums, nil
}
