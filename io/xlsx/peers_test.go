package xlsx_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Each program writes this report: a title, a merged header, a merged label, rich
// text, a code, a missing cell and a missing row.
const (
	reportTypes = "text text date timestamp[us] float64 bool text"
	reportRows  = `area,shop,opened_day,opened_at,sales,open,zip
North,Bold & plain,2024-01-31,2024-01-31T09:30:15,0.1,true,00501
North,,1999-12-31,1999-12-31T23:59:59,1234.5,false,12345
South,Zoë,2024-02-29,2024-02-29T00:00:00,,true,00007
`
)

func checkReport(t *testing.T, path string) {
	t.Helper()
	types, rows := typed(t, table.ReadOptions{}, path)
	expect(t, "types", types, reportTypes)
	expect(t, "rows", rows, reportRows)
}

func excelizeReport(t *testing.T, from1904, streamed bool) string {
	const sheet = "Sheet1"
	f := excelize.NewFile()
	must(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	styled := func(style excelize.Style) func(value any) excelize.Cell {
		id, err := f.NewStyle(&style)
		must(t, err)
		return func(value any) excelize.Cell { return excelize.Cell{StyleID: id, Value: value} }
	}
	day, at, zip := styled(excelize.Style{NumFmt: 14}), styled(excelize.Style{NumFmt: 22}), styled(excelize.Style{CustomNumFmt: new("00000")})
	moments := []time.Time{time.Date(2024, 1, 31, 9, 30, 15, 0, time.UTC), time.Date(1999, 12, 31, 23, 59, 59, 0, time.UTC), time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)}
	midnight := func(i int) time.Time { return moments[i].Truncate(24 * time.Hour) }
	rich := []excelize.RichTextRun{{Text: "Bold", Font: &excelize.Font{Bold: true}}, {Text: " & plain"}}
	rows := [][]any{
		{"Shops by area"}, {},
		{"area", "shop", "opened", nil, "sales", "open", "zip"}, {nil, nil, "day", "at"},
		{"North", rich, day(midnight(0)), at(moments[0]), 0.1, true, zip(501)},
		{nil, nil, day(midnight(1)), at(moments[1]), 1234.5, false, zip(12345)}, {},
		{"South", "Zoë", day(midnight(2)), at(moments[2]), "NA", true, zip(7)},
	}
	merge := func(from, to string) error { return f.MergeCell(sheet, from, to) }
	var stream *excelize.StreamWriter
	if streamed {
		var err error
		stream, err = f.NewStreamWriter(sheet)
		must(t, err)
		merge = stream.MergeCell
	}
	for y, row := range rows {
		for x, value := range row {
			name, _ := excelize.CoordinatesToCellName(x+1, y+1)
			switch cell, isStyled := value.(excelize.Cell); {
			case streamed && x == 0:
				must(t, stream.SetRow(name, row))
			case streamed:
			case isStyled:
				must(t, f.SetCellValue(sheet, name, cell.Value))
				must(t, f.SetCellStyle(sheet, name, name, cell.StyleID))
			case name == "B5":
				must(t, f.SetCellRichText(sheet, name, rich))
			default:
				must(t, f.SetCellValue(sheet, name, value))
			}
		}
	}
	for ref := range strings.FieldsSeq(reportMerges) {
		must(t, merge(ref[:2], ref[3:]))
	}
	if streamed {
		must(t, stream.Flush())
	}
	path := filepath.Join(t.TempDir(), "report.xlsx")
	must(t, f.SaveAs(path))
	return path
}

const reportMerges = "A1:G1 A3:A4 B3:B4 C3:D3 E3:E4 F3:F4 G3:G4 A5:A6"

func TestFromExcelize(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		checkReport(t, excelizeReport(t, from1904, false))
		checkReport(t, excelizeReport(t, from1904, true))
	}
}

const openpyxlReport = `
import sys, datetime as d, openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock, InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904
for name in "1900", "1904", "iso":
    book = openpyxl.Workbook(iso_dates=name == "iso")
    if name == "1904":
        book.epoch = CALENDAR_MAC_1904
    sheet = book.active
    def row(area, shop, at, *rest):
        return [area, shop, at.date(), at, *rest]
    for cells in (["Shops by area"], [], ["area", "shop", "opened", None, "sales", "open", "zip"], [None, None, "day", "at"],
            row("North", CellRichText(TextBlock(InlineFont(b=True), "Bold"), " & plain"), d.datetime(2024, 1, 31, 9, 30, 15), 0.1, True, 501),
            row(None, None, d.datetime(1999, 12, 31, 23, 59, 59), 1234.5, False, 12345), [],
            row("South", "Zoë", d.datetime(2024, 2, 29), "#N/A", True, 7)):
        sheet.append(cells)
    for cell in sheet["G"]:
        cell.number_format = "00000"
    for ref in sys.argv[2].split():
        sheet.merge_cells(ref)
    book.save(f"{sys.argv[1]}/{name}.xlsx")
`

func TestFromOpenpyxl(t *testing.T) {
	python, folder := filepath.Join(os.Getenv("SWIVEL_PEERS"), "python"), t.TempDir()
	if os.Getenv("SWIVEL_PEERS") == "" || exec.Command(python, "-c", "import openpyxl").Run() != nil {
		t.Skip("SWIVEL_PEERS names no python with openpyxl")
	}
	if printed, err := exec.Command(python, "-c", openpyxlReport, folder, reportMerges).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	for _, name := range []string{"1900", "1904", "iso"} {
		checkReport(t, filepath.Join(folder, name+".xlsx"))
	}
}

// LibreOffice opens a workbook from excelize and one from swivel, and saves each as its own.
func TestThroughLibreOffice(t *testing.T) {
	if _, err := exec.LookPath("soffice"); err != nil {
		t.Skip("LibreOffice is not installed")
	}
	const text = `id,big,share,flag,day,seen,clock,text
1,123456789012345,0.1,true,2024-01-31,2024-01-31T09:30:00.25,09:30:00,=1+1
2,1234567890123456,-0.0000001,false,1899-12-25,1900-03-01T00:00:00,23:59:59.999," a & <b>, _x0041_ "
3,,1234.5,,9999-12-31,,,"Zoë 😀
'00501"
`
	ours, err := written(t, flow.Settings{}, text)
	must(t, err)
	folder := t.TempDir()
	office := exec.Command("soffice", "-env:UserInstallation=file://"+t.TempDir(), "--headless", "--convert-to", "xlsx", "--outdir", folder, ours, excelizeReport(t, true, false))
	if printed, err := office.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	checkReport(t, filepath.Join(folder, "report.xlsx"))
	types, rows := typed(t, table.ReadOptions{}, filepath.Join(folder, "out.xlsx"))
	expect(t, "types", types, "int64 int64 float64 bool date timestamp[us] time text")
	expect(t, "rows", rows, text)
}
