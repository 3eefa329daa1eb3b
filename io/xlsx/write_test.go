package xlsx_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// written returns the path of the workbook that CSV is converted to.
func written(t *testing.T, settings flow.Settings, text string) (path string, err error) {
	path = filepath.Join(t.TempDir(), "out.xlsx")
	_, _, err = convert(settings, table.ReadOptions{CSV: csv.ReadOptions{Header: true, Copy: true}}, path, saveAs(t, "in.csv", []byte(text)))
	return path, err
}

func TestWrittenCells(t *testing.T) {
	const asText, asNumber, asBool = excelize.CellTypeInlineString, excelize.CellTypeUnset, excelize.CellTypeBool
	cases := []struct {
		value, stored string
		kind          excelize.CellType
	}{
		{"999999999999999", "999999999999999", asNumber},
		{"-1000000000000000", "-1000000000000000", asText},
		{"0.30000000000000004", "0.30000000000000004", asNumber},
		{"0.12345678901234567891", "0.12345678901234567891", asText},
		{"1234567890123456.5", "1234567890123456.5", asText},
		{"1e+300", "1e+300", asNumber},
		{"NaN", "NaN", asText},
		{"-Inf", "-Inf", asText},
		{"true", "1", asBool},
		{"2024-01-31", "45322", asNumber},
		{"1900-02-28", "1900-02-28", asText},
		{"2024-01-31T18:00:00", "45322.75", asNumber},
		{"2024-01-31T18:00:00.000001", "2024-01-31T18:00:00.000001", asText},
		{"2024-01-31T18:00:00Z", "2024-01-31T18:00:00Z", asText},
		{"06:00:00", "0.25", asNumber},
		{"00501", "00501", asText},
		{"=1+1", "=1+1", asText},
		{" <a> & _x0041_ \x01 ", " <a> & _x0041_ \x01 ", asText},
	}
	var names, values []string
	for i, c := range cases {
		names, values = append(names, fmt.Sprint("=n", i)), append(values, c.value)
	}
	text := strings.Join(names, ",") + "\n" + strings.Join(values, ",") + "\n"
	path, err := written(t, flow.Settings{}, text)
	must(t, err)
	f, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true})
	must(t, err)
	rows, err := f.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	must(t, err)
	for i, c := range cases {
		cell := fmt.Sprintf("%c2", 'A'+i)
		kind, _ := f.GetCellType("Sheet1", cell)
		formula, _ := f.GetCellFormula("Sheet1", cell)
		expect(t, c.value, fmt.Sprint(rows[0][i], rows[1][i], kind, formula), fmt.Sprint(names[i], c.stored, c.kind, ""))
	}
	if panes, err := f.GetPanes("Sheet1"); err != nil || !panes.Freeze || panes.YSplit != 1 {
		t.Errorf("the header is not frozen: %+v, %v", panes, err)
	}
	got, _, err := convert(flow.Settings{}, table.ReadOptions{}, "-", path)
	must(t, err)
	expect(t, "read back", got, text)
}

// randomTable is CSV as swivel writes it, with a column of each kind of cell.
func randomTable(rows int) string {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "😀", " ", "<", "&", "_x000D", "_x1", "_", "\x02", "\r", "\n", "\t", "=", "'", "\uffff", "]]>"}
	var text strings.Builder
	text.WriteString("id,big,share,flag,day,seen,clock,text\n")
	for i := range rows {
		var word string
		for range r.IntN(6) {
			word += pieces[r.IntN(len(pieces))]
		}
		seen := time.UnixMilli(r.Int64N(2e13) - 3e12).UTC()
		cells := []string{fmt.Sprint(i), fmt.Sprint(r.Int64() >> r.IntN(63)), fmt.Sprint(1 + r.Float64()), fmt.Sprint(r.IntN(2) == 0),
			seen.Format(time.DateOnly), seen.Format("2006-01-02T15:04:05.999"), seen.Format("15:04:05.999"), `"` + word + "\n" + word + `"`}
		cells[1+r.IntN(len(cells)-1)] = ""
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

func TestRoundTripWithTheSameBytes(t *testing.T) {
	text := randomTable(5000)
	var first []byte
	for _, settings := range []flow.Settings{{Threads: 1}, {Threads: 4, MorselSize: 5000}} {
		path, err := written(t, settings, text)
		must(t, err)
		data, err := os.ReadFile(path)
		must(t, err)
		if first != nil && !bytes.Equal(data, first) {
			t.Error("the bytes depend on the threads")
		}
		first = data
		types, rows := typed(t, table.ReadOptions{}, path)
		expect(t, "types", types, "int64 int64 float64 bool date timestamp[us] time text")
		expect(t, "rows", rows, text)
	}
}

func TestWhatASheetCannotHold(t *testing.T) {
	wide := make([]string, 1<<14+1)
	for i := range wide {
		wide[i] = fmt.Sprint("n", i)
	}
	for want, text := range map[string]string{
		"more rows than the 1048576":            "n\n" + strings.Repeat("\n", 1<<20),
		"16385 columns are more than the 16384": strings.Join(wide, ",") + "\n",
		"has 32768 characters":                  "text\n" + strings.Repeat("😀", 1<<14) + "\n",
		"as a name":                             strings.Repeat("a", 1<<15) + "\n",
	} {
		path, err := written(t, flow.Settings{}, text)
		expectError(t, err, want)
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
			t.Errorf("%s: %s was left", want, left[0].Name())
		}
	}
	for _, text := range []string{"n\n" + strings.Repeat("\n", 1<<20-1), strings.Join(wide[1:], ",") + "\n", "text\n" + strings.Repeat("é", 1<<15-1) + "\n"} {
		_, err := written(t, flow.Settings{}, text)
		must(t, err)
	}
}
