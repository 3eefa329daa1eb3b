package hive

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A pile is a copy of the rows of some batches, each with its bucket.
type pile struct {
	buckets []int32
	columns []piledColumn
	bytes   int
}

type piledColumn struct {
	dataType arrow.DataType
	null     []bool
	data     []byte
	// offsets of text start with a 0.
	offsets []int32
	nested  []*vec.Vector
}

// add takes vectors with no Index.
func (p *pile) add(scratch *flow.Arena, digits []int32, cols []*vec.Vector) {
	if p.columns == nil {
		p.columns = make([]piledColumn, len(cols))
	}
	for i, v := range cols {
		p.bytes += p.columns[i].add(scratch, len(p.buckets), v)
	}
	p.buckets, p.bytes = append(p.buckets, digits...), p.bytes+8*len(digits)
}

// add appends v to the rows that c has, and returns its size in bytes.
func (c *piledColumn) add(scratch *flow.Arena, rows int, v *vec.Vector) int {
	c.dataType = v.Type
	if v.Null != nil {
		c.null = append(append(c.null, make([]bool, rows-len(c.null))...), v.Null...)
	}
	start := len(c.data)
	switch v.Layout() {
	case vec.Fixed:
		c.data = append(c.data, v.Data[:v.Size*vec.Width(v.Type)]...)
		return len(c.data) - start
	case vec.Nested:
		own := vec.ToArrow(memory.DefaultAllocator, scratch, v.Type, v)
		c.nested = append(c.nested, vec.FromArrow(nil, own))
		return int(own.Data().SizeInBytes())
	}
	size := v.TextSize()
	if start+size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	c.data = slices.Grow(c.data, size+mem.Slack)[:start+size]
	c.offsets = slices.Grow(c.offsets, v.Size+1)[:rows+1+v.Size]
	to, from, ends := mem.RawOf(c.data), mem.RawOf(v.Data), c.offsets[rows+1:]
	for i, first := range v.Starts {
		n := int(v.Ends[i] - first)
		to.Copy(start, from, int(first), n)
		start += n
		ends[i] = int32(start)
	}
	return size + 4*v.Size
}

func (c *piledColumn) vector(a *flow.Arena, rows int) (*vec.Vector, error) {
	if c.nested != nil {
		return vec.Concat(a, c.nested...)
	}
	v := &vec.Vector{Type: c.dataType, Size: rows, Data: c.data}
	if len(c.null) > 0 {
		c.null = append(c.null, make([]bool, rows-len(c.null))...)
		v.Null = c.null
	}
	if c.offsets != nil {
		v.Starts, v.Ends = c.offsets[:rows], c.offsets[1:]
	}
	return v, nil
}

// reset empties the pile and keeps its memory.
func (p *pile) reset() {
	p.buckets, p.bytes = p.buckets[:0], 0
	for i, c := range p.columns {
		p.columns[i] = piledColumn{null: c.null[:0], data: c.data[:0], offsets: c.offsets[:0]}
	}
}

// A sortedPile has the rows of bucket i at order[starts[i]:starts[i+1]].
type sortedPile struct {
	cols          []*vec.Vector
	order, starts []int32
	// pieceRows is about a batch.
	pieceRows int
}

func (p *pile) sort(a *flow.Arena) (sortedPile, error) {
	rows := len(p.buckets)
	s := sortedPile{order: mem.Make[int32](a, rows), starts: mem.Zeroed[int32](a, buckets+2)}
	s.pieceRows = max(1, min(flow.RowsPerBatch(len(p.columns)), flow.BatchBytes*rows/max(p.bytes, 1)))
	for _, bucket := range p.buckets {
		s.starts[bucket+2]++
	}
	for i := range buckets {
		s.starts[i+2] += s.starts[i+1]
	}
	// Each start begins one place to the right, and counts up to be the next.
	for row, bucket := range p.buckets {
		s.order[s.starts[bucket+1]] = int32(row)
		s.starts[bucket+1]++
	}
	for i := 0; i < len(p.columns) && rows > 0; i++ {
		v, err := p.columns[i].vector(a, rows)
		if err != nil {
			return s, err
		}
		s.cols = append(s.cols, v)
	}
	return s, nil
}

func (s sortedPile) pieces(bucket int) iter.Seq[[]int32] {
	return slices.Chunk(s.order[s.starts[bucket]:s.starts[bucket+1]], s.pieceRows)
}

func (s sortedPile) take(a *flow.Arena, rows []int32) []*vec.Vector {
	cols := make([]*vec.Vector, len(s.cols))
	for i, v := range s.cols {
		cols[i] = v.Take(a, rows, false)
	}
	return cols
}
