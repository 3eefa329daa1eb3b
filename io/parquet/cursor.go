package parquet

import (
	"bytes"
	"errors"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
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
