// Package gen makes the four tables of the race.
//
// Every cell is a hash of the seed, its column and its row number, so a table
// is the same whichever threads make it and whichever columns are read.
package gen

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Tables returns the names that Source takes.
func Tables() []string { return []string{"visits", "sales", "wide", "trips"} }

// Source returns a random table of rows rows.
func Source(table string, rows int64, seed uint64) (plan.Source, error) {
	i := slices.Index(Tables(), table)
	if i < 0 {
		return nil, fault.Usagef("there is no table %s; choose one of %s", fault.Quote(table), strings.Join(Tables(), ", "))
	}
	if rows < 0 {
		return nil, fault.Usagef("--rows must not be negative")
	}
	columns := [...]func(rows uint64) []column{visits, sales, wide, trips}[i](uint64(rows))
	return &source{columns, rows, seed}, nil
}

type source struct {
	columns []column
	rows    int64
	seed    uint64
}

type column struct {
	name string
	t    arrow.DataType
	// follows names a column whose random numbers this one shares.
	follows string
	fill    func(a *mem.Arena, s rowRange) *vec.Vector
}

// A rowRange is some consecutive rows of one column.
type rowRange struct {
	first, salt uint64
	rows        int
}

// An rng gives the random numbers of one cell.
type rng struct{ row, state uint64 }

func (s rowRange) rng(i int) rng {
	row := s.first + uint64(i)
	return rng{row, mix64(s.salt + row)}
}

// mix64 is the output function of SplitMix64.
func mix64(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (r *rng) word() uint64 {
	r.state += 0x9e3779b97f4a7c15
	return mix64(r.state)
}

// below returns one of the n numbers from 0.
func (r *rng) below(n uint64) uint64 {
	high, _ := bits.Mul64(r.word(), n)
	return high
}

// skewed is below, with the chance of a number under k being the root of k/n. n is at most 65,536.
func (r *rng) skewed(n uint64) uint64 {
	fraction := r.word() >> 40
	return fraction * fraction * n >> 48
}

func pick(r *rng, words []string) string { return words[r.below(uint64(len(words)))] }

// fixed returns a column of the values that cell gives.
func fixed[T any](name string, t arrow.DataType, cell func(r rng) T) column {
	return column{name: name, t: t, fill: func(a *mem.Arena, s rowRange) *vec.Vector {
		values := mem.Make[T](a, s.rows)
		for i := range values {
			values[i] = cell(s.rng(i))
		}
		return vec.Of(t, values, nil)
	}}
}

// text returns a column of what cell appends, which is at most longest bytes; nothing is a null.
func text(name string, longest int, cell func(to []byte, r rng) []byte) column {
	return column{name: name, t: arrow.BinaryTypes.String, fill: func(a *mem.Arena, s rowRange) *vec.Vector {
		b := vec.NewBuilder(a, s.rows, s.rows*longest)
		for i := range s.rows {
			room := b.Room(longest)
			if grown := cell(room, s.rng(i)); len(grown) > len(room) {
				b.End(grown)
			} else {
				b.AppendNull()
			}
		}
		return b.Vector(arrow.BinaryTypes.String)
	}}
}

// withNulls makes one cell in every so many a null.
func (c column) withNulls(every uint64) column {
	fill := c.fill
	c.fill = func(a *mem.Arena, s rowRange) *vec.Vector {
		v := fill(a, s)
		v.Null = mem.Make[bool](a, s.rows)
		for i := range v.Null {
			v.Null[i] = s.rng(i).state%every == 0
		}
		return v
	}
	return c
}

func (c column) following(name string) column {
	c.follows = name
	return c
}

func (s *source) Schema() plan.Schema {
	var schema plan.Schema
	for _, c := range s.columns {
		schema.Columns = append(schema.Columns, plan.NewColumn(c.name, c.t))
	}
	return schema
}

func (s *source) Scan(_ *flow.Env, request plan.Request) (flow.Scan, error) {
	return &scan{source: s, used: request.Used}, nil
}

type scan struct {
	*source
	used []bool
	next int64
}

func (*scan) Close() error { return nil }

func (s *scan) Next() (flow.Morsel, error) {
	first, rows := s.next, min(s.rows-s.next, flow.BatchRows)
	if rows == 0 {
		return nil, nil
	}
	s.next += rows
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(s.columns))
		defer b.Release()
		b.Rows, b.Last = int(rows), true
		b.Origin = func(row int) fault.Place { return fault.Place{Row: first + int64(row) + 1} }
		for i, c := range s.columns {
			if s.used[i] {
				salt := xxh3.HashStringSeed(cmp.Or(c.follows, c.name), s.seed)
				b.Cols[i] = c.fill(b.Arena, rowRange{first: uint64(first), salt: salt, rows: b.Rows})
			}
		}
		return emit(b)
	}, nil
}
