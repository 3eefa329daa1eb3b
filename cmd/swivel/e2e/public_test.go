package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCSVSpectrum(t *testing.T) {
	t.Parallel()
	root := filepath.Join(requireEnv(t, "SWIVEL_TEST_DATA"), "csv-spectrum")
	paths, _ := filepath.Glob(filepath.Join(root, "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no files in", root)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			answer, err := os.ReadFile(filepath.Join(root, "json", name+".json"))
			f.check(err)
			var want []map[string]string
			f.check(json.Unmarshal(answer, &want))
			f.output("convert", path, "-o", "t.parquet")
			for _, input := range []string{path, "t.parquet"} {
				// encoding/csv turns CRLF inside quotes into LF.
				rows := f.parse(strings.ReplaceAll(f.output("convert", input), "\r", "<CR>"))
				got := each(rows[1:], func(row []string) map[string]string {
					record := map[string]string{}
					for i, cell := range row {
						record[rows[0][i]] = strings.ReplaceAll(cell, "<CR>", "\r")
					}
					return record
				})
				f.equal(fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
			}
		})
	}
}

func TestPublicFiles(t *testing.T) {
	t.Parallel()
	root := requireEnv(t, "SWIVEL_TEST_DATA")
	const anyNumber = -1
	for _, c := range []struct {
		file, command        string
		rows, columns, nulls int
		// types is the start of the list of types, and row that of one row.
		types, row string
	}{
		{"real/stackoverflow_languages_first20000.csv", "explode -c 2 --sep ;", 100_735, 2, anyNumber, "int64 text", "1,JavaScript\n"},
		{"real/stackoverflow_languages_first20000.csv", "explode -c 2 --sep ; --drop-empty then distinct -c 2", 1, 1, 0, "int64", "28\n"},
		{"real/worldbank_population.csv", "convert", 264, 62, anyNumber, "text text text text int64 int64", `Aruba,ABW,"Population, total",SP.POP.TOTL,54211,`},
		{"real/btw17_strukturdaten_cp1252.csv", "convert --encoding windows-1252 --skip 8 --null .", 316, 52, anyNumber, "text int64 text int64" + strings.Repeat(" float64", 8), "Schleswig-Holstein,1,Flensburg – Schleswig,130,2128.1,282.8,"},
		{"real/nhs_mental_health_utf16le.csv", "convert", 327, 19, anyNumber, "text text text text" + strings.Repeat(" int64", 15), "5C1,Enfield PCT,"},
		{"real/bls_county_unemployment_fips.csv", "convert", 3219, 9, 0, "text text text text int64 int64 int64 int64 float64", `CN0100100000000,01,001,"Autauga County, AL",2016,25649,24297,1352,5.3` + "\n"},
		{"real/volcanoes_latin1.csv", "convert --encoding latin1", 1571, 10, anyNumber, "text text text text float64 float64 int64", "1508-012,Cayutué-La Viguería,Chile,"},
		{"real/earthquakes_cr_only.csv", "convert", 3502, 18, anyNumber, "text text text text text text" + strings.Repeat(" float64", 12), `"New Caledonia:  Noumea; Vanuatu:  Port-Vila, 1995",`},
		{"real/oecd_unemployment_long.csv", "pivot --by LOCATION --on TIME --values Value", 24, 1 + 239, 4, "text float64", "AUT,4.9,4.8,"},
		{"tidyr/billboard.csv", "unpivot -c wk1:wk76 --drop-nulls", 5307, 7, 0, "int64 text text text date text int64", "2000,2 Pac,Baby Don't Cry (Keep...,4:22,2000-02-26,wk7,99\n"},
		{"tidyr/who.csv", "unpivot --keep 1:4 --drop-nulls --pattern new_?(?P<diagnosis>.*)_(?P<sex>.)(?P<age>.*)", 76_046, 8, 0, "text text text int64 text text text int64", "Namibia,NA,NAM,1995,sp,m,014,"},
		{"tidyr/us_rent_income.csv", "pivot --on variable --values estimate,moe", 52, 6, 2, "text text int64 int64 int64 int64", "01,Alabama,24476,136,747,3\n"},
		{"tidyr/fish_encounters.csv", "pivot --on station --values seen --column-order first-seen", 19, 1 + 11, 19*11 - 114, "int64 int64", "4842,1,1,1,1,1,1,1,1,1,1,1\n"},
		{"tidyr/world_bank_pop.csv", "unpivot --keep country,indicator --name-col year then pivot --on indicator --values value", 266 * 18, 6, anyNumber, "text int64 float64 float64", "ABW,2000,"},
		{"tidyr/relig_income.csv", "unpivot --keep religion", 180, 3, 0, "text text int64", "Agnostic,Don't know/refused,96\n"},
	} {
		t.Run(filepath.Base(c.file), func(t *testing.T) {
			f := newFolder(t)
			f.output(append(slices.Insert(words(c.command), 1, filepath.Join(root, c.file)), "-o", "t.parquet")...)
			text := f.output("convert", "t.parquet")
			rows, nulls := f.parse(text), 0
			for _, cell := range slices.Concat(rows...) {
				if cell == "" {
					nulls++
				}
			}
			if len(rows)-1 != c.rows || len(rows[0]) != c.columns || c.nulls != anyNumber && nulls != c.nulls {
				t.Errorf("%d rows, %d columns and %d nulls; want %d, %d and %d", len(rows)-1, len(rows[0]), nulls, c.rows, c.columns, c.nulls)
			}
			if types := f.types("convert", "t.parquet"); !strings.HasPrefix(types, c.types) {
				t.Errorf("the types are %s; want %s", types, c.types)
			}
			if !strings.Contains(text, "\n"+c.row) {
				t.Errorf("no row starts with %q in\n%.600s", c.row, text)
			}
		})
	}
}

func TestAmbiguousPublicFilesNameTheFlag(t *testing.T) {
	t.Parallel()
	f, root := newFolder(t), filepath.Join(requireEnv(t, "SWIVEL_TEST_DATA"), "real")
	f.swivel("convert", filepath.Join(root, "volcanoes_latin1.csv"), "-o", "t.parquet").exits(1, "line 228", "--encoding")
	convert := []string{"convert", filepath.Join(root, "btw17_strukturdaten_cp1252.csv"), "-o", "t.parquet"}
	f.swivel(convert...).exits(1, "--encoding")
	f.swivel(append(convert, "--encoding", "windows-1252")...).exits(0, "--skip")
	f.swivel(append(convert, "--encoding", "windows-1252", "--skip", "8")...).exits(0, "--null")
}
