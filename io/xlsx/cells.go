package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A style is a position among those that stylesXML lists.
type style int

const (
	generalStyle style = iota
	headerStyle
	// quotedStyle keeps text such as =1+1 from becoming a formula when its cell is edited.
	quotedStyle
	dateStyle
	// Each of these three is followed by its form with milliseconds.
	timestampStyle
	_
	timeStyle
	_
	durationStyle
	_
	// integerStyle is followed by one for each scale of a decimal, up to exactDigits.
	integerStyle
)

const (
	timestampCode = "yyyy-mm-dd hh:mm:ss"
	// longestText is in UTF-16 units.
	longestText = 32767
	// cellRoom is more than the tags of a cell and a number.
	cellRoom = 128
)

func stylesXML() string {
	const firstCustom, firstXfs = 164, `<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1" quotePrefix="1"/>` +
		`<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/>`
	codes := []string{"yyyy-mm-dd", timestampCode, timestampCode + ".000", "hh:mm:ss", "hh:mm:ss.000", "[h]:mm:ss", "[h]:mm:ss.000", "0"}
	for scale := range exactDigits {
		codes = append(codes, "0.0"+strings.Repeat("0", scale))
	}
	var formats, xfs strings.Builder
	for i, code := range codes {
		fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+i, code)
		fmt.Fprintf(&xfs, `<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`, firstCustom+i)
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return fmt.Sprintf(`<styleSheet `+mainSpace+`><numFmts count="%d">%s</numFmts><fonts count="2"><font>`+font+`<font><b/>`+font+`</fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="%d">`+firstXfs+`%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		len(codes), &formats, int(dateStyle)+len(codes), &xfs)
}

// cellsOf returns the XML of each cell of v, from the quote that ends its reference.
// A value that a typed cell would change is written as text, as it is in CSV.
func cellsOf(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
	v = v.Flat(a)
	text := format.Text(a, v).Flat(a)
	switch id := v.Type.ID(); {
	case id == arrow.BOOL:
		return eachCell(a, text, generalStyle, func(out []byte, row int) ([]byte, bool) {
			if text.Text(row)[0] == 't' {
				return append(out, `" t="b"><v>1</v></c>`...), true
			}
			return append(out, `" t="b"><v>0</v></c>`...), true
		})
	case arrow.IsInteger(id), arrow.IsDecimal(id), arrow.IsFloating(id):
		s := integerStyle
		if decimal, ok := v.Type.(arrow.DecimalType); ok {
			s += style(min(max(decimal.GetScale(), 0), exactDigits))
		} else if arrow.IsFloating(id) {
			s = generalStyle
		}
		return eachCell(a, text, generalStyle, func(out []byte, row int) ([]byte, bool) {
			return appendNumberCell(out, s, text.Text(row)), fitsCell(text.Text(row), arrow.IsFloating(id))
		})
	}
	if millisAt, s := temporal(v); millisAt != nil {
		return eachCell(a, text, generalStyle, func(out []byte, row int) ([]byte, bool) {
			millis, exact := millisAt(row)
			return appendSerialCell(out, s, millis), exact && fitsSerial(s, millis)
		})
	}
	return textCells(a, text, generalStyle)
}

func textCells(a *mem.Arena, text *vec.Vector, s style) (*vec.Vector, error) {
	return eachCell(a, text, s, func([]byte, int) ([]byte, bool) { return nil, false })
}

// eachCell takes each cell from typed or, where that reports false, makes it of its text.
func eachCell(a *mem.Arena, text *vec.Vector, textStyle style, typed func(out []byte, row int) ([]byte, bool)) (*vec.Vector, error) {
	const usualTags = 32
	out := vec.NewBuilder(a, text.Size, text.TextSize()+usualTags*text.Size)
	for row := range text.Size {
		if text.At(row) < 0 {
			out.AppendNull()
			continue
		}
		value := text.Text(row)
		if xml, ok := typed(out.Room(cellRoom), row); ok {
			out.End(xml)
			continue
		}
		if err := checkText(value); err != nil {
			return nil, fault.InRow(row, "%s %v", fault.Quote(value), err)
		}
		out.End(appendTextCell(out.Room(cellRoom+escapeSize*len(value)), textStyle, value))
	}
	return out.Vector(arrow.BinaryTypes.String), nil
}

func appendStyle(out []byte, s style) []byte {
	if s == generalStyle {
		return append(out, '"')
	}
	return append(strconv.AppendInt(append(out, `" s="`...), int64(s), 10), '"')
}

func appendNumberCell(out []byte, s style, number []byte) []byte {
	return append(append(append(appendStyle(out, s), "><v>"...), number...), "</v></c>"...)
}

// fitsCell reports whether a spreadsheet keeps a number. A cell holds any float
// exactly, so only the digits before its point count: Excel shows zeros for the 16th on.
func fitsCell(number []byte, isFloat bool) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(number, "-0"), []byte{'.'})
	switch {
	case isFloat && bytes.IndexByte(number, 'e') >= 0:
		const smallest, largest = 0x1p-1022, 9.99999999999999e307
		f, _ := parseFloat(number)
		return math.Abs(f) >= smallest && math.Abs(f) <= largest
	case isFloat:
		return len(whole) <= exactDigits && !bytes.ContainsAny(whole, "NI") // NaN and Inf
	case len(whole) == 0:
		fraction = bytes.TrimLeft(fraction, "0")
	}
	return len(whole)+len(bytes.TrimRight(fraction, "0")) <= exactDigits
}

// temporal returns nil unless v holds dates, times or durations with no zone. Its function
// gives milliseconds since 1970 or since midnight, and whether they are all of the value.
func temporal(v *vec.Vector) (millisAt func(row int) (int64, bool), s style) {
	unit := time.Millisecond
	switch t := v.Type.(type) {
	case *arrow.Date32Type:
		unit, s = 24*time.Hour, dateStyle
	case *arrow.Date64Type:
		s = dateStyle
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return nil, 0
		}
		unit, s = t.Unit.Multiplier(), timestampStyle
	case *arrow.DurationType:
		unit, s = t.Unit.Multiplier(), durationStyle
	case arrow.TemporalWithUnit:
		unit, s = t.TimeUnit().Multiplier(), timeStyle
	default:
		return nil, 0
	}
	isNarrow := vec.Width(v.Type) == 4
	return func(row int) (int64, bool) {
		var n int64
		if isNarrow {
			n = int64(vec.Values[int32](v)[row])
		} else {
			n = vec.Values[int64](v)[row]
		}
		if unit < time.Millisecond {
			perMilli := int64(time.Millisecond / unit)
			return n / perMilli, n%perMilli == 0
		}
		return n * unit.Milliseconds(), n*unit.Milliseconds()/unit.Milliseconds() == n
	}, s
}

// fitsSerial leaves out the days before March 1900, on which spreadsheets disagree,
// and negative durations, which Excel does not show.
func fitsSerial(s style, millis int64) bool {
	least, end := int64(0), int64(serialOfYear10000)
	switch s {
	case dateStyle, timestampStyle:
		least, end = falseLeapDay+1-serialOf1970, end-serialOf1970
	case timeStyle:
		end = 1
	}
	return millis >= least*millisPerDay && millis < end*millisPerDay
}

func appendSerialCell(out []byte, s style, millis int64) []byte {
	if s == dateStyle || s == timestampStyle {
		millis += serialOf1970 * millisPerDay
	}
	if s != dateStyle && millis%1000 != 0 {
		s++
	}
	var digits [32]byte
	return appendNumberCell(out, s, strconv.AppendFloat(digits[:0], float64(millis)/millisPerDay, 'f', -1, 64))
}

func checkText(text []byte) error {
	if !utf8.Valid(text) {
		return fmt.Errorf("is not UTF-8, which a cell must be; %s", otherFormat)
	}
	if len(text) <= longestText {
		return nil
	}
	units := 0
	for _, c := range mem.String(text) {
		units += utf16.RuneLen(c)
	}
	if units > longestText {
		return fmt.Errorf("has %d characters, and a cell holds %d; shorten it with derive, leave the column out, or %s", units, longestText, otherFormat)
	}
	return nil
}

func appendTextCell(out []byte, s style, text []byte) []byte {
	if s == generalStyle && len(text) > 0 && strings.IndexByte("=+-@'", text[0]) >= 0 {
		s = quotedStyle
	}
	out = append(appendStyle(out, s), ` t="inlineStr"><is><t`...)
	if len(text) > 0 && (isSpace(text[0]) || isSpace(text[len(text)-1]) || bytes.IndexByte(text, '\n') >= 0) {
		out = append(out, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(out, '>'), text), "</t></is></c>"...)
}

func appendEscaped(out, text []byte) []byte {
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '<':
			out = append(out, "&lt;"...)
		case c == '>':
			out = append(out, "&gt;"...)
		case c == '&':
			out = append(out, "&amp;"...)
		case c == '\r':
			out = append(out, "&#13;"...)
		case c < ' ' && !isSpace(c), c == '_' && startsLikeEscape(text[at:]):
			out = fmt.Appendf(out, "_x%04X_", c)
		case c == 0xef && (hasPrefix(text[at:], "\ufffe") || hasPrefix(text[at:], "\uffff")):
			r, size := utf8.DecodeRune(text[at:])
			out, at = fmt.Appendf(out, "_x%04X_", r), at+size-1
		default:
			out = append(out, c)
		}
	}
	return out
}

// startsLikeEscape allows for fewer than four digits, as LibreOffice does, and for a
// last underscore that the escape of the next character would supply.
func startsLikeEscape(text []byte) bool {
	if !hasPrefix(text, "_x") {
		return false
	}
	start := text[2:min(len(text), escapeSize)]
	after := bytes.TrimLeft(start, "0123456789abcdefABCDEF")
	return len(after) > 0 && len(after) < len(start) && (after[0] == '_' || after[0] < ' ' || after[0] == 0xef)
}
