package accum

import (
	"bytes"
	"math"
	"math/bits"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Extreme gives each cell its greatest value, or its least, in the order of the column's type.
func Extreme(greatest bool, column plan.Column) Aggregate {
	t := column.Type
	f := Func{SkipsNulls: true, Reducible: true, Orderless: true, New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
		if order.HasRanks(t) {
			return &rankedExtreme{t: t, budget: budget, greatest: greatest}
		}
		return &comparedExtreme{kept: kept{store.New(budget, t)}, compare: order.Compare(t), greatest: greatest, byBytes: vec.LayoutOf(t) == vec.Text}
	}}
	if order.HasRanks(t) {
		f.Prepare = flatUnlessRepeated
	}
	return Aggregate{Funcs: []Func{f}, Column: always(column)}
}

func flatUnlessRepeated(a *mem.Arena, v *vec.Vector) *vec.Vector {
	if v.Repeats() {
		return v
	}
	return v.Flat(a)
}

// A rankedExtreme keeps ranks mapped so that the winner is the greatest
// unsigned number, and a new cell's zero loses to all.
type rankedExtreme struct {
	t        arrow.DataType
	budget   *mem.Budget
	greatest bool
	seen     mem.Slab[bool]
	best     mem.Slab[uint64]
}

func (e *rankedExtreme) mapping() uint64 {
	if e.greatest {
		return 1 << 63
	}
	return math.MaxInt64
}

func (e *rankedExtreme) Grow(n int) {
	e.seen.Grow(e.budget, n)
	e.best.Grow(e.budget, n)
}

func (e *rankedExtreme) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	ranks := vec.PerRow(a, v, order.Ranks(a, v.Base()), 0)
	if len(e.best.Items) == 1 && len(ranks) > 2 {
		least, greatest := bulk.Extremes(ranks)
		cells, ranks = cells[:2], []int64{least, greatest}
	}
	mem.Ahead(e.best.Items, cells, func(from, to int) { e.keepBest(cells[from:to], ranks[from:to]) })
	return nil
}

// Inlined, its loop would run out of registers.
//
//go:noinline
func (e *rankedExtreme) keepBest(cells []int32, ranks []int64) {
	best, mapping := e.best.Items, e.mapping()
	ranks = ranks[:len(cells)]
	for row, cell := range cells {
		// Only the worst rank there is leaves a zero, and needs a flag to be told from none.
		mapped := uint64(ranks[row]) ^ mapping
		best[cell] = max(best[cell], mapped)
		if mapped == 0 {
			e.seen.Items[cell] = true
		}
	}
}

func (e *rankedExtreme) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error {
	return e.Update(a, cells, v)
}

func (e *rankedExtreme) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(e.best.Items), e.Result, emit)
}

func (*rankedExtreme) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (e *rankedExtreme) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	ranks, null := keptOf(a, e.best.Items, cells)
	for row := range ranks {
		ranks[row] ^= e.mapping()
		if null != nil && null[row] {
			null[row] = !e.seen.Items[cells[row]]
		}
	}
	return order.FromRanks(e.t, mem.Cast[int64](ranks), null), nil
}

type comparedExtreme struct {
	kept
	compare  func(x, y []byte) int
	greatest bool
	// leaders has, during an Update, the row plus one that leads in each cell.
	leaders mem.Slab[int32]
	// If text goes byBytes, prefixes has the first seven of each cell's value and its length up to
	// eight, mapped so that the greatest number wins and none is zero.
	byBytes  bool
	prefixes mem.Slab[uint64]
}

// contenders returns the rows that their first bytes do not rule out.
func (e *comparedExtreme) contenders(a *mem.Arena, cells []int32, text *vec.Vector) []int32 {
	e.prefixes.Grow(e.Budget(), e.Len())
	best, data, mapping := e.prefixes.Items, mem.RawOf(text.Data), uint64(math.MaxUint64)
	if e.greatest {
		mapping = 0
	}
	rows, starts, ends := mem.Make[int32](a, len(cells))[:0], text.Starts[:len(cells)], text.Ends[:len(cells)]
	for row, cell := range cells {
		n := min(uint64(ends[row]-starts[row]), 8)
		prefix := (bits.ReverseBytes64(data.Word(int(starts[row]))&(1<<(8*n)-1))&^0xff + n + 1) ^ mapping
		// Only text that goes on past the prefix can win with an equal one.
		if prefix+n/8 > best[cell] {
			best[cell], rows = prefix, append(rows, int32(row))
		}
	}
	return rows
}

func (e *comparedExtreme) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error {
	return e.Update(a, cells, v)
}

func (e *comparedExtreme) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	if e.byBytes {
		rows := e.contenders(a, cells, v)
		cells, v = vec.Gather(a, cells, rows), v.Take(a, rows, false).Flat(a)
	}
	e.leaders.Grow(e.Budget(), e.Len())
	leaders, changed := e.leaders.Items, mem.Make[int32](a, len(cells))[:0]
	for row, cell := range cells {
		var best []byte
		if leaders[cell] > 0 {
			best = v.Bytes(int(leaders[cell] - 1))
		} else if e.Has(cell) {
			best = e.Bytes(cell)
		}
		if leaders[cell] > 0 || e.Has(cell) {
			if rank := e.compare(v.Bytes(row), best); rank == 0 || rank > 0 != e.greatest {
				continue
			}
		}
		if leaders[cell] == 0 {
			changed = append(changed, cell)
		}
		leaders[cell] = int32(row + 1)
	}
	rows := mem.Make[int32](a, len(changed))
	for i, cell := range changed {
		rows[i], leaders[cell] = leaders[cell]-1, 0
	}
	e.Set(a, changed, v.Take(a, rows, false))
	return nil
}

// UntypedExtreme is Extreme for text that may be numbers, such as 00501 or the
// items of a list. Numbers compare by value, and before all words. If there
// are words, and they are not the most, the result is an error.
func UntypedExtreme(greatest bool, column plan.Column, rules *cells.Rules) Aggregate {
	f := Func{SkipsNulls: true, Reducible: true, New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
		return &comparedExtreme{kept: kept{store.New(budget, column.Type)}, compare: untypedOrder{cells.NewComparer(rules)}.compare, greatest: greatest}
	}}
	census := &wordCensus{column: column, rules: rules}
	return Aggregate{Funcs: []Func{f}, Column: census.verdict, Inspect: census.inspect}
}

type untypedOrder struct{ *cells.Comparer }

func (o untypedOrder) isNumber(text []byte) bool {
	if len(text) == 0 || text[0] > '9' {
		return false
	}
	isNumber, _ := o.IsNumber(text)
	return isNumber
}

func (o untypedOrder) compare(x, y []byte) int {
	switch left, right := o.isNumber(x), o.isNumber(y); {
	case left && right:
		return o.Compare(x, y)
	case left:
		return -1
	case right:
		return 1
	}
	return bytes.Compare(x, y)
}

type wordCensus struct {
	column plan.Column
	rules  *cells.Rules

	mu             sync.Mutex
	numbers, words int
	firstWord      string
	firstPlace     fault.Place
}

func (c *wordCensus) inspect(b *flow.Batch, v *vec.Vector) {
	o := untypedOrder{cells.NewComparer(c.rules)}
	numbers, words, first := 0, 0, -1
	for row := range v.Rows() {
		if at := v.At(row); at >= 0 && o.isNumber(v.Text(at)) {
			numbers++
		} else if at >= 0 {
			words++
			if first < 0 {
				first = row
			}
		}
	}
	var place fault.Place
	if first >= 0 {
		place = b.Place(first)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if first >= 0 && (c.words == 0 || place.Line+place.Row < c.firstPlace.Line+c.firstPlace.Row) {
		c.firstWord, c.firstPlace = string(v.Text(v.At(first))), place
	}
	c.numbers, c.words = c.numbers+numbers, c.words+words
}

func (c *wordCensus) verdict(Extent) (plan.Column, error) {
	if c.words > 0 && c.words <= c.numbers {
		return plan.Column{}, fault.At(c.firstPlace, c.column.Name,
			"%s is not a number, as other values are; mend it, use --null if it means missing, or compare as text with --type COLUMN=text", fault.Quote(c.firstWord))
	}
	return c.column, nil
}
