package parquet

import (
	"bytes"
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	errRowCount   = errors.New("a column does not hold the number of rows that the footer says")
	errDictionary = errors.New("a page refers to a value that its dictionary lacks")
)

// A cursor reads one leaf through some row groups. It holds a reference to each
// of its pages.
type cursor struct {
	leaf *sourceLeaf
	// groups are the row groups that are not yet begun.
	groups []meta.RowGroup
	// failed is set on a cursor whose place could not be found.
	failed error
	// row is the number of rows that it has passed.
	row int

	// offset is that of the next page; those that remain of the chunk have
	// entriesLeft entries, and start rowsLeft rows.
	codec                 codec.Codec
	offset                int64
	entriesLeft, rowsLeft int64
	begun                 bool
	dictionary            *page

	// page is read up to entry; plain or positions has the values that remain.
	page      *page
	entry     int
	plain     []byte
	positions encoding.Runs
	// ahead are later pages that a lead cursor has expanded already.
	ahead []*page
}

func newCursor(l *sourceLeaf, groups []meta.RowGroup) cursor { return cursor{leaf: l, groups: groups} }

func (c *cursor) release() {
	c.dictionary.release()
	c.page.release()
	for _, p := range c.ahead {
		p.release()
	}
	c.dictionary, c.page, c.ahead = nil, nil, nil
}

func (c *cursor) pageDone() bool { return c.page == nil || c.entry == c.page.entries }

// nextHeader goes to the next data page that has entries, by way of the next
// chunk and its dictionary if need be.
func (c *cursor) nextHeader(in *pageReader) (location, error) {
	c.page.release()
	c.page = nil
	if c.entriesLeft == 0 {
		if len(c.groups) == 0 {
			return location{}, errRowCount
		}
		chunk := c.groups[0].Chunks[c.leaf.first]
		c.dictionary.release()
		c.codec, c.offset, c.entriesLeft, c.rowsLeft = chunk.Codec, chunk.Start, chunk.Entries, c.groups[0].Rows
		c.groups, c.begun, c.dictionary = c.groups[1:], false, nil
	}
	for {
		at, err := in.header(c.offset)
		if err != nil {
			return at, err
		}
		switch c.offset = at.body + int64(at.Size); {
		case at.Kind == meta.DictionaryPage && (c.begun || c.dictionary != nil), at.Kind != meta.DictionaryPage && int64(at.Entries) > c.entriesLeft:
			return at, errRowCount
		case at.Kind == meta.DictionaryPage:
			if c.dictionary, err = c.load(in, at); err != nil {
				return at, err
			}
		case at.Entries > 0:
			return at, nil
		}
	}
}

func (c *cursor) load(in *pageReader, at location) (*page, error) {
	if len(c.ahead) > 0 && c.ahead[0].body == at.body {
		p := c.ahead[0]
		c.ahead = c.ahead[1:]
		return p, nil
	}
	return in.load(c.leaf, c.codec, at)
}

// account checks a page's entries and rows against the footer.
func (c *cursor) account(entries, rows int) error {
	c.entriesLeft, c.rowsLeft, c.begun = c.entriesLeft-int64(entries), c.rowsLeft-int64(rows), true
	if c.rowsLeft < 0 || c.entriesLeft == 0 && c.rowsLeft > 0 {
		return errRowCount
	}
	return nil
}

func (c *cursor) enter(in *pageReader, at location) (err error) {
	if c.page, err = c.load(in, at); err != nil {
		return err
	}
	c.entry, c.plain, c.positions = 0, c.page.plain, c.page.positions
	switch {
	case !c.begun && c.leaf.rep > 0 && c.page.rep[0] != 0:
		return errRowCount
	case c.page.indexed && c.dictionary == nil:
		return errDictionary
	}
	return c.account(c.page.entries, c.page.rows)
}

// advance moves past the entries of up to rows rows in the page. It reports how
// many rows start among them, and whether the last is known to end there.
func (c *cursor) advance(rows int) (started int, whole bool) {
	if c.leaf.rep == 0 {
		started = min(rows, c.page.entries-c.entry)
		c.entry += started
		return started, true
	}
	rep := c.page.rep[c.entry:]
	// Each row has an entry, so as many entries as rows are missing are never too many.
	at := 0
	for started < rows && at < len(rep) {
		end := min(at+rows-started, len(rep))
		started, at = started+count(rep[at:end], 0), end
	}
	if next := bytes.IndexByte(rep[at:], 0); next >= 0 {
		c.entry += at + next
		return started, true
	}
	c.entry = c.page.entries
	return started, c.entriesLeft == 0
}

// fork returns a cursor for the next rows rows, and moves c past them. It
// expands as few pages as it can, and leaves those with the fork.
func (c *cursor) fork(in *pageReader, rows int) (fork cursor, err error) {
	fork = *c
	fork.row = 0
	fork.dictionary.retain()
	fork.page.retain()
	err = c.skip(in, rows, &fork)
	return fork, err
}

// share leaves a page that a lead has expanded with its fork c. Either may be nil.
func (c *cursor) share(p *page) {
	if c != nil && p != nil {
		p.retain()
		c.ahead = append(c.ahead, p)
	}
}

// shareValues gives the fork c, in place of the streamed page that it got last, one with its n values of that.
func (c *cursor) shareValues(in *pageReader, n int) error {
	last := &c.page
	if len(c.ahead) > 0 {
		last = &c.ahead[len(c.ahead)-1]
	}
	window, err := (*last).window(in, n)
	if err != nil {
		return err
	}
	(*last).release()
	*last = window
	if c.page == window {
		c.plain = window.plain
	}
	return nil
}

// seek moves c forward to a row.
func (c *cursor) seek(in *pageReader, row int) error {
	if c.failed != nil || row == c.row {
		return c.failed
	}
	return c.skip(in, row-c.row, nil)
}

// skip moves c past one or more rows, and leaves what it had to expand with fork, if there is one.
func (c *cursor) skip(in *pageReader, rows int, fork *cursor) error {
	c.row += rows
	for whole := false; rows > 0 || !whole; {
		if c.pageDone() {
			known := c.dictionary
			at, err := c.nextHeader(in)
			if c.dictionary != known {
				fork.share(c.dictionary)
			}
			if err == nil && c.leaf.rep == 0 && at.Entries <= rows {
				rows, whole, err = rows-at.Entries, true, c.account(at.Entries, at.Entries)
			} else if err == nil {
				err = c.enter(in, at)
				fork.share(c.page)
			}
			if err != nil {
				return err
			}
			continue
		}
		from, started := c.entry, 0
		started, whole = c.advance(rows)
		rows -= started
		var err error
		if n := c.page.present(c.leaf.def, from, c.entry); c.page.stream != nil && fork != nil {
			err = fork.shareValues(in, n)
		} else if !c.pageDone() {
			err = c.skipValues(in, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) skipValues(in *pageReader, n int) (err error) {
	switch {
	case c.page.indexed:
		return c.positions.Skip(n)
	case c.page.stream != nil:
		return c.page.stream.skip(in, n)
	}
	size := n * c.leaf.width()
	if c.leaf.width() == 0 {
		size, err = encoding.SkipSpans(c.plain, n)
	}
	if err != nil || size > len(c.plain) {
		return encoding.ErrShort
	}
	c.plain = c.plain[size:]
	return nil
}

// fillPage goes on to the next page if this one is done.
func (c *cursor) fillPage(in *pageReader) error {
	if !c.pageDone() {
		return nil
	}
	at, err := c.nextHeader(in)
	if err != nil {
		return err
	}
	return c.enter(in, at)
}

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
