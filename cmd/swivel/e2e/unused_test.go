package e2e_test

import "testing"

func TestOptionsForAnotherFormatGetANote(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", "k,v\na,1\nb,2\n")
	for flags, note := range map[string]string{
		"-o o.csv --compression gzip":         "--compression is for Parquet, and has no effect on csv; to compress that, end its name or --format in .gz or .zst",
		"-o o.arrow --compression zstd":       "--compression is for Parquet, and has no effect on arrow",
		"-o o.xlsx --excel":                   "--excel is for csv and tsv, and has no effect on xlsx",
		"-o folders --partition-by k --excel": "--excel is for csv and tsv, and has no effect on parquet",
		"-o o.parquet --out-delimiter ;":      "--out-delimiter is for csv and tsv, and has no effect on parquet",
		"-o o.jsonl --write-header":           "--write-header is for csv, tsv and xlsx, and has no effect on jsonl",
		"-o o.parquet --compression zstd":     "",
		"-o o.tsv --excel --write-header":     "",
	} {
		if note != "" {
			note = "note: " + note + "\n"
		}
		f.equal(f.swivel(words("convert t.csv "+flags)...).exits(0).stderr.String(), note)
	}
	f.equal(f.read("o.csv"), f.read("t.csv"))
}
