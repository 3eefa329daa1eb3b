package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// A dialect is judged on sniffRecords records, or fewer if they take up sniffBytes.
	sniffRecords = 64
	sniffBytes   = 1 << 20
)

// sniff finds the delimiter, the header and where the rows start. It returns
// how many of the last columns have no name and, so far, no value.
func (s *Source) sniff(limit int) (unnamed int, err error) {
	t, err := s.open(true)
	if err != nil {
		return 0, err
	}
	defer t.Close() //nolint:errcheck // It was only read.
	var start []byte
	for size := 4 << 10; ; size *= 4 {
		size = min(size, limit+1)
		start = append(mem.Make[byte](nil, size+1)[:0], start...)
		n, err := t.fill(start[len(start):size])
		if err != nil {
			return 0, s.readError(err)
		}
		start = start[:len(start)+n]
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
			return 0, s.unclosed(line+countLines(text[above:above+best.openQuote]), "is never closed")
		case whole || enough || size > limit && best.hasHeader():
			unnamed, err := s.adopt(best, text, above)
			s.offset = min(s.offset, int64(len(start)))
			return unnamed, err
		case size > limit:
			return 0, s.tooLong(line, limit)
		}
	}
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[,;\t]*(\r\n|\r|\n)`)

// skipLines passes over a byte-order mark, Excel's sep= line and the lines that
// the user counted. It returns where the table or its titles begin.
func (s *Source) skipLines(text []byte) int {
	at := len(text) - len(bytes.TrimPrefix(text, []byte(utf8Mark)))
	lines := 0
	if s.options.Skip != nil {
		lines = *s.options.Skip
	}
	if found := separatorLine.FindSubmatch(text[at:min(at+256, len(text))]); found != nil && found[1][0] != s.quote {
		s.delimiter, lines = cmp.Or(s.options.Delimiter, found[1][0]), max(lines, 1)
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
	headed := !o.NoHeader && o.Names == nil
	if x.delimiter != 0 {
		return newLayout(x, text, headed, o.Skip == nil)
	}
	delimiters := []byte{',', ';', '\t', '|'}
	if strings.Contains(strings.ToLower(s.input.Name), ".tsv") {
		delimiters = []byte{'\t', ',', ';', '|'}
	}
	var layouts []*layout
	for i, delimiter := range delimiters {
		x.delimiter = delimiter
		if i > 0 && (bytes.IndexByte(text, delimiter) < 0 || delimiter == x.quote || delimiter == x.escape) {
			continue
		}
		if l := newLayout(x, text, headed, o.Skip == nil); i == 0 || l.isPlausible() {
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

// adopt takes the layout of text from position above on.
func (s *Source) adopt(l *layout, text []byte, above int) (unnamed int, err error) {
	s.delimiter, s.schema.Headerless = l.delimiter, !l.headed
	s.names, s.width, s.offset, s.line = slices.Clone(s.options.Names), len(s.options.Names), int64(len(text)), 1
	if !l.hasHeader() {
		return 0, nil
	}
	header := l.rows[l.header]
	start, end := above+header.start, above+header.end
	line := 1 + countLines(text[:start])
	s.skipped = int(line - 1)
	switch {
	case !utf8.Valid(text[:end]):
		return 0, s.notUTF8(text[:end], 1)
	case bytes.IndexByte(text[start:end], 0) >= 0 && (l.headed || bytes.Count(text[start:end], []byte{0}) > (end-start)/3):
		return 0, fault.At(s.at(line), "", "the first row holds zero bytes, so this is not UTF-8 text; if it is UTF-16, use --encoding utf-16le or utf-16be")
	case header.strayText && l.headed:
		return 0, fault.At(s.at(line), "", "text follows a closing quote in the header: %s; set the delimiter with -d, or use --quote none", fault.Quote(text[start:end]))
	}
	if l.rival != 0 {
		s.notes = append(s.notes, fmt.Sprintf("took %q as the delimiter, though %q fits the rows too; -d sets it", l.delimiter, l.rival))
	}
	if !l.headed {
		if s.names == nil {
			s.names, s.width = make([]string, len(header.cells)), len(header.cells)
		}
		s.offset, s.line, s.skipped = int64(above), 1+countLines(text[:above]), int(countLines(text[:above]))
		return 0, nil
	}

	s.names, s.width, s.offset = slices.Clone(header.cells), len(header.cells), int64(after(text, int32(end)))
	for i, name := range s.names {
		s.names[i] = strings.Clone(name)
	}
	s.line = 1 + countLines(text[:s.offset])
	if l.hasTitles() {
		s.notes = append(s.notes, fmt.Sprintf("skipped %s above the header on line %d; if that is wrong, give the number of lines above the header with --skip N", plural(s.skipped, "line"), line))
	}
	if l.hasSecondHeader() {
		s.notes = append(s.notes, fmt.Sprintf("line %d has words above columns of numbers; if it is the header, use --skip %d", s.line, s.line-1))
	}
	filled := 1
	for _, r := range l.rows[l.header:] {
		filled = max(filled, r.filled)
	}
	return max(s.width-filled, 0), nil
}
