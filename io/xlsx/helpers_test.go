package xlsx_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const (
	sheetPart, stringsPart, mainPart = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/workbook.xml"
	relationshipTypes                = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
)

// A book is the parts of a workbook, by name.
type book map[string]string

// formats are those of the styles from 1 on, by the names that rowsXML takes.
var formats = []struct{ name, code string }{
	{"date", "d/m/yyyy"}, {"stamp", "yyyy-mm-dd hh:mm"}, {"time", "h:mm AM/PM"}, {"hours", "[h]:mm"}, {"zip", "00000"}, {"ssn", `000\-00\-0000`}, {"money", `#,##0.00 "days"`},
}

// newBook returns a workbook whose one sheet, Data, has this XML inside its root.
func newBook(sheet string) book {
	var codes, styles string
	for i, f := range formats {
		codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, 164+i, f.code)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	related := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="%s%s" Target="%s"/>`, id, relationshipTypes, kind, target)
	}
	return book{
		"[Content_Types].xml": "<Types/>",
		"_rels/.rels":         "<Relationships>" + related("a", "officeDocument", mainPart) + "</Relationships>",
		mainPart:              `<workbook><workbookPr/><sheets><sheet name="Data" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": "<Relationships>" + related("a", "worksheet", "worksheets/sheet1.xml") + related("b", "styles", "/xl/styles.xml") +
			related("c", "sharedStrings", "sharedStrings.xml") + related("d", "worksheet", "worksheets/sheet2.xml") + related("e", "chartsheet", "chart.xml") + "</Relationships>",
		"xl/styles.xml": "<styleSheet><numFmts>" + codes + `</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/>` + styles + "</cellXfs></styleSheet>",
		sheetPart:       "<worksheet>" + sheet + "</worksheet>",
	}
}

func (b book) with(part, xml string) book {
	b[part] = xml
	return b
}

func (b book) replacing(part, old, replacement string) book {
	return b.with(part, strings.ReplaceAll(b[part], old, replacement))
}

// grid is a workbook of rowsXML, and of merged ranges.
func grid(rows string, merged ...string) book {
	merges := ""
	for _, ref := range merged {
		merges += `<mergeCell ref="` + ref + `"/>`
	}
	return newBook(rowsXML(rows) + "<mergeCells>" + merges + "</mergeCells>")
}

func raw(rows string) book { return newBook("<sheetData>" + rows + "</sheetData>") }

// rowsXML takes lines of cells between bars: a number, a number@format, text, 'text that
// would be a number, or the XML that follows a cell's reference, after a tilde.
func rowsXML(rows string) string {
	var xml strings.Builder
	for y, line := range strings.Split(rows, "\n") {
		if line == "" {
			continue
		}
		fmt.Fprintf(&xml, `<row r="%d">`, y+1)
		for x, cell := range strings.Split(line, "|") {
			start := fmt.Sprintf(`<c r="%c%d"`, 'A'+x, y+1)
			number, name, _ := strings.Cut(cell, "@")
			style := 1 + slices.IndexFunc(formats, func(f struct{ name, code string }) bool { return f.name == name })
			switch _, err := strconv.ParseFloat(number, 64); {
			case cell == "":
			case cell[0] == '~':
				xml.WriteString(start + " " + cell[1:] + "</c>")
			case err == nil:
				fmt.Fprintf(&xml, `%s s="%d"><v>%s</v></c>`, start, style, number)
			default:
				fmt.Fprintf(&xml, `%s t="inlineStr"><is><t>%s</t></is></c>`, start, strings.TrimPrefix(cell, "'"))
			}
		}
		xml.WriteString("</row>")
	}
	return "<sheetData>" + xml.String() + "</sheetData>"
}

func (b book) zipped(t testing.TB) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(b)) {
		w, err := archive.Create(name)
		must(t, err)
		_, err = w.Write([]byte(b[name]))
		must(t, err)
	}
	must(t, archive.Close())
	return data.Bytes()
}

func (b book) save(t testing.TB) string { return saveAs(t, "book.xlsx", b.zipped(t)) }

func saveAs(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// convert copies files to an output, and returns what it printed and its notes.
func convert(settings flow.Settings, opts table.ReadOptions, output string, paths ...string) (printed, notes string, err error) {
	settings.Note = func(note string) { notes += note + "\n" }
	ctx := flow.WithSettings(context.Background(), settings)
	in, err := table.Open(ctx, paths, opts)
	if err != nil {
		return "", "", err
	}
	defer in.Release()
	var out strings.Builder
	err = table.Write(ctx, in, output, table.WriteOptions{Stdout: &out})
	return out.String(), notes, err
}

// typed returns the types of a table and its rows as CSV, after it has been through Parquet.
func typed(t testing.TB, opts table.ReadOptions, paths ...string) (types, rows string) {
	t.Helper()
	parquet := filepath.Join(t.TempDir(), "typed.parquet")
	_, _, err := convert(flow.Settings{}, opts, parquet, paths...)
	must(t, err)
	in, err := table.NewInput(context.Background(), []string{parquet}, table.ReadOptions{})
	must(t, err)
	defer in.Close()
	for _, c := range in.Schema().Columns {
		types += " " + cast.TypeName(c.Type)
	}
	rows, _, err = convert(flow.Settings{}, table.ReadOptions{}, "-", parquet)
	must(t, err)
	return strings.TrimSpace(types), rows
}

func expect(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.2000q\nwant %.2000q", what, got, want)
	}
}

func expectError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// printed returns the rows of a source as CSV.
func printed(t testing.TB, source plan.Source) string {
	var out strings.Builder
	output, err := table.Output(t.Context(), "-", table.WriteOptions{Stdout: &out})
	must(t, err)
	must(t, plan.Run(t.Context(), source, output))
	return out.String()
}
