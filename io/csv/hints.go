package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// isPadded reports whether the first row has a space after every delimiter. If
// that row is data, so must the others.
func (l *layout) isPadded(text []byte, headerless bool) bool {
	rows := l.rows[l.header:]
	if !headerless {
		rows = rows[:1]
	}
	delimiter := string(rune(l.delimiter))
	return l.width() > 1 && l.delimiter != ' ' && all(rows, func(r row) bool {
		line := string(text[r.start:r.end])
		if l.quote != 0 {
			parts := strings.Split(line, string(rune(l.quote)))
			for i := 1; i < len(parts); i += 2 {
				parts[i] = "x"
			}
			line = strings.Join(parts, "")
		}
		line = strings.TrimSuffix(line, delimiter)
		spaced := strings.Count(line, delimiter+" ")
		return r.filled == 0 || spaced > 0 && spaced == strings.Count(line, delimiter)
	})
}

// otherDelimiter returns a delimiter that is not looked for, but that cuts every
// line into the same number of fields, or "".
func (l *layout) otherDelimiter(text []byte) string {
	var lines []string
	for _, r := range l.rows {
		if line := text[r.start:r.end]; r.filled > 0 && !isComment(r) {
			if line[0] == l.quote && len(r.cells) == 1 && !r.strayText {
				return ""
			}
			lines = append(lines, string(line))
		}
	}
	cutsEvenly := func(split func(string) []string) bool {
		return len(lines) > 1 && len(split(lines[0])) > 1 && all(lines, func(line string) bool { return len(split(line)) == len(split(lines[0])) })
	}
	for _, delimiter := range []string{"::", "\x01", "\x1f", "~", "^", "¦", "§", ":"} {
		isTimeOrURL := delimiter == ":" && len(lines) > 0 && (isValue(lines[0]) || strings.Contains(lines[0], "://"))
		if !isTimeOrURL && cutsEvenly(func(line string) []string { return strings.Split(line, delimiter) }) {
			quoted := strconv.Quote(delimiter)
			return "'" + quoted[1:len(quoted)-1] + "'"
		}
	}
	// Two words on each line may well be one name, or a date and a time.
	if l.width() == 1 && cutsEvenly(strings.Fields) && (len(strings.Fields(lines[0])) > 2 && len(lines) > 2 ||
		all(lines[1:], func(line string) bool {
			return strings.Contains(line, "  ") || slices.ContainsFunc(strings.Fields(line), isNumeric)
		})) {
		return Whitespace
	}
	return ""
}

// noteDialect says where the start of the file suggests another dialect, at once
// or in the error for a row of the wrong width.
func (s *Source) noteDialect(l *layout, text []byte) {
	first := l.rows[l.header]
	below := slices.DeleteFunc(slices.Clone(l.rows[l.header+1:]), func(r row) bool { return r.filled == 0 })
	oneMore := len(below) > 0 && all(below, func(r row) bool { return len(r.cells) == s.width+1 })
	if s.options.Names != nil {
		oneMore = len(first.cells) == s.width+1 && (oneMore || len(below) == 0)
		below = append(below, first)
	}
	switch {
	case oneMore && all(below, func(r row) bool { return text[r.end-1] == s.delimiter }):
		s.trailingDelimiter = true
		s.width++
	case oneMore && !s.schema.Headerless && s.width > 1:
		names := "row,NAMES"
		if joined := strings.Join(s.names, ","); len(joined) < 200 && strings.Trim(strings.ToLower(joined), "abcdefghijklmnopqrstuvwxyz0123456789_.,") == "" {
			names = "row," + joined
		}
		s.widthHint = fmt.Sprintf("so have the rows after it, as when R writes row names; if so use --skip %d --names %s, and otherwise quote text that holds %q, or set such rows aside with --bad-rows FILE", s.line-1, names, s.delimiterName())
	}
	if s.options.Delimiter == 0 && s.options.LongDelimiter == "" && (l.width() == 1 || l.agreement < 1 || l.hasTitles()) {
		if other := l.otherDelimiter(text); other != "" {
			s.widthHint = fmt.Sprintf("if the lines are to be split at %s, use -d %[1]s", other)
			if l.width() == 1 {
				s.notef("found one column; %s, and otherwise -d comma", s.widthHint)
			} else if l.hasTitles() {
				s.notef("%s", s.widthHint)
			}
		}
	}
	inSingleQuotes := func(cell string) bool { return len(cell) > 2 && cell[0] == '\'' && cell[len(cell)-1] == '\'' }
	if s.doubtsQuotes() && all(first.cells, inSingleQuotes) && bytes.IndexByte(text[first.start:first.end], '"') < 0 {
		s.notef(`the first row is in single quotes, which are read as text; --quote "'" makes them quotes`)
	}
}
