package csv

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/io/internal/blocks"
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
)

// A chunkScan cuts text into chunks of one size, wherever they fall. Workers
// read them and find their special bytes side by side. Only the walk that tells
// what is inside quotes goes in order, passing a baton; it takes a few
// nanoseconds for 64 bytes, and is skipped for a chunk that has no quotes.
type chunkScan struct {
	source *Source
	env    *flow.Env
	blocks blocks.Reader
	used   []bool
	// labels is nil unless the input cannot be searched again for the label of a total.
	labels *labelCounts

	baton chan baton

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
	size := min(max(chunkBytes, min(int64(s.width)*roomyBytesPerColumn, roomyChunkBytes), int64(s.width)*bytesPerColumn), mostChunkBytes)
	scan := &chunkScan{source: s, env: env, used: request.Used, baton: make(chan baton, 1), blocks: blocks.Reader{
		Input: s.input, File: text.file, Offset: s.offset, Stream: text, Close: sync.OnceValue(text.Close),
		Size: cmp.Or(env.MorselSize, int(size)), Ended: s.width == 0,
	}}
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
	err := s.blocks.Close()
	if first := s.firstBadRow; s.badRows > 0 && s.finished.Load() && s.rows.Load() == 0 {
		return fault.At(s.source.at(first.Line), "", "every row is bad, so --bad-rows would leave nothing; here %s: %s; run without --bad-rows to see the ways out", first.Reason, fault.Quote(first.Text))
	}
	note(s.badRows, "row", "set aside %s; see the --bad-rows file")
	return err
}

func (s *chunkScan) Next() (flow.Morsel, error) {
	if s.blocks.Ended {
		return nil, nil
	}
	read := s.blocks.Next(s.env)
	in, out := s.baton, make(chan baton, 1)
	s.baton = out
	counted := s.labels.expectChunk(s.blocks.Ended)
	return func(w *flow.Worker, emit flow.Emit) error {
		defer close(out)
		defer counted()
		c := read(w.NewArena)
		defer c.Arena.Release()
		if c.Err != nil {
			return c.Err
		}
		s.env.Stats.BytesRead.Add(int64(len(c.Bytes)))
		return s.decode(w, c, in, out, counted, emit)
	}, nil
}

// decode calls counted once the labels in c are counted.
func (s *chunkScan) decode(w *flow.Worker, c blocks.Block, in <-chan baton, out chan<- baton, counted func(), emit flow.Emit) error {
	b := w.NewBatch(len(s.used))
	defer b.Release()
	b.Arena.Keep(c.Arena)
	x := s.source.syntax
	body := x.find(b.Arena, c.Bytes)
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
	if !c.Last {
		trace.Signal(s, b.Morsel()+1)
		out <- next
	}

	if end >= 0 {
		head := x.find(b.Arena, before.tail)
		head.walk(carry{})
		t := x.tokensOf(b.Arena, c.Behind(before.tail)[:len(before.tail)+end+1], head, body)
		t.start, b.Last = int32(skip), !c.Last && runaway.tail == nil
		g := s.gridOf(b.Arena, t, before.line)
		counted()
		if err := s.emitRows(w, b, g, emit); err != nil {
			return err
		}
	}
	if runaway.tail != nil {
		if err := s.decodeTail(w, runaway, false, emit); err != nil {
			return err
		}
	}
	if !c.Last {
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
