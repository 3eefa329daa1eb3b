package csv

import (
	"bytes"
	"errors"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const (
	// chunkBytes and what is made of it stay in a core's own cache.
	chunkBytes = 256 << 10
	// bytesPerColumn makes the chunks of a wide file hold a few hundred rows.
	bytesPerColumn, mostChunkBytes = 1 << 10, 4 << 20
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

	offset int64
	ended  bool
	baton  chan baton

	skippedRows, keptRows, badRows atomic.Int64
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
		env.Notef("%s: %s", s.input.Name, note)
	}
	text, err := s.openAtRows(request.Again)
	if err != nil {
		return nil, err
	}
	scan := &chunkScan{source: s, env: env, text: text, used: request.Used, offset: s.offset, baton: make(chan baton, 1)}
	scan.size = int(min(max(chunkBytes, int64(s.width)*bytesPerColumn), mostChunkBytes))
	if env.MorselSize > 0 {
		scan.size = env.MorselSize
	}
	scan.ended = s.width == 0
	scan.baton <- baton{line: s.line}
	env.Stats.BytesRead.Add(s.offset)
	return scan, nil
}

func (s *chunkScan) Close() error {
	note := func(count int64, format string) {
		if count > 0 {
			s.env.Notef("%s: "+format, s.source.input.Name, plural(count, "row"))
		}
	}
	note(s.skippedRows.Load(), "skipped %s of bare separators; --empty-rows keep reads them as nulls")
	if !s.source.options.EmptyRowsAreData {
		note(s.keptRows.Load(), "kept %s of bare separators as nulls; --empty-rows skip leaves them out")
	}
	note(s.badRows.Load(), "set aside %s; see the --bad-rows file")
	return s.text.Close()
}

// A chunk is some bytes of the text, with headroom before and a spare byte after.
type chunk struct {
	buffer []byte
	arena  *mem.Arena
	last   bool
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
		n, err := s.text.fill(c.buffer[headroom:])
		c.buffer, c.last, s.ended = c.buffer[:headroom+n], n < s.size, n < s.size
		read = func(*flow.Worker) (*chunk, error) { return c, s.source.readError(err) }
	}
	in, out := s.baton, make(chan baton, 1)
	s.baton = out
	return func(w *flow.Worker, emit flow.Emit) error {
		defer close(out)
		c, err := read(w)
		defer c.arena.Release()
		if err != nil {
			return err
		}
		s.env.Stats.BytesRead.Add(int64(len(c.buffer) - headroom))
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
	end := s.cut(body)
	next := handOn(before, body, skip, end, carryOut)
	if err := s.checkSize(next, len(before.tail)+body.firstEndFrom(0), before.line); err != nil {
		return err
	}
	if !c.last {
		out <- next
	}

	if end >= 0 {
		head := x.find(b.Arena, before.tail)
		head.walk(carry{})
		t := x.tokensOf(b.Arena, c.behind(before.tail)[:len(before.tail)+end+1], head, body)
		t.start, b.Last = int32(skip), !c.last
		if err := s.emitRows(w, b, t, before.line, emit); err != nil {
			return err
		}
	}
	if c.last && len(next.tail) > 0 {
		return s.decodeTail(w, next, emit)
	}
	return nil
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
// of bare separators are held back while it is not known that data follows them.
func (s *chunkScan) cut(body *stretch) int {
	end := body.lastEnd()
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
// rows that were held back.
func (s *chunkScan) decodeTail(w *flow.Worker, last baton, emit flow.Emit) error {
	b := w.NewBatch(len(s.used))
	defer b.Release()
	text := append(mem.Make[byte](b.Arena, len(last.tail)+2)[:0], last.tail...)
	if last.carry.afterEscape == 1 {
		text = append(text, s.source.escape)
	}
	if last.carry.inQuotes == 0 {
		text = endLine(text, last.carry.midField == 1)
	}
	t := s.source.tokenize(b.Arena, text)
	b.Last, t.atEnd = true, true
	if err := s.emitRows(w, b, t, last.line, emit); err != nil || last.carry.inQuotes == 0 {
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
