package csv

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions shape the text. The zero value writes commas, LF, and quotes only where needed.
type WriteOptions struct {
	// Delimiter is a comma if it is 0.
	Delimiter byte
	// Header, if nil, is written unless the input had none.
	Header *bool
	// Excel adds a byte-order mark and CRLF, and puts an apostrophe before text
	// that a spreadsheet would run as a formula.
	Excel bool
}

// Check returns a usage error for options that cannot be met.
func (o WriteOptions) Check() error {
	if o.Delimiter == '"' {
		return fault.Usagef("--out-delimiter cannot be the quote; choose another character")
	}
	return checkChar("--out-delimiter", o.Delimiter)
}

// NewSink returns a sink that writes rows of in to w. Workers make the text;
// only the writes go in order.
func NewSink(_ *flow.Env, in plan.Schema, w io.Writer, options WriteOptions) (flow.Sink, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options.Delimiter = cmp.Or(options.Delimiter, ',')
	var preamble []byte
	if options.Excel {
		preamble = []byte(utf8Mark)
	}
	if header := cmp.Or(options.Header, new(!in.Headerless)); *header && len(in.Columns) > 0 {
		names := make([]*vec.Vector, len(in.Columns))
		for i, c := range in.Columns {
			names[i] = vec.Strings(c.Name)
		}
		// A reader finds the delimiter and the padding from the header.
		misleads := func(name []byte) bool {
			return bytes.ContainsAny(name, usualDelimiters) || bytes.HasPrefix(name, []byte{' '})
		}
		preamble = append(preamble, options.lines(nil, 1, names, misleads)...)
	}
	write := func(text []byte) error {
		if preamble != nil {
			if _, err := w.Write(preamble); err != nil {
				return err
			}
			preamble = nil
		}
		_, err := w.Write(text)
		return err
	}
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		text := options.lines(b.Arena, b.Rows, b.Cols, nil)
		if hasNullMark(text) {
			text = options.lines(b.Arena, b.Rows, b.Cols, func(cell []byte) bool { return string(cell) == nullMark })
		}
		return func() error { return write(text) }, nil
	}, func() error { return write(nil) }), nil
}

// fields are the cells of a column as they are written.
type fields struct {
	raw          mem.Raw
	starts, ends []int32
}

// lines returns the text of the rows, in a. Cells for which alsoQuote, which may
// be nil, reports true get quotes even if CSV needs none.
func (o WriteOptions) lines(a *mem.Arena, rows int, cols []*vec.Vector, alsoQuote func([]byte) bool) []byte {
	if len(cols) == 0 || rows == 0 {
		return nil
	}
	// The fields are freed at once, so that only the text waits for its turn.
	scratch := a.Child()
	defer scratch.Release()
	all, size := make([]fields, len(cols)), rows*(len(cols)+1)
	for i, col := range cols {
		v, _ := col.Map(scratch, func(v *vec.Vector) (*vec.Vector, error) { return o.fields(scratch, v, alsoQuote), nil })
		v = v.Flat(scratch)
		all[i], size = fields{mem.RawOf(v.Data), v.Starts[:rows], v.Ends[:rows]}, size+v.TextSize()
	}
	text := mem.Make[byte](a, size)
	lineEnd, extra := uint64('\n'), 0
	if o.Excel {
		lineEnd, extra = '\r'|'\n'<<8, 1
	}
	return text[:join(text, all, rows, o.Delimiter, lineEnd, extra)]
}

// joinPortable writes at least one row of at least one column to text, and
// returns their size. A line end has extra bytes beyond its first.
func joinPortable(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) int {
	out, at := mem.RawOf(text), 0
	for row := range rows {
		for i := range all {
			f := &all[i]
			start := int(f.starts[row])
			n := int(f.ends[row]) - start
			out.Copy(at, f.raw, start, n)
			out.SetByte(at+n, delimiter)
			at += n + 1
		}
		out.SetWord(at-1, lineEnd)
		at += extra
	}
	return at
}

// fields returns the values of v, which has no Index, as they are written.
func (o WriteOptions) fields(a *mem.Arena, v *vec.Vector, alsoQuote func([]byte) bool) *vec.Vector {
	id := v.Type.ID()
	isText := v.Layout() != vec.Fixed || id == arrow.FIXED_SIZE_BINARY || id == arrow.EXTENSION
	text := format.Text(a, v).Flat(a)
	if !isText && strings.IndexByte(usualDelimiters, o.Delimiter) >= 0 {
		return text
	}
	if isText && o.Excel {
		text = guardFormulas(a, text)
	}
	quote, anyEmpty := scan.Contains(a, text.Data, text.Starts, text.Ends, scan.Targets{o.Delimiter, '"', '\n', '\r'})
	for i := 0; anyEmpty && i < text.Size; i++ {
		quote[i] = quote[i] || text.Starts[i] == text.Ends[i] && (text.Null == nil || !text.Null[i])
	}
	for i := 0; alsoQuote != nil && i < text.Size; i++ {
		quote[i] = quote[i] || alsoQuote(text.Text(i))
	}
	if !vec.Any(quote) {
		return text
	}
	quoted := vec.NewBuilder(a, text.Size, text.TextSize()+4*vec.Count(quote))
	for i, needed := range quote {
		if value := text.Text(i); needed {
			quoted.End(appendQuoted(quoted.Room(2*len(value)+2), value))
		} else {
			quoted.Append(value)
		}
	}
	return quoted.Vector(text.Type)
}

func appendQuoted(out, value []byte) []byte {
	out = append(out, '"')
	for at := bytes.IndexByte(value, '"'); at >= 0; at = bytes.IndexByte(value, '"') {
		out, value = append(append(out, value[:at+1]...), '"'), value[at+1:]
	}
	return append(append(out, value...), '"')
}

// guardFormulas keeps a spreadsheet from running text. Negative numbers are left alone.
func guardFormulas(a *mem.Arena, text *vec.Vector) *vec.Vector {
	guarded := vec.NewBuilder(a, text.Size, text.TextSize()+text.Size)
	var comparer cells.Comparer
	for i := range text.Size {
		value := text.Text(i)
		out := guarded.Room(len(value) + 1)
		if start := bytes.TrimLeft(value, " "); len(start) > 0 && strings.IndexByte("=+-@\t\r\n", start[0]) >= 0 {
			if isNumber, _ := comparer.IsNumber(value); start[0] != '-' || !isNumber && !isNumeric(string(start)) {
				out = append(out, '\'')
			}
		}
		guarded.End(append(out, value...))
	}
	result := guarded.Vector(text.Type)
	result.Null = text.Null
	return result
}
