package xlsx_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// BenchmarkBesideExcelize writes and reads the same cells on one thread. The writer of
// swivel also has to parse them from CSV.
func BenchmarkBesideExcelize(b *testing.B) {
	const rows, sheet = 20_000, "Sheet1"
	one, path := flow.Settings{Threads: 1}, filepath.Join(b.TempDir(), "out.xlsx")
	text := saveAs(b, "in.csv", []byte("a,b,c,d,e\n"+strings.Repeat("12345,997.4,some words,true,2024-01-31\n", rows)))
	values := []any{12345, 997.4, "some words", true, time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)}
	run := func(name string, job func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, job())
			}
		})
	}
	copyFile := func(from, to string) func() error {
		return func() error {
			_, _, err := convert(one, table.ReadOptions{}, to, from)
			return err
		}
	}
	must(b, copyFile(text, path)())
	run("write/swivel", copyFile(text, path))
	run("write/excelize", func() error {
		f := excelize.NewFile()
		stream, err := f.NewStreamWriter(sheet)
		must(b, err)
		for y := range rows {
			name, _ := excelize.CoordinatesToCellName(1, y+1)
			must(b, stream.SetRow(name, values))
		}
		must(b, stream.Flush())
		return f.Write(io.Discard)
	})
	run("read/swivel", copyFile(path, "-"))
	run("read/excelize", func() error {
		f, err := excelize.OpenFile(path)
		must(b, err)
		_, err = f.GetRows(sheet, excelize.Options{RawCellValue: true})
		return err
	})
}
