// Package predicate evaluates the conditions of a plan.Request, for sources that
// skip rows. It orders values as expressions do: text by its bytes, both zeros
// as one, and NaN above every number. It may pass a value that fails a
// condition, but never fails one that meets them all.
package predicate

import (
	"bytes"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Predicate is all the conditions on one column. Goroutines may share it.
type Predicate struct {
	Column int
	// Null is set if a null passes, and NotNull if some other value may.
	Null, NotNull bool
	// Among, if not nil, has every value that passes. It has no Index.
	Among *vec.Vector

	// Numbers pass if their rank is from low to high, and in ranks if there is Among.
	ranked    bool
	low, high int64
	ranks     []int64

	// Other values pass if they are within limits, and in members if there is Among.
	compare func(x, y []byte) int
	limits  []limit
	members [][]byte
	isText  bool
}

// A limit admits the values on one side of value: 1 is above, and -1 below.
type limit struct {
	value     []byte
	side      int
	inclusive bool
}

// Compile returns a predicate for each column that has conditions, in the order
// of their first ones. It leaves out those that it cannot evaluate.
func Compile(conditions []plan.Condition, columns []plan.Column) []*Predicate {
	var all []*Predicate
	for _, c := range conditions {
		t := vec.ValueType(columns[c.Column].Type)
		testsNull := c.Op == plan.IsNull || c.Op == plan.IsNotNull
		if vec.LayoutOf(t) == vec.Nested || !testsNull && (!order.Has(t) || !arrow.TypeEqual(c.Values.Type, t)) {
			continue
		}
		at := slices.IndexFunc(all, func(p *Predicate) bool { return p.Column == c.Column })
		if at < 0 {
			at, all = len(all), append(all, &Predicate{Column: c.Column, Null: true, NotNull: true, low: math.MinInt64, high: math.MaxInt64})
		}
		p := all[at]
		p.Null, p.NotNull = p.Null && c.Op == plan.IsNull, p.NotNull && c.Op != plan.IsNull
		if !testsNull {
			p.add(c.Op, c.Values.Flat(nil))
		}
	}
	return all
}

func (p *Predicate) add(op plan.Comparison, values *vec.Vector) {
	if op == plan.In && p.Among != nil {
		return
	}
	if ranks := exactRanks(values); ranks != nil {
		p.addRanks(op, ranks)
	} else {
		p.addBytes(op, values)
	}
	if op == plan.In {
		p.Among, p.NotNull = values, p.NotNull && values.Size > 0
	}
}

func (p *Predicate) addRanks(op plan.Comparison, ranks []int64) {
	p.ranked = true
	switch {
	case len(ranks) == 0:
	case op == plan.In:
		p.ranks = slices.Sorted(slices.Values(ranks))
		p.low, p.high = max(p.low, p.ranks[0]), min(p.high, p.ranks[len(ranks)-1])
	case op == plan.AtLeast:
		p.low = max(p.low, ranks[0])
	case op == plan.AtMost:
		p.high = min(p.high, ranks[0])
	case op == plan.Greater && ranks[0] < math.MaxInt64:
		p.low = max(p.low, ranks[0]+1)
	case op == plan.Less && ranks[0] > math.MinInt64:
		p.high = min(p.high, ranks[0]-1)
	}
	p.NotNull = p.NotNull && p.low <= p.high
}

func (p *Predicate) addBytes(op plan.Comparison, values *vec.Vector) {
	p.compare, p.isText = order.Compare(values.Type), values.Layout() == vec.Text
	switch op {
	case plan.In:
		p.members = make([][]byte, values.Size)
		for i := range p.members {
			p.members[i] = values.Bytes(i)
		}
		slices.SortFunc(p.members, p.compare)
	case plan.AtLeast, plan.Greater:
		p.limits = append(p.limits, limit{values.Bytes(0), 1, op == plan.AtLeast})
	case plan.AtMost, plan.Less:
		p.limits = append(p.limits, limit{values.Bytes(0), -1, op == plan.AtMost})
	}
}

// exactRanks returns the ranks of constants, or nil if some other value may share one.
func exactRanks(v *vec.Vector) []int64 {
	if order.HasRanks(v.Type) {
		return ranksOf(nil, v)
	}
	if v.Type.ID() != arrow.DECIMAL128 {
		return nil
	}
	ranks := ranksOf(nil, v)
	if slices.Contains(ranks, math.MinInt64) || slices.Contains(ranks, math.MaxInt64) {
		return nil
	}
	return ranks
}

// ranksOf returns integers in the order of v's values. Decimals that have no room get the nearest.
func ranksOf(a *mem.Arena, v *vec.Vector) []int64 {
	if v.Type.ID() == arrow.DECIMAL128 {
		ranks := mem.Make[int64](a, v.Size)
		for i, value := range vec.Values[[2]int64](v) {
			ranks[i] = value[0]
			if value[1] != value[0]>>63 {
				ranks[i] = math.MaxInt64 ^ value[1]>>63
			}
		}
		return ranks
	}
	ranks := order.Ranks(a, v)
	if arrow.IsFloating(vec.StorageType(v.Type).ID()) {
		const minusZero = -1
		for i, rank := range ranks {
			if rank == minusZero {
				ranks[i] = 0
			}
		}
	}
	return ranks
}

// Values marks the values of v that pass, whatever its Index. None may be null.
func (p *Predicate) Values(a *mem.Arena, v *vec.Vector) []bool {
	if !p.NotNull || !p.ranked || v.Size == 0 {
		return p.keepBytes(mem.Filled(a, v.Size, p.NotNull), v)
	}
	ranks, passes := ranksOf(a, v), mem.Make[bool](a, v.Size)
	low, span := p.low, uint64(p.high-p.low)
	for i, rank := range ranks[:len(passes)] {
		passes[i] = uint64(rank-low) <= span
	}
	for i := 0; len(p.ranks) > 1 && i < len(passes); i++ {
		if passes[i] {
			_, passes[i] = slices.BinarySearch(p.ranks, ranks[i])
		}
	}
	return p.keepBytes(passes, v)
}

// keepBytes clears the marks of the values that limits or members rule out.
func (p *Predicate) keepBytes(passes []bool, v *vec.Vector) []bool {
	for _, l := range p.limits {
		for i := range passes {
			passes[i] = passes[i] && l.admits(p.compare(v.Bytes(i), l.value))
		}
	}
	switch {
	case len(p.members) == 1 && p.isText:
		for i := range passes {
			passes[i] = passes[i] && bytes.Equal(v.Text(i), p.members[0])
		}
	case len(p.members) > 0:
		for i := range passes {
			_, found := slices.BinarySearchFunc(p.members, v.Bytes(i), p.compare)
			passes[i] = passes[i] && found
		}
	}
	return passes
}

func (l limit) admits(order int) bool { return order*l.side > 0 || order == 0 && l.inclusive }

// Row reports whether a row of v passes.
func (p *Predicate) Row(v *vec.Vector, row int) bool {
	if v.At(row) < 0 {
		return p.Null
	}
	return p.Values(nil, v.Slice(nil, row, row+1).Flat(nil))[0]
}

// Between reports whether any value may pass that lies between the two of
// bounds. Bounds in the wrong order rule nothing out, and nor does NaN. Text may
// have been cut short, so whatever starts with the upper bound lies within it.
func (p *Predicate) Between(bounds *vec.Vector) bool {
	return p.NotNull && (!p.ranked || p.betweenRanks(bounds)) && (p.compare == nil || p.betweenBytes(bounds.Bytes(0), bounds.Bytes(1)))
}

func (p *Predicate) betweenRanks(bounds *vec.Vector) bool {
	ranks := ranksOf(nil, bounds)
	if ranks[0] > ranks[1] || slices.Contains(nanRanks(bounds.Type), ranks[1]) {
		return true
	}
	low, high := max(p.low, ranks[0]), min(p.high, ranks[1])
	next, _ := slices.BinarySearch(p.ranks, low)
	return low <= high && (p.ranks == nil || p.ranks[next] <= high)
}

func (p *Predicate) betweenBytes(least, greatest []byte) bool {
	if p.compare(least, greatest) > 0 {
		return true
	}
	reaches := func(value []byte) bool {
		return p.compare(value, greatest) <= 0 || p.isText && bytes.HasPrefix(value, greatest)
	}
	for _, l := range p.limits {
		if l.side > 0 && !reaches(l.value) || l.side < 0 && !l.admits(p.compare(least, l.value)) {
			return false
		}
	}
	next, _ := slices.BinarySearchFunc(p.members, least, p.compare)
	return p.members == nil || next < len(p.members) && reaches(p.members[next])
}

// NaN reports whether t has a NaN, and it passes.
func (p *Predicate) NaN(t arrow.DataType) bool {
	ranks := nanRanks(t)
	return p.NotNull && ranks != nil && p.low <= ranks[0] && ranks[0] <= p.high
}

// nanRanks returns the rank of NaN in type t, or nil if it has none.
func nanRanks(t arrow.DataType) []int64 {
	if !arrow.IsFloating(vec.StorageType(t).ID()) {
		return nil
	}
	// In every width, a float with all bits set is a NaN.
	return order.Ranks(nil, &vec.Vector{Type: t, Size: 1, Data: mem.Filled[byte](nil, vec.Width(t), 0xff)})
}
