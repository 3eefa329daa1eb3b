package csv

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// standIn takes the place of a long delimiter. It is ASCII's unit separator.
const standIn = 0x1f

// mostRewriteThreads keep up with the one that reads and copies their text.
const mostRewriteThreads = 8

// A rewrite turns a rare dialect into plain CSV, line for line, before the
// parallel reader sees it. So usual files pay nothing for these dialects.
type rewrite struct {
	// longDelimiter becomes standIn.
	longDelimiter string
	// padded drops the spaces around fields, and doubleCR makes CR CR LF one line end.
	padded, doubleCR bool
	// A line that starts with comment is cut down to that character.
	comment byte
	// footer is the number of last rows to drop.
	footer int
}

type rewriter struct {
	rewrite
	syntax
	source *Source
	// blocks gives whole lines, up to blockBytes of them, which grows as more is read.
	blocks     *bufio.Scanner
	blockBytes int
	// helpers rewrite the later pieces of a block.
	helpers []*rewriter
	line    int64
	// skip is the number of lines that pass unchanged.
	skip int64

	// inQuotes and midField tell that the last line did not end its row.
	inQuotes, midField bool
	rowLine            int64
	// out is rewritten text, from position base of the whole. Its rows that may be
	// the footer start at held.
	out  bytes.Buffer
	base int
	held []int
	// firstRow is set until the header has passed, which is never part of the footer.
	firstRow bool
	err      error
}

func (s *Source) newRewriter(text io.Reader) *rewriter {
	r := &rewriter{rewrite: s.rewrite, syntax: s.syntax, source: s, blocks: bufio.NewScanner(text), blockBytes: 8 << 10, firstRow: !s.options.lacksHeader()}
	r.skip = int64(*cmp.Or(s.options.Skip, new(0)))
	r.blocks.Buffer(make([]byte, min(s.rewriteThreads*chunkBytes, s.sizeLimit)), s.sizeLimit)
	r.blocks.Split(r.splitBlock)
	return r
}

// splitBlock is a bufio.SplitFunc for the whole lines that have arrived.
func (r *rewriter) splitBlock(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data[:min(len(data), r.blockBytes)], '\n') + 1
	for end == 0 || end < r.blockBytes && data[end-1] == '\r' { // The line is long, or lines end in CR.
		size := r.lineSize(data[end:], atEOF)
		if size == 0 {
			break
		}
		end += size
	}
	if end == 0 {
		return 0, nil, nil
	}
	r.blockBytes = min(2*r.blockBytes, r.source.rewriteThreads*chunkBytes)
	return end, data[:end], nil
}

// lineSize returns the size of the first line with its end, or 0 if more of it may come.
func (r *rewriter) lineSize(data []byte, atEOF bool) int {
	switch end := indexLineEnd(data); {
	case !atEOF && (end < 0 || data[end] == '\r' && end+2 >= len(data)):
		return 0
	case end < 0:
		return len(data)
	case r.doubleCR && bytes.HasPrefix(data[end:], []byte("\r\r\n")):
		return end + 3
	default:
		return int(after(data, int32(end)))
	}
}

func (r *rewriter) Read(p []byte) (int, error) {
	ready := func() int {
		if len(r.held) > 0 {
			return r.held[0] - r.base
		}
		return r.out.Len()
	}
	for r.err == nil && ready() < len(p) {
		r.err = r.next()
	}
	if ready() == 0 {
		return 0, r.err
	}
	n := copy(p, r.out.Next(min(ready(), len(p))))
	r.base += n
	return n, nil
}

// next rewrites one block.
func (r *rewriter) next() error {
	s := r.source
	if !r.blocks.Scan() {
		switch err := r.blocks.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return s.tooLong(r.line+1, s.sizeLimit)
		case err != nil:
			return err
		case r.inQuotes && r.footer > 0 && r.rowLine < r.line:
			return s.unclosed(r.rowLine, "is never closed")
		}
		return io.EOF
	}
	// Helpers take it that their piece starts a row. Where that was wrong, it is done again.
	pieces := r.cut(r.blocks.Bytes())
	var helping sync.WaitGroup
	for i, piece := range pieces[1:] {
		if i == len(r.helpers) {
			r.helpers = append(r.helpers, &rewriter{rewrite: r.rewrite, syntax: r.syntax, source: s})
		}
		h := r.helpers[i]
		h.out.Reset()
		h.line, h.inQuotes, h.midField = 1, false, false // Only the first line may have a byte-order mark.
		helping.Go(func() { h.err = flow.Guard(func() error { return h.lines(piece) }) })
	}
	err := r.lines(pieces[0])
	helping.Wait()
	for i := 1; i < len(pieces) && err == nil; i++ {
		if h := r.helpers[i-1]; r.inQuotes || r.midField || r.line < r.skip || h.err != nil {
			err = r.lines(pieces[i])
		} else {
			r.out.Write(h.out.Bytes())
			r.line, r.inQuotes, r.midField = r.line+h.line-1, h.inQuotes, h.midField
		}
	}
	return err
}

// cut returns a block as pieces of whole lines. The rows of a footer are counted by one thread.
func (r *rewriter) cut(block []byte) (pieces [][]byte) {
	const leastPiece = 16 << 10
	for size := max(len(block)/r.source.rewriteThreads, leastPiece); len(block) > size && r.footer == 0; {
		end := size + bytes.IndexByte(block[size:], '\n') + 1
		if end == size {
			break
		}
		pieces, block = append(pieces, block[:end]), block[end:]
	}
	return append(pieces, block)
}

func (r *rewriter) lines(text []byte) (err error) {
	for len(text) > 0 && err == nil {
		size := r.lineSize(text, true)
		text, err = text[size:], r.oneLine(text[:size])
	}
	return err
}

// oneLine rewrites a line that has its end.
func (r *rewriter) oneLine(whole []byte) error {
	s := r.source
	r.line++
	if r.line == 1 {
		whole = bytes.TrimPrefix(whole, []byte(utf8Mark))
	}
	line := bytes.TrimRight(whole, "\r\n")
	end := whole[max(len(line), len(whole)-2):]
	startsRow := !r.inQuotes && !r.midField
	switch {
	case r.line <= r.skip:
		r.out.Write(line)
	case startsRow && r.comment != 0 && len(line) > 0 && line[0] == r.comment:
		r.out.WriteByte(r.comment)
	case r.longDelimiter != "" && bytes.IndexByte(line, standIn) >= 0:
		return fault.At(s.at(r.line), "", `the line holds the character \x1f, which cannot be read with a long delimiter; if it is the delimiter, use -d '\x1f'`)
	default:
		if startsRow {
			r.startRow(line)
		}
		r.fields(line)
	}
	r.out.Write(end)
	if len(r.held) > 0 && r.base+r.out.Len()-r.held[0] > s.sizeLimit {
		return fault.At(s.at(r.rowLine), "", "the rows that --footer holds back are longer than the limit of %s; check that the quotes here are closed, or give a smaller number", humanize.IBytes(uint64(s.sizeLimit)))
	}
	return nil
}

// startRow holds back a row that may be of the footer. Blank rows do not count.
func (r *rewriter) startRow(line []byte) {
	r.rowLine = r.line
	if r.footer == 0 || len(bytes.TrimLeft(line, usualDelimiters+" ")) == 0 {
		return
	}
	if !r.firstRow {
		r.held = append(r.held, r.base+r.out.Len())
		r.held = r.held[max(len(r.held)-r.footer, 0):]
	}
	r.firstRow = false
}

// fields rewrites the fields of a line, and follows its quotes.
func (r *rewriter) fields(line []byte) {
	padding := ""
	if r.longDelimiter == Whitespace {
		padding = " \t"
	} else if r.padded {
		padding = " "
	}
	if padding == "" && r.longDelimiter == "" && r.escape == 0 && bytes.IndexByte(line, r.quote) < 0 {
		r.out.Write(line)
		return
	}
	for {
		if !r.inQuotes && !r.midField {
			line = bytes.TrimLeft(line, padding)
			if r.quote != 0 && len(line) > 0 && line[0] == r.quote {
				r.out.WriteByte(r.quote)
				r.inQuotes, line = true, line[1:]
			}
		}
		for r.inQuotes {
			at := r.index(line, r.quote)
			if at < 0 {
				r.out.Write(line)
				return
			}
			r.inQuotes = at+1 < len(line) && line[at+1] == r.quote
			at += 1 + oneIf(r.inQuotes)
			r.out.Write(line[:at])
			line = line[at:]
		}
		at, size := r.nextDelimiter(line)
		if at < 0 {
			r.midField = r.isEscaped(line, len(line))
			r.out.Write(bytes.TrimRight(line, padding))
			return
		}
		r.out.Write(bytes.TrimRight(line[:at], padding))
		if r.longDelimiter != "" {
			r.out.WriteByte(standIn)
		} else {
			r.out.WriteByte(line[at])
		}
		r.midField, line = false, line[at+size:]
	}
}

// nextDelimiter returns the position of the first delimiter in line, or -1, and its size.
func (r *rewriter) nextDelimiter(line []byte) (at, size int) {
	switch {
	case r.longDelimiter == Whitespace:
		return bytes.IndexAny(bytes.TrimRight(line, " \t"), " \t"), 1
	case r.longDelimiter != "":
		return bytes.Index(line, []byte(r.longDelimiter)), len(r.longDelimiter)
	case r.delimiter == 0: // It has yet to be found.
		return bytes.IndexAny(line, usualDelimiters), 1
	}
	return r.index(line, r.delimiter), 1
}

// index returns the position of the first c in line that is not escaped, or -1.
func (x syntax) index(line []byte, c byte) int {
	for from := 0; ; from++ {
		at := bytes.IndexByte(line[from:], c)
		if at < 0 {
			return -1
		}
		from += at
		if !x.isEscaped(line, from) {
			return from
		}
	}
}

func (x syntax) isEscaped(line []byte, at int) bool {
	escapes := 0
	for x.escape != 0 && escapes < at && line[at-1-escapes] == x.escape {
		escapes++
	}
	return escapes%2 == 1
}
