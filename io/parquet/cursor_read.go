package parquet

import (
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// This file makes stripes of the rows that a cursor passes.

// A selection is n rows that follow one another, or some of those.
type selection struct {
	from, n int
	// chosen, if not nil, are the only ones that are wanted: in order, and counted from from.
	chosen []int32
}

// readFlat is read for a leaf in no list or struct. It converts only the chosen
// values, and expands only the pages that have any.
func (c *cursor) readFlat(in *pageReader, a *mem.Arena, rows selection) (stripe, error) {
	if rows.chosen == nil {
		return c.read(in, a, rows.from, rows.n)
	}
	var room [2]stripe
	pieces := room[:0]
	for left := rows.chosen; len(left) > 0; {
		if err := c.seek(in, rows.from+int(left[0])); err != nil {
			return stripe{}, err
		}
		if err := c.fillPage(in); err != nil {
			return stripe{}, err
		}
		from := c.entry
		passed, _ := c.advance(int(left[len(left)-1]-left[0]) + 1)
		c.row += passed
		n, _ := slices.BinarySearch(left, left[0]+int32(passed))
		entries := mem.Make[int32](a, n)
		for i, row := range left[:n] {
			entries[i] = row - left[0]
		}
		piece, err := c.piece(in, a, from, c.entry, entries)
		if err != nil {
			return stripe{}, shiftRow(err, func(value int) int { return int(left[piece.rowOf(value, c.leaf.def)]) })
		}
		pieces, left = append(pieces, piece), left[n:]
	}
	return c.leaf.join(a, pieces)
}

// read returns rows rows, from row first on. What it points into lives as long as a.
func (c *cursor) read(in *pageReader, a *mem.Arena, first, rows int) (stripe, error) {
	if err := c.seek(in, first); err != nil {
		return stripe{}, err
	}
	c.row += rows
	var room [2]stripe
	pieces := room[:0]
	for done, whole := 0, false; done < rows || !whole; {
		if err := c.fillPage(in); err != nil {
			return stripe{}, err
		}
		from, started := c.entry, 0
		started, whole = c.advance(rows - done)
		piece, err := c.piece(in, a, from, c.entry, nil)
		if cell, ok := errors.AsType[*fault.Cell](err); ok {
			cell.Row = done + piece.rowOf(cell.Row, c.leaf.def)
		}
		if err != nil {
			return stripe{}, err
		}
		pieces, done = append(pieces, piece), done+started
	}
	return c.leaf.join(a, pieces)
}

// rowOf returns the row of a stripe's nth value; -1 is a row begun before it.
func (s stripe) rowOf(n int, def uint8) int {
	row := -1
	for i := 0; i < s.entries && n >= 0; i++ {
		if s.rep == nil || s.rep[i] == 0 {
			row++
		}
		if s.def == nil || s.def[i] == def {
			n--
		}
	}
	return row
}

// piece returns some entries of the page, whose values come next. If chosen is
// not nil it keeps only those, which count from from.
func (c *cursor) piece(in *pageReader, a *mem.Arena, from, to int, chosen []int32) (s stripe, err error) {
	p, l := c.page, c.leaf
	n := p.present(l.def, from, to)
	s.entries = to - from
	if n < s.entries {
		s.def = p.def[from:to]
	}
	if l.rep > 0 {
		s.rep = p.rep[from:to]
	}
	if chosen != nil {
		chosen = s.narrow(a, chosen)
	}
	if p.indexed {
		if s.def != nil || s.rep != nil {
			a.Keep(p.arena)
		}
		s.values, err = c.indexed(in, a, n, chosen)
		return s, err
	}
	if p.stream != nil {
		if c.plain, err = p.stream.read(a, n); err != nil {
			return s, err
		}
	}
	values, err := readPlain(a, l.plainType, l.width(), c.plain, n)
	if err != nil {
		return s, err
	}
	p.retain()
	a.Hold(values.size, p.arena.Release)
	c.plain = c.plain[values.size:]
	if l.width() == 0 {
		in.text += values.size
	}
	if chosen != nil {
		values.Vector = values.Take(a, chosen, false).Flat(a)
	}
	s.values = values.Vector
	if l.toArrow != nil {
		s.values, err = l.toArrow(a, values)
	}
	return s, err
}

// narrow leaves the stripe of a flat column the levels of the chosen entries, and
// returns the positions of their values.
func (s *stripe) narrow(a *mem.Arena, chosen []int32) []int32 {
	s.entries = len(chosen)
	if s.def == nil {
		return chosen
	}
	positions := vec.Gather(a, bulk.Ranks(a, mem.Cast[bool](s.def)), chosen)
	s.def = vec.Gather(a, s.def, chosen)
	if count(s.def, 0) == 0 {
		s.def = nil
		return positions
	}
	return vec.Gather(a, positions, vec.Where(a, mem.Cast[bool](s.def), true))
}

func (c *cursor) indexed(in *pageReader, a *mem.Arena, n int, chosen []int32) (*vec.Vector, error) {
	dictionary := c.dictionary.dictionary
	v := *dictionary.Vector
	v.Index = mem.Make[int32](a, n)
	if err := c.positions.Read(v.Index); err != nil {
		return nil, err
	}
	if chosen != nil {
		v.Index = vec.Gather(a, v.Index, chosen)
	}
	if !bulk.Below(v.Index, v.Size) {
		return nil, errDictionary
	}
	a.Keep(c.dictionary.arena)
	in.text += len(v.Index) * dictionary.longest
	if c.dictionary.hasInvalid {
		return c.leaf.toArrow(a, plainValues{Vector: v.Flat(a), longest: vec.MaxText})
	}
	return &v, nil
}

// join makes one stripe of pieces from several pages.
func (l *sourceLeaf) join(a *mem.Arena, pieces []stripe) (all stripe, err error) {
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	var values []*vec.Vector
	present := 0
	for _, piece := range pieces {
		all.entries += piece.entries
		if piece.values.Rows() > 0 {
			values, present = append(values, piece.values), present+piece.values.Rows()
		}
	}
	if present < all.entries {
		all.def = mem.Make[uint8](a, all.entries)[:0]
	}
	if l.rep > 0 {
		all.rep = mem.Make[uint8](a, all.entries)[:0]
	}
	for _, piece := range pieces {
		all.rep = append(all.rep, piece.rep...)
		if all.def != nil && piece.def == nil {
			all.def = all.def[:len(all.def)+piece.entries]
			encoding.Fill(all.def[len(all.def)-piece.entries:], l.def)
		}
		all.def = append(all.def, piece.def...)
	}
	switch {
	case present == 0:
		all.values = pieces[0].values
	case slices.ContainsFunc(values, func(v *vec.Vector) bool { return v.Shared == 0 || v.Shared != values[0].Shared }):
		all.values, err = vec.Concat(a, values...)
	default:
		index := mem.Make[int32](a, present)[:0]
		for _, v := range values {
			index = append(index, v.Index...)
		}
		all.values = values[0]
		all.values.Index = index
	}
	return all, err
}
