package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const sampleRows = `<row r="1"><c r="A1" t="s"><v>1</v></c><c r="C1" s="1"><v>45322.5</v></c><c r="D1" t="b"><v>1</v></c><c r="E1" s="2"/></row>` +
	`<row r="3" spans="1:2"><c r="A3" t="inlineStr"><is><t xml:space="preserve"> a_x000D_&lt;</t></is></c><c r="B3" t="inlineStr"><is><t>plain</t></is></c></row><row/>` +
	`<!-- </row> --><x:row><x:c t='str'><x:f>1</x:f><x:v><![CDATA[&]]>&#x41;</x:v></x:c><c><is><r><t>a</t></r><rPh><t>b</t></rPh></is></c></x:row>`

// libraryTokens describes the elements and text that encoding/xml finds.
func libraryTokens(text string) (tokens string, err error) {
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			tokens += "<" + token.Name.Local
			if at := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "r" }); at >= 0 {
				tokens += token.Attr[at].Value
			}
		case xml.EndElement:
			tokens += "/"
		case xml.CharData:
			tokens += string(token)
		case xml.Directive:
			return "", errors.New("a workbook has none")
		}
		if errors.Is(err, io.EOF) {
			return tokens, nil
		} else if err != nil {
			return "", err
		}
	}
}

// Whatever encoding/xml accepts, the scanner reads alike, however the bytes arrive.
func FuzzScanner(f *testing.F) {
	f.Add(sampleRows)
	f.Add("<?pi a?><a r = '>&#10;\r\n' b=\"'\">x\r\ry</a >")
	f.Fuzz(func(t *testing.T, inner string) {
		text, got := "<root>"+inner+"</root>", ""
		s := scanner{source: iotest.OneByteReader(strings.NewReader(text)), limit: 1 << 20}
		for s.next() {
			switch s.kind {
			case startTag:
				got += "<" + string(s.name) + s.attribute("r")
			case endTag:
				got += "/"
			default:
				got += string(s.appendUnescaped(nil, s.content, s.kind == characters))
			}
		}
		want, err := libraryTokens(text)
		_, isLimit := errors.AsType[limitError](s.err)
		// The library lets pass some names and references that XML does not.
		isLax := strings.Contains(inner, "xmlns") || strings.Contains(want, ":") || strings.ContainsRune(want, utf8.RuneError) || strings.Contains(inner, "0000000")
		if err == nil && !isLimit && !isLax && (s.err != nil || got != want) {
			t.Fatalf("got %q, %v; want %q", got, s.err, want)
		}
	})
}

// describeRows parses rows in chunks of a size, and describes their cells.
func describeRows(rows string, size int) (cells string, err error) {
	book := &workbook{styles: styles{formats: []numberFormat{0, numberFormat(dateFormat), numberFormat(codeFormat), numberFormat(timeFormat)}, patterns: []string{"0-00"}}}
	shared := &sharedStrings{text: []byte("ab"), offsets: []int32{0, 1, 2}}
	s := scanner{source: strings.NewReader("<sheetData>" + rows + "</sheetData>"), limit: 1 << 20}
	s.next()
	for last := false; !last && s.err == nil; {
		var text []byte
		text, last = s.cutRows(nil, size)
		b := parseRows(nil, text, shared, &book.styles)
		if b.err != nil {
			return "", b.err
		}
		for _, r := range b.rows {
			cells += fmt.Sprintln("row", r.number)
			for _, c := range b.cellsOf(r) {
				value, err := book.appendValue(nil, c, b.stored(c))
				cells += fmt.Sprintf("%d %q %t\n", c.column, value, err == nil)
			}
		}
	}
	return cells, s.err
}

// The path for usual cells agrees with the scanner, and chunks change nothing.
func FuzzRows(f *testing.F) {
	f.Add(sampleRows, uint8(40))
	f.Fuzz(func(t *testing.T, rows string, size uint8) {
		want, wantErr := describeRows(rows, 1<<12)
		got, err := describeRows(rows, 1+int(size))
		if err == nil && wantErr == nil && got != want {
			t.Fatalf("in small chunks got %q, want %q", got, want)
		}
		if strings.Contains(rows, "CDATA") || wantErr != nil {
			return
		}
		if got, err = describeRows(strings.NewReplacer(`<c r=`, `<c  r=`, `<row r=`, `<row  r=`).Replace(rows), 1<<12); err == nil && got != want {
			t.Fatalf("through the scanner got %q, want %q", got, want)
		}
	})
}

// Text comes back as it was written, and a number keeps its value.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"_x0041\x01_x005F_\r\n\uffff", "-0.10000000000000001", "1E+21", `[$-409]d\-mmm"x";@`, "00000_)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if kind, pattern := classifyFormat(text); kind == codeFormat && !strings.HasSuffix(string(appendCode(nil, []byte("7"), pattern)), "7") {
			t.Fatalf("the pattern %q loses a digit", pattern)
		}
		if number, err := appendNumber(nil, []byte(text)); err == nil && len(text) < 300 {
			want, _ := parseFloat([]byte(text))
			if got, err := strconv.ParseFloat(string(number), 64); err != nil || got != want && !math.IsNaN(want) {
				t.Fatalf("%s became %s", text, number)
			}
		}
		if !utf8.ValidString(text) {
			return
		}
		cell := appendTextCell([]byte(`<row r="1"><c r="A1`), generalStyle, []byte(text))
		row := mem.Clone(nil, append(cell, "</row>"...))
		if _, err := libraryTokens(string(row)); err != nil {
			t.Fatalf("%q is not XML: %v", row, err)
		}
		if b := parseRows(nil, row, nil, new(styles)); b.err != nil || !bytes.Equal(b.stored(b.cells[0]), []byte(text)) {
			t.Fatalf("%q did not come back from %q: %v", text, cell, b.err)
		}
	})
}

func TestClassifyFormat(t *testing.T) {
	for want, codes := range map[formatKind][]string{
		plainFormat:     {"General", "Standard", "0", "0.00", "#,##0", "0%", "0.00E+00", "@", `0 "days"`, `0.0\m`, "0 days", "[Red]0", `"$"00`, "[<10]00;0", `_("$"* #,##0_)`, "[Magenta]General", `"TRUE";"TRUE";"FALSE"`},
		dateFormat:      {"m/d/yy", "MMM", "yyyy", "[$-F800]dddd\\, mmmm dd", `yyyy"年"m"月"d"日";@`, "[$-409]d-mmm;@"},
		timestampFormat: {"yyyy-mm-dd hh:mm:ss.000", "d/m h:mm AM/PM"},
		timeFormat:      {"h:mm", "mm:ss.0", "h AM/PM", "[$-F400]h:mm:ss"},
		durationFormat:  {"[h]:mm", "[MM]:SS", "[s].00"},
		codeFormat:      {"00000", "00", "00000-0000", `000\ 00`, "00000_);(00000)"},
	} {
		for _, code := range codes {
			if got, _ := classifyFormat(code); got != want {
				t.Errorf("%s: got kind %d, want %d", code, got, want)
			}
		}
	}
}
