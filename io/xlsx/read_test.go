package xlsx_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A reading is a workbook and the CSV that it gives. Without a note it must give none.
type reading struct {
	name       string
	book       book
	csv        csv.ReadOptions
	xlsx       xlsx.ReadOptions
	want, note string
}

// checkReadings reads each in one chunk, and in chunks of a row or a few.
func checkReadings(t *testing.T, readings []reading) {
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			path := r.book.save(t)
			for _, settings := range []flow.Settings{{Threads: 1}, {Threads: 3, MorselSize: 1}, {Threads: 2, MorselSize: 300}} {
				got, notes, err := convert(settings, table.ReadOptions{CSV: r.csv, XLSX: r.xlsx}, "-", path)
				must(t, err)
				expect(t, "rows", got, r.want+"\n")
				if !strings.Contains(notes, r.note) || r.note == "" && notes != "" {
					t.Errorf("got the notes %q, want %q", notes, r.note)
				}
			}
		})
	}
}

func TestXML(t *testing.T) {
	const plain, want = "name|n\nAda|1\nBo|2", "name,n\nAda,1\nBo,2"
	prefixed := grid(plain)
	for part, xml := range prefixed {
		prefixed[part] = regexp.MustCompile(`<(/?)`).ReplaceAllString(xml, "<${1}x:")
	}
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(grid(plain)[sheetPart])
	must(t, err)
	shared := `<sst><si><t>word</t></si><si><r><rPr><b/></rPr><t xml:space="preserve">ri </t></r><r><t>ch</t></r></si>` +
		`<si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh><phoneticPr/></si><si/><si><t>a_x000D_` + "\r\n" + `b &amp; _x005F_x0041_ _xD83D__xDE00_ _xD83D_</t></si></sst>`
	checkReadings(t, []reading{
		{name: "prefixes", book: prefixed, want: want},
		{name: "strict", book: grid(plain).replacing("xl/_rels/workbook.xml.rels", relationshipTypes, "http://purl.oclc.org/ooxml/officeDocument/relationships/"), want: want},
		{name: "UTF-16", book: grid(plain).with(sheetPart, utf16), want: want},
		{name: "indented", book: grid(plain).replacing(sheetPart, "><", ">\n  <").replacing(sheetPart, "<v>", "<v> "), want: want},
		{name: "single quotes", book: grid(plain).replacing(sheetPart, `"`, `'`), want: want},
		{name: "comments", book: grid(plain).replacing(sheetPart, "</row>", "</row><!-- </row></sheetData> --><?pi </row>?>"), want: want},
		{name: "rows of drawings", book: newBook(rowsXML(plain) + "<controls><xdr:row>1</xdr:row><row>2</row></controls>"), want: want},
		{name: "styles in alternatives", want: "k,v\nx,2024-01-31", book: grid("k|v\nx|45322@date").
			replacing("xl/styles.xml", `<xf numFmtId="164"/>`, `<mc:AlternateContent><mc:Choice><xf numFmtId="164"/></mc:Choice><mc:Fallback><xf numFmtId="164"/></mc:Fallback></mc:AlternateContent>`)},
		{name: "styles with no relationship", book: grid("k|v\nx|45322@date").replacing("xl/_rels/workbook.xml.rels", `/styles"`, `/other"`), want: "k,v\nx,2024-01-31"},
		{name: "CDATA", book: grid("a|b\n<![CDATA[</row>&]]>&#x41;&#66;|1"), want: "a,b\n</row>&AB,1"},
		{name: "no references", book: grid(plain).with(sheetPart, regexp.MustCompile(` r="\w+"`).ReplaceAllString(grid(plain)[sheetPart], "")), want: want},
		{name: "some references", book: raw(`<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c><c t="str"><v>c</v></c></row><row><c r="B2"><v>1</v></c><c><v>2</v></c></row><row><c/><c/><c><v>3</v></c></row>`),
			want: "a,b,c\n,1,2\n,,3"},
		{name: "shared strings", book: grid("n|text\n"+`1|~t="s"><v>0</v>`+"\n"+`2|~t="s"><v>1</v>`+"\n"+`3|~t="s"><v>2</v>`+"\n"+`4|~t="s"><v>3</v>`+"\n"+`5|~t="s"><v>4</v>`).with(stringsPart, shared),
			want: "n,text\n1,word\n2,ri ch\n3,東京\n4,\"\"\n5,\"a\r\nb & _x0041_ 😀 _xD83D_\""},
		{name: "inline runs", book: grid("n|text\n" + `1|~t="inlineStr"><is><r><t>a&lt;</t></r><rPh><t>no</t></rPh><r><t>_x0009_b</t></r></is>`), want: "n,text\n1,a<\tb"},
	})
}

func TestValues(t *testing.T) {
	column := func(cells ...string) book { return grid("k|v\nx|" + strings.Join(cells, "\nx|")) }
	rows := func(values ...string) string { return "k,v\nx," + strings.Join(values, "\nx,") }
	checkReadings(t, []reading{
		{name: "numbers", book: column("0.10000000000000001", "19.989999999999998", "0.30000000000000004", "1.0", "2.50", "-0", "1E-3", "1.5E+17", "1E-10", "12345678901234567", "3@money"),
			want: rows("0.1", "19.99", "0.30000000000000004", "1", "2.5", "0", "0.001", "150000000000000000", "1e-10", "12345678901234567", "3")},
		{name: "codes", book: column("501@zip", "123456@zip", "1.5@zip", "-3@zip", "12345678@ssn"), want: rows("00501", "123456", "1.5", "-3", "012-34-5678")},
		{name: "1900", book: column("1@date", "59@date", "60@date", "61@date", "0@date", "45322@date", "45322.75@date", "2958465@date", "2958466@date", "-5@date"),
			want: rows("1900-01-01", "1900-02-28", "1900-02-29", "1900-03-01", "1900-01-00", "2024-01-31", "2024-01-31T18:00:00", "9999-12-31", "2958466", "1899-12-25")},
		{name: "1904", book: column("0@date", "43860@date").replacing(mainPart, "<workbookPr", `<workbookPr date1904="true"`), want: rows("1904-01-01", "2024-01-31")},
		{name: "LibreOffice's days", book: column("16@date", "61@date").replacing(mainPart, "<workbookPr", `<fileVersion appName="Calc"/><workbookPr`), want: rows("1900-01-15", "1900-03-01")},
		{name: "timestamps", book: column("45322@stamp", "45322.333333333336@stamp", "45322.9999999999@stamp", "45322.0000028935@stamp", "45322.5@time"),
			want: rows("2024-01-31T00:00:00", "2024-01-31T08:00:00", "2024-02-01T00:00:00", "2024-01-31T00:00:00.25", "2024-01-31T12:00:00")},
		{name: "times", book: column("0@time", "0.39583333333333331@time"), want: rows("00:00:00", "09:30:00")},
		{name: "durations", book: column("1.5@hours", "0.25@time", "1@time"), want: rows("PT36H", "PT6H", "PT24H")},
		{name: "ISO cells", book: column(`~s="1" t="d"><v>2024-01-31T00:00:00Z</v>`, `~s="2" t="d"><v>2024-01-31T00:00:00</v>`, `~s="3" t="d"><v>1899-12-30T09:30:00</v>`),
			want: rows("2024-01-31", "2024-01-31T00:00:00", "09:30:00")},
		{name: "bools and errors", book: column(`~t="b"><v>1</v>`, `~t="b"><v>0</v>`, `~t="e"><f>1/0</f><v>#DIV/0!</v>`), want: rows("true", "false", "#DIV/0!")},
		{name: "formulas", book: column("~><f>1+1</f><v>2</v>", `~t="str"><f>"a"</f><v>a</v>`, `~t="str"><f>""</f><v></v>`, `~><f t="shared" si="0"/><v>0</v>`), want: rows("2", "a", `""`, "0")},
		{name: "null words", book: column("-", "1", "-1"), csv: csv.ReadOptions{Nulls: []string{"-", "v=-1"}}, want: rows("", "1", "")},
	})
}

func TestLayout(t *testing.T) {
	const sales, summed = "shop|n\nA|1\nB|2", "shop|n\nA|1\nB|2\nTotal|3"
	checkReadings(t, []reading{
		{name: "table off the corner", book: grid("\n\n|shop|n\n|A|1"), want: "shop,n\nA,1"},
		{name: "title", book: grid("Sales in May\n\n|shop|n|m\n|A|1|2", "A1:D1"), want: "shop,n,m\nA,1,2", note: "skipped 2 rows above the header on row 3"},
		{name: "centred title", book: grid("|Sales\n||in May\n\nshop|n|m\nA|1|2"), want: "shop,n,m\nA,1,2", note: "skipped 3 rows"},
		{name: "lone name that is no title", book: grid("|n\n\nA|1\nB|2"), want: "c1,n\nA,1\nB,2", note: "unique"},
		{name: "blank first row", book: grid("' |' \nshop|n\nA|1"), want: "shop,n\nA,1"},
		{name: "skip", book: grid("made by|me\n" + sales), csv: csv.ReadOptions{Skip: new(1)}, want: "shop,n\nA,1\nB,2"},
		{name: "range", book: grid("a|b|c|d\ne|shop|n|f\ng|A|1|h\ni|j|k|l"), xlsx: xlsx.ReadOptions{Range: "$b$2:C3"}, want: "shop,n\nA,1"},
		{name: "open range", book: grid("a|b|c\ne|shop|n\ng|A|1"), xlsx: xlsx.ReadOptions{Range: "B2:C"}, want: "shop,n\nA,1"},
		{name: "no header", book: grid("\n|1|2.5\n|7|3.5"), want: "1,2.5\n7,3.5", note: "row 2 looks like data"},
		{name: "names", book: grid(sales), csv: csv.ReadOptions{Skip: new(1), Names: []string{"a", "b", "c"}, Nulls: []string{"b=2"}}, want: "A,1,\nB,,"},
		{name: "text over numbers", book: grid("'10|'3\n12|5\n14|7"), want: "10,3\n12,5\n14,7"},
		{name: "blank and repeated names", book: grid("a||a\n1|2|3|4"), want: "a,c2,a_2,c4\n1,2,3,4", note: `column 2 is "c2"`},
		{name: "empty rows skipped", book: grid("shop|n\nA|1\n\n|\nB|2\n|"), want: "shop,n\nA,1\nB,2", note: "skipped 2 empty rows"},
		{name: "empty rows copied", book: grid("shop|n\nA|1\n\nB|2\n|"), csv: csv.ReadOptions{Copy: true}, want: "shop,n\nA,1\n,\nB,2", note: "kept 1 empty row"},
		{name: "empty rows kept", book: grid(sales + "\n|"), csv: csv.ReadOptions{EmptyRows: "keep"}, want: "shop,n\nA,1\nB,2\n,"},
		{name: "formatting below", book: grid(sales + "\n\n~s=\"1\">|~s=\"1\">"), want: "shop,n\nA,1\nB,2"},
		{name: "one column", book: grid("n\n1\n\n3"), want: "n\n1\n\n3"},
		{name: "one word, like its header", book: grid("word\nword"), want: "word\nword"},
		{name: "only a header", book: grid("shop|n"), want: "shop,n"},
		{name: "header again", book: grid(sales + "\n" + sales), want: "shop,n\nA,1\nB,2\nA,1\nB,2", note: "skipped 1 row with the header again"},
		{name: "total", book: grid(summed), want: "shop,n\nA,1\nB,2\nTotal,3", note: `sheet "Data", row 4: the last row, "Total", looks like a total`},
		{name: "total kept", book: grid(summed), csv: csv.ReadOptions{Footer: new(0)}, want: "shop,n\nA,1\nB,2\nTotal,3"},
		{name: "total that is a name", book: grid("shop|n\ntotal|1\nB|2\nTotal|3"), want: "shop,n\ntotal,1\nB,2\nTotal,3"},
		{name: "footer", book: grid(sales + "\nTotal|~><f>SUM(B2:B3)</f>\n\n||Source: us"), csv: csv.ReadOptions{Footer: new(2)}, want: "shop,n\nA,1\nB,2"},
		{name: "footer past the header", book: grid(sales), csv: csv.ReadOptions{Footer: new(9)}, want: "shop,n"},
		{name: "units", book: grid("shop|weight\n|kg\nA|1\nB|2"), want: "shop,weight\n,kg\nA,1\nB,2", note: "CSV.HeaderRows 2 joins"},
		{name: "two rows", book: grid("|2022\nshop|n|m\nA|1|2"), csv: csv.ReadOptions{HeaderRows: 2}, want: "shop,2022_n,2022_m\nA,1,2"},
	})
}

func TestMerges(t *testing.T) {
	twoRows := grid("Report\nshop|2022||2023\n|n|m|n|m|note\nA|1|2|3|4|x\nB|5|6|7|8|y", "A1:F1", "A2:A3", "B2:C2", "D2:E2")
	const joined = "shop,2022_n,2022_m,2023_n,2023_m,note\nA,1,2,3,4,x\nB,5,6,7,8,y"
	checkReadings(t, []reading{
		{name: "header", book: twoRows, want: joined, note: "took 2 rows from row 2 as the header"},
		{name: "header given", book: twoRows, csv: csv.ReadOptions{Skip: new(1), HeaderRows: 2}, want: joined},
		{name: "header of one row", book: grid("name||n\nA|B|1\nC|D|2", "A1:B1"), want: "name,name_2,n\nA,B,1\nC,D,2", note: "unique"},
		{name: "label beside data", book: grid("North|A|1\n|B|2\n|C|3", "A1:A3"), csv: csv.ReadOptions{NoHeader: true}, want: "North,A,1\nNorth,B,2\nNorth,C,3"},
		{name: "labels and numbers", book: grid("area|day|shop|rent|'id\nNorth|45322@date|A|100|'7\n||B\n||C\nSouth||D|50|'8", "A2:A4", "B2:B4", "D2:D4", "E2:E4"),
			want: "area,day,shop,rent,id\nNorth,2024-01-31,A,100,7\nNorth,2024-01-31,B,,\nNorth,2024-01-31,C,,\nSouth,,D,50,8"},
		{name: "across", book: grid("a|b|n|m\nx|y|1|2\nclosed\nz|w|5", "A3:D3", "C4:D4"), want: "a,b,n,m\nx,y,1,2\nclosed,closed,,\nz,w,5,"},
		{name: "number in a text column", book: grid("k|n\nA|1\nB|2\n7|3\n|4", "A4:A5"), want: "k,n\nA,1\nB,2\n7,3\n7,4"},
		{name: "past the last value", book: grid("k|n\nA|1", "A2:A3", "B2:B3", "A5:B9"), want: "k,n\nA,1\nA,"},
		{name: "hidden values", book: grid("k|n\nA|1\nold|1", "A2:A3", "B2:B3"), want: "k,n\nA,1\nA,", note: "left out 1 value that merged ranges hide"},
		{name: "begun outside the range", book: grid("k|j|n\nA|x|1\n|y|2\n|z|3", "A2:A4"), xlsx: xlsx.ReadOptions{Range: "A3:C4"}, csv: csv.ReadOptions{NoHeader: true}, want: "A,y,2\nA,z,3"},
	})
}

func TestSheets(t *testing.T) {
	several := func(first string) book {
		return grid(first).with("xl/worksheets/sheet2.xml", grid("b|n\ny|2")[sheetPart]).
			replacing(mainPart, `<sheet name="Data" r:id="a"/>`, `<sheet name="Chart" r:id="e"/><sheet name="3" r:id="a"/><sheet name="R &amp; D" r:id="d"/>`)
	}
	const first, second = "a,n\nx,1", "b,n\ny,2"
	checkReadings(t, []reading{
		{name: "first with data", book: several(`~s="1">`), want: second},
		{name: "others", book: several("a|n\nx|1"), want: first, note: `read the sheet "3", and not "R & D"; XLSX.Sheet`},
		{name: "name", book: several("a|n\nx|1"), xlsx: xlsx.ReadOptions{Sheet: "r & d"}, want: second},
		{name: "position", book: several("a|n\nx|1"), xlsx: xlsx.ReadOptions{Sheet: "2"}, want: first},
		{name: "name before position", book: several("a|n\nx|1"), xlsx: xlsx.ReadOptions{Sheet: "3"}, want: first},
	})
	for sheet, want := range map[string]string{"4": `has no sheet "4"; it has "Chart", "3", "R & D"`, "0": "has no sheet", "Chart": "is a chart", "2": `sheet "3": there are no values`} {
		_, _, err := convert(flow.Settings{}, table.ReadOptions{XLSX: xlsx.ReadOptions{Sheet: sheet}}, "-", several("").save(t))
		expectError(t, err, want)
	}
}

func TestTypes(t *testing.T) {
	comma := csv.ReadOptions{DecimalMark: ','}
	for _, c := range []struct {
		cells, kind, want string
		options           csv.ReadOptions
	}{
		{cells: `1 NA ~t="e"><v>#N/A</v> '2`, kind: "int64", want: "1   2"},
		{cells: "1.234 2.345", kind: "float64", want: "1.234 2.345"},
		{cells: "1.234 2.345", options: comma, kind: "float64", want: "1.234 2.345"},
		{cells: "0.10000000000000001 12.300000000000001", options: csv.ReadOptions{Decimals: true}, kind: "decimal(38,1)", want: "0.1 12.3"},
		{cells: "'1.10 '1.2", kind: "text", want: "1.10 1.2"},
		{cells: "'1\u00a0234.5 '2\u00a0000.0", kind: "text", want: "1\u00a0234.5 2\u00a0000.0"},
		{cells: "'12 '13", kind: "text", want: "12 13"},
		{cells: "'1.234 '2,5", options: csv.ReadOptions{Types: []string{"v=float64"}}, kind: "float64", want: "1234 2.5"},
		{cells: "12345@zip 54321@zip", kind: "text", want: "12345 54321"},
		{cells: "12 '007", kind: "text", want: "12 007"},
		{cells: "12 '1.234", kind: "text", want: "12 1.234"},
		{cells: "1.234 '2,5", kind: "float64", want: "1.234 2.5"},
		{cells: "1.234 '2.5 '1,234", kind: "float64", want: "1.234 2.5 1234"},
		{cells: "1.234 '1.234", options: comma, kind: "float64", want: "1.234 1234"},
		{cells: "1.5 '1,234 word", kind: "text", want: `1.5 "1,234" word`},
		{cells: "45322@date 2024-02-01", kind: "date", want: "2024-01-31 2024-02-01"},
		{cells: "45322@date 01/02/2024", kind: "text", want: "2024-01-31 01/02/2024"},
		{cells: "45322@date 01.02.24", options: csv.ReadOptions{DateFormats: []string{"v=DD.MM.YY"}}, kind: "date", want: "2024-01-31 2024-02-01"},
		{cells: "45322@date 60@date", kind: "text", want: "2024-01-31 1900-02-29"},
		{cells: "45322@date 45322.5@date", kind: "timestamp[us]", want: "2024-01-31T00:00:00 2024-01-31T12:00:00"},
		{cells: "0.25@time 0.5@time", kind: "time", want: "06:00:00 12:00:00"},
		{cells: "1.5@hours 0.5@hours", kind: "duration[ms]", want: "PT36H PT12H"},
		{cells: "1.5@hours 0.5@hours", options: csv.ReadOptions{AllText: true}, kind: "text", want: "PT36H PT12H"},
	} {
		path := grid("k|v\nx|" + strings.ReplaceAll(c.cells, " ", "\nx|")).save(t)
		types, rows := typed(t, table.ReadOptions{CSV: c.options}, path)
		expect(t, c.cells, types, "text "+c.kind)
		expect(t, c.cells, rows, "k,v\nx,"+strings.ReplaceAll(c.want, " ", "\nx,")+"\n")
	}
}

func TestTypesComeFromAllRows(t *testing.T) {
	rows := "k|v" + strings.Repeat("\nx|1", 20_000) + "\nx|1.5"
	types, _ := typed(t, table.ReadOptions{}, grid(rows).save(t))
	expect(t, "types", types, "text float64")
}

func TestMarkOfEachFile(t *testing.T) {
	sheet, text := grid("k|v\nx|1.234").save(t), saveAs(t, "text.csv", []byte("k;v\ny;1.234\nz;2,5\n"))
	for _, mark := range []byte{0, ','} {
		opts := table.ReadOptions{CSV: csv.ReadOptions{DecimalMark: mark}}
		_, rows := typed(t, opts, sheet, text)
		expect(t, fmt.Sprint("sheet first, mark ", mark), rows, "k,v\nx,1.234\ny,1234\nz,2.5\n")
		_, rows = typed(t, opts, text, sheet)
		expect(t, fmt.Sprint("sheet last, mark ", mark), rows, "k,v\ny,1234\nz,2.5\nx,1.234\n")
	}
}
