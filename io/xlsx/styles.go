package xlsx

import (
	"strconv"
	"strings"
)

// A formatKind is what a number format makes of a number.
type formatKind uint8

const (
	plainFormat formatKind = iota
	dateFormat
	timestampFormat
	timeFormat
	durationFormat
	// codeFormat pads digits with zeros, as 00000 does. It is the last.
	codeFormat
)

// A numberFormat is a formatKind, or for a code codeFormat plus the position of its pattern.
type numberFormat uint16

func (f numberFormat) kind() formatKind { return formatKind(min(f, numberFormat(codeFormat))) }

type styles struct {
	// formats has that of each cell style.
	formats  []numberFormat
	patterns []string
}

func (t *styles) formatOf(style int) numberFormat {
	if style < len(t.formats) {
		return t.formats[style]
	}
	return numberFormat(plainFormat)
}

func (t *styles) pattern(f numberFormat) string { return t.patterns[f-numberFormat(codeFormat)] }

func (t *styles) read(s *scanner) {
	const mostStyles = 1 << 20
	custom := map[int]numberFormat{}
	var ids []int
	for name := range s.children {
		switch name {
		case "numFmts":
			for range s.children {
				kind, pattern := classifyFormat(s.attribute("formatCode"))
				f := numberFormat(kind)
				if kind == codeFormat {
					f, t.patterns = f+numberFormat(len(t.patterns)), append(t.patterns, pattern)
				}
				if id, err := strconv.Atoi(s.attribute("numFmtId")); err == nil {
					custom[id] = f
				}
				s.checkCount("number formats", max(len(custom), len(t.patterns)), mostEntries)
			}
		case "cellXfs":
			for range s.children {
				for string(s.name) != "xf" && s.child(len(s.open)) { // It may be wrapped in alternatives.
				}
				id, _ := strconv.Atoi(s.attribute("numFmtId")) // Without one it is 0, General.
				ids = append(ids, id)
				s.checkCount("styles", len(ids), mostStyles)
			}
		}
	}
	for _, id := range ids {
		f, isCustom := custom[id]
		if !isCustom {
			f = numberFormat(builtInFormat(id))
		}
		t.formats = append(t.formats, f)
	}
}

// builtInFormat follows ECMA-376 part 1, 18.8.30. From 27 on the numbers are East Asian and Thai.
func builtInFormat(id int) formatKind {
	switch id {
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81:
		return dateFormat
	case 22, 77:
		return timestampFormat
	case 18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80:
		return timeFormat
	case 46, 79:
		return durationFormat
	}
	return plainFormat
}

// longestPattern is more than any code needs.
const longestPattern = 40

// classifyFormat judges a format by its first section, which is for positive numbers.
// The pattern of a code has a 0 for each digit, and dashes or spaces between them.
func classifyFormat(code string) (kind formatKind, pattern string) {
	signs, shown, brackets := splitFormat(strings.ToLower(code))
	signs = strings.NewReplacer("general", "#", "standard", "#", "am/pm", "", "a/p", "", "s.000", "s", "s.00", "s", "s.0", "s").Replace(signs)
	hasCondition := false
	for _, inside := range brackets {
		if inside != "" && strings.Contains("hms", inside[:1]) && strings.Trim(inside, inside[:1]) == "" {
			return durationFormat, ""
		}
		hasCondition = hasCondition || strings.ContainsAny(inside, "<=>")
	}
	hasTime := strings.ContainsAny(signs, "hs")
	switch {
	case len(shown) <= longestPattern && !hasCondition && strings.Count(signs, "0") > 1 && strings.Trim(shown, "0- ") == "" &&
		strings.Count(shown, "0") == strings.Count(signs, "0") && strings.Trim(shown, "- ") == shown:
		return codeFormat, shown
	case strings.ContainsAny(signs, "0#?") && !strings.Contains(signs, "yy"):
		return plainFormat, ""
	case hasTime && strings.ContainsAny(signs, "yd"):
		return timestampFormat, ""
	case hasTime:
		return timeFormat, ""
	case strings.ContainsAny(signs, "ymd"):
		return dateFormat, ""
	}
	return plainFormat, ""
}

// splitFormat returns, of the first section of a format, the signs that have a meaning,
// those with the literal text between them, and what is in each pair of brackets.
func splitFormat(code string) (signs, shown string, brackets []string) {
	var meaningful, all strings.Builder
	for code != "" && code[0] != ';' {
		c, rest := code[0], code[1:]
		var inside string
		switch c {
		case '"':
			inside, rest, _ = strings.Cut(rest, `"`)
			all.WriteString(inside)
		case '[':
			inside, rest, _ = strings.Cut(rest, "]")
			brackets = append(brackets, inside)
		case '\\':
			all.WriteString(rest[:min(len(rest), 1)])
			fallthrough
		case '_', '*': // The next character is room or filling.
			rest = rest[min(len(rest), 1):]
		default:
			meaningful.WriteByte(c)
			all.WriteByte(c)
		}
		code = rest
	}
	return meaningful.String(), all.String(), brackets
}
