// Package csv reads and writes delimited text, in parallel.
//
// The reader finds a file's dialect from its first lines, and hands on cells as
// loose text: spans of the bytes read, which get a type only if a step asks for
// one. Most programs use it through package table.
package csv

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An Input is text that can be read, perhaps more than once.
type Input struct {
	// Name is how messages refer to it.
	Name string
	// Open returns the bytes from the start; again says that another Open may
	// follow. A reader that also has ReadAt and Size is read in parallel.
	Open func(again bool) (io.ReadCloser, error)
}

// A Source is the rows of one input.
type Source struct {
	input   Input
	options ReadOptions
	syntax
	emptyRows emptyRows

	// The rows start at offset in the decoded text, on line; skipped lines lie above the header.
	offset  int64
	line    int64
	skipped int
	// width is the number of fields in a record; names may lack the last ones.
	width     int
	names     []string
	schema    flow.Schema
	nullWords [][]string
	notes     []string
}

// NewSource reads the start of in, for its dialect and the names of its
// columns. An empty input has no columns.
func NewSource(ctx context.Context, in Input, options ReadOptions) (*Source, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s := &Source{input: in, options: options.withSaved()}
	s.syntax, s.emptyRows = s.options.syntax(), s.options.emptyRows()
	unnamed, err := s.sniff(flow.SettingsOf(ctx).SizeLimit())
	if err != nil {
		return nil, err
	}
	if len(s.names) > flow.MaxColumns {
		return nil, fault.At(s.at(s.line-1), "", "%d columns are more than the limit of %d", len(s.names), flow.MaxColumns)
	}
	if unnamed > 0 {
		if err := s.dropEmptyColumns(ctx, unnamed); err != nil {
			return nil, err
		}
	}
	s.nameColumns()
	return s, s.describeColumns()
}

// Schema has a loose column for each name.
func (s *Source) Schema() flow.Schema { return s.schema }

// Dialect is how the input is written, as given or as found.
func (s *Source) Dialect() Dialect {
	d := Dialect{
		Delimiter: string(rune(s.delimiter)), Quote: "none", Encoding: s.options.Encoding,
		Header: !s.schema.Headerless, Skip: s.skipped, Nulls: s.options.Nulls,
	}
	if s.quote != 0 {
		d.Quote = string(rune(s.quote))
	}
	if s.escape != 0 {
		d.Escape = string(rune(s.escape))
	}
	return d
}

func (s *Source) at(line int64) fault.Place { return fault.Place{File: s.input.Name, Line: line} }

var errHasValue = errors.New("the column has a value")

// dropEmptyColumns drops those of the last unnamed columns that are empty in the
// whole input, as a delimiter at the end of each line makes them.
func (s *Source) dropEmptyColumns(ctx context.Context, unnamed int) error {
	probe := *s
	probe.options.PadRows, probe.options.BadRow, probe.notes = true, func(BadRow) error { return nil }, nil
	probe.nullWords = make([][]string, s.width)
	for range s.width {
		probe.schema.Columns = append(probe.schema.Columns, flow.NewColumn("", arrow.BinaryTypes.String))
	}
	probe.input.Open = func(bool) (io.ReadCloser, error) { return s.input.Open(true) }
	first, keep := s.width-unnamed, s.width-unnamed
	settings := flow.SettingsOf(ctx)
	settings.Note, settings.Stats = nil, nil
	err := flow.Run(flow.WithSettings(ctx, settings), &probe, flow.StepFunc(func(_ *flow.Env, in flow.Schema) (flow.Operator, error) {
		in.With(in.Columns[first:]).UseAsWritten()
		return flow.Operator{Sink: flow.Ordered(func(b *flow.Batch) (func() error, error) {
			filled := s.width
			for filled > first && b.Cols[filled-1].TextSize() == 0 {
				filled--
			}
			return func() error {
				if keep = max(keep, filled); keep == s.width {
					return errHasValue
				}
				return nil
			}, nil
		}, func() error { return nil })}, nil
	}))
	// The real pass reports a fault in the input, or ends before it.
	if _, inData := errors.AsType[*fault.Data](err); err != nil && !inData && !errors.Is(err, errHasValue) {
		return err
	}
	if s.names = s.names[:keep]; keep < s.width {
		s.notes = append(s.notes, "dropped "+plural(s.width-keep, "column")+" at the end with no name and no value")
	}
	return nil
}

type sizedFile interface {
	io.ReaderAt
	Size() int64
}

// text is an open input in UTF-8. Its offsets count a UTF-8 byte-order mark.
type text struct {
	io.Reader
	io.Closer
	// file is set if the text can be read at any offset.
	file sizedFile
}

func (s *Source) open(again bool) (*text, error) {
	raw, err := s.input.Open(again)
	if err != nil {
		return nil, err
	}
	const smallest = 16 // Larger reads pass the buffer by.
	buffered := bufio.NewReaderSize(raw, smallest)
	t := &text{Reader: buffered, Closer: raw}
	start, err := buffered.Peek(len(utf8Mark))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(s.readError(err), raw.Close())
	}
	named, _ := s.options.encoding() // Check has passed.
	utf16 := bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff})
	if utf16 || named != unicode.UTF8 && string(start) != utf8Mark {
		t.Reader = transform.NewReader(buffered, unicode.BOMOverride(named.NewDecoder()))
	} else {
		t.file, _ = raw.(sizedFile)
	}
	return t, nil
}

const utf8Mark = "\ufeff"

func (s *Source) openAtRows(again bool) (*text, error) {
	t, err := s.open(again)
	if err != nil || t.file != nil {
		return t, err
	}
	if _, err := io.CopyN(io.Discard, t, s.offset); err != nil {
		return nil, errors.Join(s.readError(err), t.Close())
	}
	return t, nil
}

// fill reads until buffer is full or the text ends.
func (t *text) fill(buffer []byte) (n int, err error) {
	// io.ReadFull would hide the error of compressed input that is cut short.
	for n < len(buffer) && err == nil {
		var more int
		more, err = t.Read(buffer[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end of the text.
		return n, nil
	}
	return n, err
}

// Sample emits the first rows or, from a file, rows from windows all over it.
func (s *Source) Sample(w *flow.Worker, exact bool, emit flow.Emit) error {
	const windows = 12
	t, err := s.openAtRows(true)
	if err != nil {
		return err
	}
	defer t.Close() //nolint:errcheck // It was only read.
	size := max(16<<10, 64*s.width)
	switch {
	case exact && t.file == nil:
		return s.sampleWindow(w, max(size, chunkBytes), t, true, emit)
	case exact:
		return s.sampleWindow(w, 2*size, &text{Reader: io.NewSectionReader(t.file, s.offset, t.file.Size())}, true, emit)
	case t.file == nil:
		return nil
	}
	spread := t.file.Size() - s.offset - int64(size)
	count := min(windows, spread/int64(8*size)) // A small file is sooner read twice.
	for i := range count {
		window := io.NewSectionReader(t.file, s.offset+spread*(i+1)/count, int64(size))
		if err := s.sampleWindow(w, size, &text{Reader: window}, false, emit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) sampleWindow(w *flow.Worker, size int, from *text, atRow bool, emit flow.Emit) error {
	b := w.NewBatch(len(s.names))
	defer b.Release()
	window := mem.Make[byte](b.Arena, size+1)[:size]
	n, err := from.fill(window)
	if err != nil || s.width == 0 {
		return err
	}
	if window = window[:n]; n < size {
		window = endLine(window, false)
	}
	if !atRow {
		window = bytes.TrimLeft(window[bytes.IndexAny(window, "\r\n")+1:], "\r\n")
		window = mem.Clone(b.Arena, window)
	}
	g := s.gridOf(b.Arena, s.tokenize(b.Arena, window), s.line)
	// A window that began inside quotes shows itself by its bad rows.
	if !atRow && (g.err != nil || g.badRows != nil) {
		return nil
	}
	return g.emit(b, nil, emit)
}
