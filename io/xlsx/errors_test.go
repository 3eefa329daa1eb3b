package xlsx_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestErrors(t *testing.T) {
	const head, sheet = "k|v\nx|1\n", `book.xlsx, sheet "Data"`
	placeholder := grid(head+"y|~><f>1+1</f><v>0</v>").replacing(mainPart, "</sheets>", `</sheets><calcPr fullCalcOnLoad="1"/>`)
	for _, c := range []struct {
		book    book
		options table.ReadOptions
		want    string
	}{
		{book: grid(head + "y|~><f>1+1</f><v/>"), want: sheet + ", cell B3: its formula has no stored result"},
		{book: grid(`k|~t="str"><f>A1</f>` + "\nx|y"), want: "cell B1: its formula has no stored result"},
		{book: placeholder, want: "cell B3: its formula has no stored result"},
		{book: grid(head + "y|~><v>1,5</v>"), want: `cell B3: it is damaged: "1,5" is stored as a number`},
		{book: grid(head + `y|~t="b"><v>2</v>`), want: `cell B3: it is damaged: "2" is stored as true or false`},
		{book: grid(head + `y|~t="s"><v>0</v>`), want: `cell B3: it is damaged: it refers to the shared string "0", and there are 0`},
		{book: grid(head + `y|~t="x"><v>0</v>`), want: `cell B3: it is damaged: it has the unknown type "x"`},
		{book: grid(head + "y|a\xffb"), want: "cell B3: it is damaged: its text is not UTF-8"},
		{book: grid(head + "y|&nbsp;"), want: `cell B3: it is damaged: its XML has the unknown reference "&nbsp;"`},
		{book: grid("k|v\nx|1.5\ny|'1,234"), want: `cell B3, column "v": "1,234" is text among numbers`},
		{book: grid(head + "y|1.5"), options: table.ReadOptions{CSV: csv.ReadOptions{Types: []string{"v=int64"}}}, want: sheet + `, row 3, column "v": "1.5" does not fit`},
		{book: grid(head).replacing(sheetPart, `"B2"`, `"A2"`), want: "cell A2: it is damaged: its cells are out of order"},
		{book: grid(head).replacing(sheetPart, `"B2"`, `"B3"`), want: "the cell B3 is in another row"},
		{book: grid(head).replacing(sheetPart, `"B2"`, `"XFE2"`), want: `"XFE2" is not a cell within A1:XFD1048576`},
		{book: grid(head).replacing(sheetPart, `2"`, `1"`), want: "row 1: it is damaged: its rows are out of order"},
		{book: grid(head).replacing(sheetPart, "</row></sheetData><mergeCells></mergeCells></worksheet>", ""), want: "row 2: it is damaged: its XML is cut short"},
		{book: grid(head).replacing(sheetPart, "</worksheet>", ""), want: sheet + ": it is damaged: its XML is cut short"},
		{book: grid(head, "A1:?"), want: `it merges "A1:?"`},
		{book: grid(head).replacing(sheetPart, "<worksheet>", `<!DOCTYPE a [<!ENTITY b "c">]><worksheet>`), want: "declares a document type"},
		{book: grid(head).replacing("xl/_rels/workbook.xml.rels", "styles.xml", "gone.xml"), want: `its part "xl/gone.xml" is missing`},
		{book: grid(head), options: table.ReadOptions{XLSX: xlsx.ReadOptions{Range: "B4"}}, want: "XLSX.Range takes two corners"},
		{book: grid(head), options: table.ReadOptions{XLSX: xlsx.ReadOptions{Range: "F5:G9"}}, want: "there are no values in F5:G9"},
		{book: grid(head), options: table.ReadOptions{CSV: csv.ReadOptions{Names: []string{"a"}}}, want: "has 2 columns, and there are 1 names"},
		{book: grid(head).replacing("_rels/.rels", "workbook.xml", "workbook.bin"), want: "a binary Excel workbook (xlsb)"},
		{book: grid(head).with(mainPart, "<document/>"), want: "not a workbook"},
		{book: book{"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": ""}, want: "(ods)"},
	} {
		path := c.book.save(t)
		for _, size := range []int{0, 1} {
			_, _, err := convert(flow.Settings{MorselSize: size}, c.options, "-", path)
			expectError(t, err, c.want)
		}
	}
}

func TestWaysOutOfAFormulaWithNoResult(t *testing.T) {
	path := grid("k|n|v\nx|1|~><f>B2</f>").save(t)
	for _, opts := range []table.ReadOptions{{Select: []string{"k", "n"}}, {XLSX: xlsx.ReadOptions{Range: "A:B"}}} {
		got, _, err := convert(flow.Settings{}, opts, "-", path)
		must(t, err)
		expect(t, "rows", got, "k,n\nx,1\n")
	}
}

func TestCompoundFiles(t *testing.T) {
	var encrypted bytes.Buffer
	must(t, excelize.NewFile().Write(&encrypted, excelize.Options{Password: "secret"}))
	for want, data := range map[string][]byte{"this workbook is encrypted": encrypted.Bytes(), "(xls)": append(bytes.Clone(encrypted.Bytes()[:512]), make([]byte, 2048)...)} {
		_, _, err := convert(flow.Settings{}, table.ReadOptions{}, "-", saveAs(t, "book.xlsx", data))
		expectError(t, err, want)
	}
}

func TestDamagedBytesChangeNoValue(t *testing.T) {
	data := grid("k|v\nx|45322@date").zipped(t)
	for at := 0; at < len(data); at += 7 {
		damaged := bytes.Clone(data)
		damaged[at] ^= 0x10
		source, err := xlsx.NewSource(t.Context(), xlsx.Input{File: bytes.NewReader(damaged), Size: int64(len(damaged))}, xlsx.ReadOptions{}, csv.ReadOptions{})
		if err != nil {
			if strings.Contains(err.Error(), "internal error") {
				t.Fatal(err)
			}
			continue
		}
		expect(t, "rows", printed(t, source), "k,v\nx,2024-01-31\n")
	}
}

func TestLimits(t *testing.T) {
	const memoryLimit = 16 << 20
	long := strings.Repeat("x", 1<<20)
	for want, b := range map[string]book{
		"nests deeper than the limit of 100":                    raw("<row>" + strings.Repeat("<a>", 1<<20)),
		`sharedStrings.xml": its XML nests deeper`:              grid("a").with(stringsPart, "<sst><si>"+strings.Repeat("<r>", 1<<20)),
		"its shared strings take more than the limit of 4.0":    grid("a").with(stringsPart, "<sst>"+strings.Repeat("<si><t>"+long+"</t></si>", 20)+"</sst>"),
		"a text is longer than the limit of 2.0 MiB":            grid("a").with(stringsPart, "<sst><si>"+strings.Repeat("<r><t>"+long+"</t></r>", 20)+"</si></sst>"),
		"row 2: the row is longer than the limit of 2.0 MiB":    grid("a\n" + strings.Repeat(long, 20)),
		"a piece of its XML is longer than the limit":           newBook("<!--" + strings.Repeat(long, 20)),
		"the text of the row is longer than the limit":          raw("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 1000)+"</row>").with(stringsPart, "<sst><si><t>"+long+"</t></si></sst>"),
		"more rows than the limit of 1048576":                   raw(`<row r="1048576"/><row/>`),
		"more cells than the limit of 16384":                    raw("<row>" + strings.Repeat("<c/>", 20_000) + "</row>"),
		"its 2 values are spread over A1:XFD1048576":            raw(`<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`),
		"its merged ranges overlap, or cover more than the lim": grid("a|b\nx|y", strings.Fields(strings.Repeat("A2:B1048576 ", 1000))...),
	} {
		path := b.save(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := convert(flow.Settings{MemoryLimit: memoryLimit}, table.ReadOptions{}, "-", path)
		runtime.ReadMemStats(&after)
		expectError(t, err, want)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*memoryLimit {
			t.Errorf("%s: %d bytes were allocated", want, allocated)
		}
	}
}

// The size that the directory states is refused before anything is inflated, and more than it is never read.
func TestExpansion(t *testing.T) {
	data := grid("k|v\nx|1").zipped(t)
	const sizeBeforeName = 22
	at := bytes.LastIndex(data, []byte(sheetPart)) - sizeBeforeName
	for want, size := range map[string]string{"expands past the limit of 256 MiB": "\x00\x00\x00\x20", "it is damaged": "\x20\x00\x00\x00"} {
		copy(data[at:], size)
		_, _, err := convert(flow.Settings{}, table.ReadOptions{}, "-", saveAs(t, "book.xlsx", data))
		expectError(t, err, want)
	}
}
