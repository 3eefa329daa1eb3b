package csv

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const (
	// chunkBytes and what is made of it stay in a core's own cache.
	chunkBytes = 256 << 10
	// bytesPerColumn makes the chunks of a wide file hold about a hundred rows.
	bytesPerColumn, mostChunkBytes = 1 << 8, 4 << 20
	// Up to roomyChunkBytes, tens of columns get a few thousand rows, over which the work on each column is spread.
	roomyBytesPerColumn, roomyChunkBytes = 8 << 10, 768 << 10
	// headroom before a chunk takes the start of a record from the one before.
	headroom = 2 << 10
)

// A chunkScan cuts text into chunks of one size, wherever they fall. Workers
// read them and find their special bytes side by side. Only the walk that tells
// what is inside quotes goes in order, passing a baton; it takes a few
// nanoseconds for 64 bytes, and is skipped for a chunk that has no quotes.
type chunkScan struct {
	source *Source
	env    *flow.Env
	text   *text
	used   []bool
	size   int
	// closeText also ends a wait for a pipe whose rows are no longer needed.
	closeText func() error
	// labels is nil unless the input cannot be searched again for the label of a total.
	labels *labelCounts

	offset int64
	ended  bool
	baton  chan baton

	rows atomic.Int64
	// finished is set when the end of the text has been decoded.
	finished atomic.Bool
	// These are for the notes at the end.
	odd         [oddities]int
	badRows     int
	firstBadRow BadRow
	total       error
}

// A baton is what a chunk needs to know of those before it.
type baton struct {
	carry carry
	// tail is the start of a record that is not finished, on line.
	tail []byte
	line int64
	// opened is the position in tail of the last quote that opened a field.
	opened int
}

var errEarlierChunk = errors.New("an earlier chunk failed")

// Scan starts a pass over the rows.
func (s *Source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	for _, note := range s.notes {
		env.Notef("%s", note)
	}
	text, err := s.openAtRows(request.Again)
	if err != nil {
		return nil, err
	}
	scan := &chunkScan{source: s, env: env, text: text, used: request.Used, offset: s.offset, baton: make(chan baton, 1)}
	scan.size = int(min(max(chunkBytes, min(int64(s.width)*roomyBytesPerColumn, roomyChunkBytes), int64(s.width)*bytesPerColumn), mostChunkBytes))
	if env.MorselSize > 0 {
		scan.size = env.MorselSize
	}
	scan.ended, scan.closeText = s.width == 0, sync.OnceValue(text.Close)
	if s.input.Once && !request.Again && s.seeksTotal() {
		scan.labels = &labelCounts{counts: map[labelKey]int{}}
	}
	scan.baton <- baton{line: s.line}
	env.Stats.BytesRead.Add(s.offset)
	return scan, nil
}

func (s *chunkScan) Close() error {
	o := s.source.options
	note := func(count int, noun, format string) {
		if count > 0 {
			s.env.Notef("%s: "+format, s.source.input.Name, Plural(count, noun))
		}
	}
	note(s.odd[skippedBare], "row", "skipped %s of bare separators; --empty-rows keep reads them as nulls")
	if !o.EmptyRowsAreData {
		note(s.odd[keptBare], "row", "kept %s of bare separators as nulls; --empty-rows skip leaves them out")
	}
	if o.Comment == 0 {
		note(s.odd[commentLine], "comment line", "skipped %s among the rows; --comment none reads them as data")
	}
	note(s.odd[repeatedHeader], "line", "skipped %s with the header again; with --no-header every line is data")
	if s.total != nil {
		s.env.Notef("%v", s.total)
	}
	err := s.closeText()
	if first := s.firstBadRow; s.badRows > 0 && s.finished.Load() && s.rows.Load() == 0 {
		return fault.At(s.source.at(first.Line), "", "every row is bad, so --bad-rows would leave nothing; here %s: %s; run without --bad-rows to see the ways out", first.Reason, fault.Quote(first.Text))
	}
	note(s.badRows, "row", "set aside %s; see the --bad-rows file")
	return err
}

// A chunk is some bytes of the text, with headroom before and a spare byte after.
type chunk struct {
	buffer []byte
	arena  *mem.Arena
	last   bool
	// counted is called once the labels in it are counted.
	counted func()
}

func newChunk(a *mem.Arena, size int) *chunk {
	return &chunk{buffer: mem.Make[byte](a, headroom+size+1)[:headroom+size], arena: a}
}

func (s *chunkScan) Next() (flow.Morsel, error) {
	if s.ended {
		return nil, nil
	}
	var read func(w *flow.Worker) (*chunk, error)
	if file, offset := s.text.file, s.offset; file != nil {
		size := min(int64(s.size), max(file.Size()-offset, 0))
		last := offset+size >= file.Size()
		s.ended, s.offset = last, offset+size
		read = func(w *flow.Worker) (*chunk, error) {
			c := newChunk(w.NewArena(), int(size))
			c.last = last
			if n, err := file.ReadAt(c.buffer[headroom:], offset); int64(n) < size {
				return c, s.source.readError(err)
			}
			return c, nil
		}
	} else {
		c := newChunk(s.env.NewArena(), s.size)
		stop := context.AfterFunc(s.env.Scanning(), func() { _ = s.closeText() }) // Close reports the error.
		n, err := s.text.fill(c.buffer[headroom:])
		stop()
		c.buffer, c.last, s.ended = c.buffer[:headroom+n], n < s.size, n < s.size
		read = func(*flow.Worker) (*chunk, error) { return c, s.source.readError(err) }
	}
	in, out := s.baton, make(chan baton, 1)
	s.baton = out
	counted := s.labels.expectChunk(s.ended)
	return func(w *flow.Worker, emit flow.Emit) error {
		defer close(out)
		defer counted()
		c, err := read(w)
		defer c.arena.Release()
		if err != nil {
			return err
		}
		s.env.Stats.BytesRead.Add(int64(len(c.buffer) - headroom))
		c.counted = counted
		return s.decode(w, c, in, out, emit)
	}, nil
}

func (s *chunkScan) decode(w *flow.Worker, c *chunk, in <-chan baton, out chan<- baton, emit flow.Emit) error {
	b := w.NewBatch(len(s.used))
	defer b.Release()
	b.Arena.Keep(c.arena)
	x := s.source.syntax
	body := x.find(b.Arena, c.buffer[headroom:])
	assumed := carry{midField: 1}
	unquoted := !body.hasQuotes()
	var carryOut carry
	if unquoted {
		carryOut = body.walk(assumed)
	}

	before, ok := <-in
	trace.Waited(s, b.Morsel())
	if !ok {
		return errEarlierChunk
	}
	assumed.midField = before.carry.midField
	if !unquoted || before.carry != assumed || len(body.text) == 0 {
		carryOut = body.walk(before.carry)
	}
	// The LF of a CRLF may be all that is left of the record before.
	skip := 0
	if len(before.tail) == 0 && before.carry.afterCR == 1 && bytes.HasPrefix(body.text, []byte{'\n'}) {
		skip = 1
	}
	end := s.cut(before.tail, body)
	next := handOn(before, body, skip, end, carryOut)
	var runaway baton
	if s.source.options.BadRow != nil && carryOut.inQuotes == 1 && len(next.tail) > s.env.SizeLimit() {
		runaway, next = s.source.closeQuote(next)
	}
	if err := s.checkSize(next, len(before.tail)+body.firstEndFrom(0), before.line); err != nil {
		return err
	}
	if !c.last {
		trace.Signal(s, b.Morsel()+1)
		out <- next
	}

	if end >= 0 {
		head := x.find(b.Arena, before.tail)
		head.walk(carry{})
		t := x.tokensOf(b.Arena, c.behind(before.tail)[:len(before.tail)+end+1], head, body)
		t.start, b.Last = int32(skip), !c.last && runaway.tail == nil
		g := s.gridOf(b.Arena, t, before.line)
		c.counted()
		if err := s.emitRows(w, b, g, emit); err != nil {
			return err
		}
	}
	if runaway.tail != nil {
		if err := s.decodeTail(w, runaway, false, emit); err != nil {
			return err
		}
	}
	if !c.last {
		return nil
	}
	err := s.decodeTail(w, next, true, emit)
	s.finished.Store(err == nil)
	return err
}

// closeQuote gives up on a quote that has been open for too long. It returns the
// whole lines of the tail, and a baton that starts afresh after them.
func (s *Source) closeQuote(open baton) (lines, rest baton) {
	end := bytes.LastIndexAny(open.tail[:len(open.tail)-1], "\r\n")
	if end < open.opened {
		return baton{}, open
	}
	from := after(open.tail, int32(end))
	lines = baton{carry: carry{inQuotes: 1}, tail: open.tail[:from], line: open.line}
	rest = baton{tail: slices.Clone(open.tail[from:]), line: open.line + countLines(lines.tail)}
	walked := s.find(nil, rest.tail)
	rest.carry = walked.walk(carry{})
	rest.opened = max(walked.opened, 0)
	return lines, rest
}

// behind returns tail followed by the chunk's bytes.
func (c *chunk) behind(tail []byte) []byte {
	if len(tail) > headroom {
		return append(append(mem.Make[byte](c.arena, len(tail)+len(c.buffer))[:0], tail...), c.buffer[headroom:]...)
	}
	copy(c.buffer[headroom-len(tail):], tail)
	return c.buffer[headroom-len(tail):]
}

// cut returns the end of the last record that this chunk decodes, or -1. Rows
// of bare separators are held back while it is not known that data follows them,
// and so is a row that looks like a total.
func (s *chunkScan) cut(tail []byte, body *stretch) int {
	end := body.lastEnd()
	if end >= 0 && s.source.seeksTotal() {
		end = s.source.holdTotal(tail, body, end)
	}
	if s.source.emptyRows != keepInner || s.source.width == 1 || end < 0 {
		return end
	}
	data := bytes.TrimRight(body.text[:end], "\r\n"+string(rune(s.source.delimiter)))
	if len(data) == 0 {
		return -1
	}
	return body.firstEndFrom(len(data))
}

// handOn returns the baton for the next chunk.
func handOn(before baton, body *stretch, skip, end int, carryOut carry) baton {
	next := baton{carry: carryOut}
	from := skip
	if end < 0 {
		next.tail, next.line, next.opened = before.tail, before.line, before.opened
	} else {
		from = int(after(body.text, int32(end)))
		next.line = before.line + countLines(before.tail) + int64(body.lines) - countLines(body.text[from:])
	}
	if body.opened >= from {
		next.opened = len(next.tail) + body.opened - from
	}
	next.tail = append(next.tail, body.text[from:]...)
	return next
}

func (s *chunkScan) checkSize(next baton, firstRecord int, firstLine int64) error {
	limit := s.env.SizeLimit()
	switch {
	case len(next.tail) > limit && next.carry.inQuotes == 1:
		return s.unclosed(next, "is not closed within "+humanize.IBytes(uint64(limit)))
	case len(next.tail) > limit:
		return s.source.tooLong(next.line, limit)
	case firstRecord > limit:
		return s.source.tooLong(firstLine, limit)
	}
	return nil
}

func (s *Source) tooLong(line int64, limit int) error {
	return fault.At(s.at(line), "", "the row is longer than the limit of %s (256 MiB, or an eighth of --memory-limit); check that the file has line ends, or raise --memory-limit", humanize.IBytes(uint64(limit)))
}

func (s *chunkScan) unclosed(at baton, how string) error {
	return s.source.unclosed(at.line+countLines(at.tail[:at.opened]), how)
}

func (s *Source) unclosed(line int64, how string) error {
	return fault.At(s.at(line), "", "the quote that opens here %s; close it, or use --quote none if quotes are plain text", how)
}

// decodeTail decodes what is left at the end: a record with no line end, and
// rows that were held back. Before the end it decodes the lines from closeQuote.
func (s *chunkScan) decodeTail(w *flow.Worker, last baton, atEnd bool, emit flow.Emit) error {
	if len(last.tail) == 0 {
		return nil
	}
	b := w.NewBatch(len(s.used))
	defer b.Release()
	text := append(mem.Make[byte](b.Arena, len(last.tail)+2)[:0], last.tail...)
	if last.carry.afterEscape == 1 {
		text = append(text, s.source.escape)
	}
	open := last.carry.inQuotes == 1
	text = endLine(text, !open && last.carry.midField == 1)
	t := s.source.tokenize(b.Arena, text)
	if open && s.source.options.BadRow != nil {
		t.text, t.unclosed, open = text, true, false
	}
	b.Last, t.atEnd = atEnd, atEnd && !open
	if err := s.emitRows(w, b, s.gridOf(b.Arena, t, last.line), emit); err != nil || !open {
		return err
	}
	return s.unclosed(last, "is never closed")
}

// endLine gives text a line end if it has none, or only an escaped one.
func endLine(text []byte, midField bool) []byte {
	if n := len(text); n > 0 && (midField || text[n-1] != '\n' && text[n-1] != '\r') {
		return append(text, '\n')
	}
	return text
}
