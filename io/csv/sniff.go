package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// A dialect is judged on sniffRecords records, or fewer if they take up sniffBytes.
	sniffRecords = 64
	sniffBytes   = 1 << 20

	usualDelimiters = ",;\t|"
)

// sniff finds the delimiter, the header and where the rows start. It returns
// how many of the last columns have no name and, so far, no value.
func (s *Source) sniff() (unnamed int, err error) {
	start, err := s.readStart()
	if err != nil {
		return 0, err
	}
	if l := start.layout; l.hasHeader() {
		end := max(indexLineEnd(start.text), 0)
		s.rewrite.doubleCR = bytes.HasPrefix(start.text[end:], []byte("\r\r\n"))
		s.rewrite.padded = l.isPadded(start.text[start.above:], !l.headed || l.judgeFirstRow() == isData) && !s.options.Schema.hasQuotedName()
		if s.rewrite != (rewrite{}) {
			// The text changes, now that more is known of it.
			s.delimiter = l.delimiter
			if start, err = s.readStart(); err != nil {
				return 0, err
			}
			start.rival = l.rival
		}
	}
	unnamed, err = s.adopt(start.layout, start.text, start.above)
	s.offset = min(s.offset, int64(start.size))
	return unnamed, err
}

// A fileStart is the first size bytes of the text, with their layout from position above on.
type fileStart struct {
	*layout
	text        []byte
	above, size int
}

// readStart reads enough of the text to judge its layout.
func (s *Source) readStart() (*fileStart, error) {
	t, err := s.open(true)
	if err != nil {
		return nil, err
	}
	limit := s.sizeLimit
	s.decodedFrom = t.decodedFrom
	defer t.Close() //nolint:errcheck // It was only read.
	var start []byte
	for size := 4 << 10; ; size *= 4 {
		size = min(size, limit+1)
		start = append(mem.Make[byte](nil, size+1)[:0], start...)
		more, err := blocks.Fill(t, start[len(start):size])
		if err != nil {
			return nil, s.input.Explain(err)
		}
		start = start[:len(start)+len(more)]
		whole, text := len(start) < size, start
		if whole {
			text = endLine(start, false)
		} else {
			text = bytes.TrimSuffix(start, []byte{'\r'}) // It may be half of a line end.
		}
		above := s.skipLines(text)
		best := s.bestLayout(text[above:])
		line := 1 + countLines(text[:above])
		enough := len(best.rows) >= sniffRecords || size >= sniffBytes && best.hasHeader()
		switch {
		case (whole || size > limit) && !best.hasHeader() && best.openQuote >= 0:
			return nil, s.unclosed(line+countLines(text[above:above+best.openQuote]), "is never closed")
		case whole || enough || size > limit && best.hasHeader():
			return &fileStart{best, text, above, len(start)}, nil
		case size > limit:
			return nil, s.tooLong(line, limit)
		}
	}
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[,;\t]*(\r\n|\r|\n)`)

// skipLines passes over a byte-order mark, Excel's sep= line and the lines that
// the user counted. It returns where the table or its titles begin.
func (s *Source) skipLines(text []byte) int {
	at := len(text) - len(bytes.TrimPrefix(text, []byte(utf8Mark)))
	lines := *cmp.Or(s.options.Skip, new(0))
	if found := separatorLine.FindSubmatch(text[at:min(at+256, len(text))]); found != nil && found[1][0] != s.quote {
		s.delimiter, lines = cmp.Or(s.delimiter, found[1][0]), max(lines, 1)
	}
	for range lines {
		end := bytes.IndexAny(text[at:], "\r\n")
		if end < 0 {
			return len(text)
		}
		at = int(after(text, int32(at+end)))
	}
	return at
}

// bestLayout tries each delimiter that the file could have.
func (s *Source) bestLayout(text []byte) *layout {
	x, o := s.syntax, s.options
	headed := !o.lacksHeader()
	if x.delimiter != 0 {
		return newLayout(x, text, o)
	}
	delimiters := []byte(usualDelimiters)
	if strings.Contains(strings.ToLower(s.input.Name), ".tsv") {
		delimiters = []byte{'\t', ',', ';', '|'}
	}
	var layouts []*layout
	for i, delimiter := range delimiters {
		x.delimiter = delimiter
		if i > 0 && (bytes.IndexByte(text, delimiter) < 0 || delimiter == x.quote || delimiter == x.escape) {
			continue
		}
		if l := newLayout(x, text, o); i == 0 || l.isPlausible() {
			layouts = append(layouts, l)
		}
	}
	fitsNames := func(l *layout) int { return oneIf(l.width() == len(o.Names)) }
	order := func(a, b *layout) int {
		return cmp.Or(fitsNames(b)-fitsNames(a), oneIf(b.isPlausible())-oneIf(a.isPlausible()),
			cmp.Compare(b.agreement, a.agreement), a.header-b.header)
	}
	slices.SortStableFunc(layouts, func(a, b *layout) int {
		if rank := order(a, b); rank != 0 {
			return rank
		}
		return cmp.Or(oneIf(b.delimiter == '\t')-oneIf(a.delimiter == '\t'), cmp.Compare(b.shareOfNumbers(), a.shareOfNumbers()),
			oneIf(headed)*(b.width()-a.width()))
	})
	if len(layouts) > 1 && order(layouts[0], layouts[1]) == 0 {
		layouts[0].rival = layouts[1].delimiter
	}
	return layouts[0]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func opensWithComment(text []byte) bool {
	text = bytes.TrimLeft(text, utf8Mark+"\r\n")
	return bytes.HasPrefix(text, []byte("##")) || hasCommentMark(string(text[:max(indexLineEnd(text), 0)]))
}

// adopt takes the layout of text from position above on.
func (s *Source) adopt(l *layout, text []byte, above int) (unnamed int, err error) {
	o := s.options
	s.delimiter, s.schema.Headerless = l.delimiter, !l.headed
	s.names, s.width, s.offset, s.line = slices.Clone(o.Names), len(o.Names), int64(len(text)), 1
	if !l.hasHeader() {
		return 0, nil
	}
	lineOf := func(at int) int64 { return 1 + countLines(text[:at]) }
	judged := isData
	if l.headed {
		judged = l.placeHeader(o)
	}
	s.guessedNoHeader, s.schema.Headerless = l.headed && judged == isData, judged == isData
	header := l.rows[l.header:min(l.header+max(o.HeaderRows, 1), len(l.rows))]
	start, end := above+header[0].start, above+header[len(header)-1].end
	line := lineOf(start)
	switch {
	case !utf8.Valid(text[:end]):
		return 0, s.notUTF8(text[:end], 1)
	case bytes.IndexByte(text[start:end], 0) >= 0 && (l.headed || bytes.Count(text[start:end], []byte{0}) > (end-start)/3):
		return 0, fault.At(s.at(line), "", "the first row holds zero bytes, so this is not UTF-8 text; if it is UTF-16, use --encoding utf-16le or utf-16be")
	case header[0].strayText && judged != isData:
		return 0, fault.At(s.at(line), "", "text follows a closing quote in the header: %s; set the delimiter with -d, or use --quote none", fault.Quote(s.asWritten(text[start:end])))
	}
	if l.rival != 0 {
		s.notef("took %q as the delimiter, though %q fits the rows too; -d sets it", l.delimiter, l.rival)
	}
	if l.hasTitles() {
		s.notef("%s", inLines.titlesNote(line))
	}
	if judged == isData {
		if s.names == nil {
			s.names = make([]string, l.width())
		}
		if !l.hasTitles() {
			start = above // Blank lines may be rows.
		}
		s.offset = int64(start)
	} else {
		s.names, s.offset = joinNames(header, true), int64(after(text, int32(end)))
	}
	s.width, s.line, s.skipped = len(s.names), lineOf(int(s.offset)), int(lineOf(start)-1)
	if o.Comment != 0 && !l.hasTitles() {
		s.skipped = int(lineOf(above) - 1) // The next file may have more comments, or fewer.
	}
	s.commented = o.Comment != 0 || start > 0 && opensWithComment(text)
	if judged == isHeader && l.canRepeat(header) {
		for _, r := range header {
			s.header = append(s.header, r.cells)
		}
		s.headerStart = newHeaderStart(string(text[start:end]), s.syntax)
	}
	s.labelLines = map[string]int64{}
	below := l.rows[l.header+oneIf(judged != isData):]
	for _, r := range slices.Backward(below) {
		if at := TotalLabel(r.cells); at >= 0 {
			s.labelLines[r.cells[at]] = lineOf(above + r.start)
		}
	}
	for i := 0; s.input.Once && i < len(s.names); i++ {
		has := func(test func(string) bool) bool {
			return slices.ContainsFunc(below, func(r row) bool { return i < len(r.cells) && test(r.cells[i]) })
		}
		if has(isWord) || !has(isDatum) {
			s.wordColumns = append(s.wordColumns, i)
		}
	}
	s.noteDialect(l, text[above:])

	for _, note := range inLines.headerNotes(l, o, judged, line, s.line) {
		s.notef("%s", note)
	}
	filled := 1
	for _, r := range l.rows[l.header:] {
		filled = max(filled, r.filled)
	}
	if o.Names != nil || header[0].filled == 0 || s.trailingDelimiter {
		return 0, nil
	}
	return max(s.width-filled, 0), nil
}
