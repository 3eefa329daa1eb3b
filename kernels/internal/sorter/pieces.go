package sorter

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/order"
)

// rows are columns and their sort keys.
type rows struct {
	keys order.Keys
	cols []*vec.Vector
}

// A piece is rows from, up to but without to. Its text lies end to end, as that of a copy
// does. Only dictionary codes and nested values may have an Index; a nil column is all null.
type piece struct {
	*rows
	from, to int
}

// sortPieces returns the rows of pieces in order, with their keys if withKeys is set.
// Rows that tie keep the order of the pieces.
func sortPieces(a *mem.Arena, pieces []piece, withKeys bool) (_ *rows, err error) {
	scratch := a.Sibling()
	defer scratch.Release()
	m := mover{pieces: pieces, vectors: make([]*vec.Vector, len(pieces))}
	for _, p := range pieces {
		m.size += p.to - p.from
	}
	keys := make(order.Keys, len(pieces[0].keys))
	for i := range keys {
		keys[i], _ = m.concat(a, func(p piece) *vec.Vector { return p.keys[i] }) // Only nested values can fail.
	}
	sources := keys.Sort(scratch)
	sorted := &rows{cols: make([]*vec.Vector, len(pieces[0].cols))}
	for i := 0; withKeys && i < len(keys); i++ {
		sorted.keys = append(sorted.keys, keys[i].Take(a, sources, false).Flat(a))
	}
	for i := range sorted.cols {
		own := scratch.Child()
		sorted.cols[i], err = m.move(a, own, sources, func(p piece) *vec.Vector { return p.cols[i] })
		own.Release()
		if err != nil {
			return nil, err
		}
	}
	return sorted, nil
}

// A mover moves the rows of pieces, a column at a time.
type mover struct {
	pieces []piece
	size   int
	// vectors has the column of each piece.
	vectors []*vec.Vector
}

// move returns a column's rows at sources, which count through all the pieces. They are
// concatenated first: that reads them in order, and leaves them in cache.
func (m *mover) move(a, scratch *mem.Arena, sources []int32, column func(piece) *vec.Vector) (*vec.Vector, error) {
	at := slices.IndexFunc(m.pieces, func(p piece) bool { return column(p) != nil })
	if at < 0 {
		return nil, nil
	}
	if column(m.pieces[at]).Layout() != vec.Fixed {
		scratch = a // The result points into the concatenated values.
	}
	all, err := m.concat(scratch, column)
	if err != nil {
		return nil, err
	}
	return all.Take(a, sources, false).Flat(a), nil
}

// concat returns a column of the pieces end to end.
func (m *mover) concat(a *mem.Arena, column func(piece) *vec.Vector) (*vec.Vector, error) {
	all, anyNull := &vec.Vector{Size: m.size}, false
	for i, p := range m.pieces {
		v := column(p)
		m.vectors[i], anyNull = v, anyNull || v == nil || v.Null != nil
		if v != nil {
			all.Type = v.Type
		}
	}
	switch all.Layout() {
	case vec.Nested:
		for i, p := range m.pieces {
			m.vectors[i] = m.vectors[i].Slice(a, p.from, p.to)
		}
		return vec.Concat(a, m.vectors...)
	case vec.Text:
		m.concatText(a, all)
	default:
		m.concatFixed(a, all)
	}
	if anyNull {
		m.concatNulls(a, all)
	}
	return all, nil
}

func (m *mover) concatFixed(a *mem.Arena, all *vec.Vector) {
	width, at := vec.Width(all.Type), 0
	all.Data = mem.Make[byte](a, m.size*width)
	for i, p := range m.pieces {
		switch v, to := m.vectors[i], all.Data[at*width:]; {
		case v == nil:
		case v.Index == nil:
			copy(to, v.Data[p.from*width:p.to*width])
		case v.Gaps:
			copy(mem.Cast[int32](to), vec.GatherOr(a, vec.Values[int32](v), v.Index[p.from:p.to], -1))
		default:
			vec.GatherTo(mem.Cast[int32](to), vec.Values[int32](v), v.Index[p.from:p.to])
		}
		at += p.to - p.from
	}
}

func (m *mover) concatText(a *mem.Arena, all *vec.Vector) {
	size := 0
	for i, p := range m.pieces {
		size += int(m.vectors[i].Ends[p.to-1] - m.vectors[i].Starts[p.from])
	}
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	offsets, at := mem.Make[int32](a, m.size+1), 0
	offsets[0], all.Data, all.Starts, all.Ends = 0, mem.Make[byte](a, size)[:0], offsets[:m.size], offsets[1:]
	for i, p := range m.pieces {
		v, n := m.vectors[i], p.to-p.from
		bulk.Add(all.Ends[at:at+n], v.Ends[p.from:p.to], int32(len(all.Data))-v.Starts[p.from])
		all.Data, at = append(all.Data, v.Data[v.Starts[p.from]:v.Ends[p.to-1]]...), at+n
	}
}

func (m *mover) concatNulls(a *mem.Arena, all *vec.Vector) {
	null, at := mem.Zeroed[bool](a, m.size), 0
	for i, p := range m.pieces {
		if v := m.vectors[i]; v == nil {
			copy(null[at:], mem.Filled(a, p.to-p.from, true))
		} else if v.Null != nil {
			copy(null[at:], v.Null[p.from:p.to])
		}
		at += p.to - p.from
	}
	if vec.Any(null) {
		all.Null = null
	}
}
