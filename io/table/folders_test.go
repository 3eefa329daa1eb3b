package table_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/csv"
)

func (d *desk) collectNotes() *[]string {
	notes := new([]string)
	d.Note = func(text string) { *notes = append(*notes, text) }
	return notes
}

func TestManagedFoldersAreRefused(t *testing.T) {
	for log, want := range map[string]string{
		"_delta_log/00000000000000000000.json": "Delta Lake", ".hoodie/hoodie.properties": "Hudi", "_spark_metadata/0": "Spark stream",
		"metadata/v3.metadata.json": "Iceberg", "metadata/00001-7f3a.gz.metadata.json": "Iceberg",
	} {
		d := newDesk(t, files{"lake/t/" + log: "{}", "lake/t/data/k=1/a.csv": "v\n1\n", "lake/plain/a.csv": "v\n2\n"})
		from := []string{"lake/t", "lake", ".", "lake/t/data", "lake/t/data/k=1", "lake/t/**/*.csv", "lake/*/data/*/a.csv", "lake/t/data/k=1/*", "l*"}
		if d.must(os.Mkdir("links", 0o777)); os.Symlink("../lake/t/data", "links/data") == nil {
			from = append(from, "links", "links/data", "links/data/*/*.csv")
		}
		for _, path := range from {
			d.fails(d.failure(path, reading{}), want, "name the files")
		}
		d.equal(d.text("lake/t/data/k=1/a.csv", reading{})+d.text("lake/plain", reading{})+d.text("lake/*/a.csv", reading{}), "v\n1\nv\n2\nv\n2\n")
		t.Chdir("lake/t/data")
		d.fails(d.failure(".", reading{}), want)
	}
	d := newDesk(t, files{"t/metadata/visits.metadata.json": "{}", "t/_delta_log": "", "t/data/a.csv": "v\n1\n", "u/metadata/a.csv": "v\n2\n"})
	d.equal(d.text("t/data u", reading{}), "v\n1\n2\n")
}

func TestGzipPaddedWithZeros(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	first, second := gzipped("v\n1\n"), gzipped("2\n")
	d := newDesk(t, nil)
	for _, data := range []string{first + second + zeros(1), first + second + zeros(100_000), first + zeros(500) + gzipped("") + second + zeros(9)} {
		d.put("in", data)
		d.equal(d.text("in", reading{}), "v\n1\n2\n")
	}
	d.put("in", first+zeros(20)+"this is not a member")
	d.fails(d.failure("in", reading{}), "damaged")
	d.put("in", first+zeros(20)+second[:len(second)-1])
	d.fails(d.failure("in", reading{}), "cut short")
}

func TestEmptyInputIsAnError(t *testing.T) {
	d := newDesk(t, files{"d/none": "", "d/none.gz": gzipped(""), "d/rows": "v\n1\n", "blank": "\n\n", "head": "v\n", "good.parquet": "old"})
	for _, from := range []string{"-", "d/none", "d/none.gz", "d/none*", "d/rows d/none", "d/rows -"} {
		for _, names := range [][]string{nil, {"v"}} {
			read := reading{Stdin: strings.NewReader(""), CSV: csv.ReadOptions{Names: names}}
			d.fails(d.copy(from, read, "good.parquet", writing{}), "it is empty")
		}
	}
	d.fails(d.copy("blank", reading{}, "good.parquet", writing{}), "no header and no rows")
	d.equal(d.get("good.parquet"), "old")

	notes := d.collectNotes()
	for _, name := range []string{"o.csv", "o.csv.gz", "o.parquet", "o.arrows"} {
		d.convert("head", name)
		d.equal(d.text(name, reading{}), "v\n")
	}
	d.equal(d.text("d", reading{}), "v\n1\n")
	d.equal(strings.Join(*notes, "\n"), strings.ReplaceAll("passed over 2 empty files, such as d/none", "/", string(os.PathSeparator)))
}

func TestHiveFolderNames(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Hive escapes more on Windows")
	}
	for value, want := range map[string]string{
		"Zürich": "Zürich", "a b+c,(d)&é.": "a b+c,(d)&é.", "..": "..", "../../up": "..%2F..%2Fup", "/etc": "%2Fetc", `..\c:`: "..%5Cc%3A",
		"50%": "50%25", "%41": "%2541", "#'*=?[]^{}": "%23%27%2A%3D%3F%5B%5D%5E%7B}", "a\tb\n\x7f\x01": "a%09b%0A%7F%01",
		"null": "%6Eull", "a._COPYING_": "a._COPYING%5F",
	} {
		d := newDesk(t, nil)
		read := reading{Stdin: strings.NewReader("v,Order Date\n1,\"" + value + "\"\n")}
		d.must(d.copy("-", read, "t", writing{PartitionBy: []string{"2"}}))
		d.equal(d.listing(), "t/Order Date="+want+"/part-0.parquet")
		d.equal(strings.ReplaceAll(d.text("t", reading{}), `"`, ""), "v,Order Date\n1,"+value+"\n")
	}
	d := newDesk(t, nil)
	const text = "v,../a,_k\n1,x,y\n"
	d.must(d.copy("-", reading{Stdin: strings.NewReader(text)}, "t", writing{PartitionBy: []string{"2:3"}}))
	d.equal(d.listing(), "t/%2E.%2Fa=x/_k=y/part-0.parquet")
	d.equal(d.text("t", reading{})+d.text("t/**/*.parquet", reading{}), text+text)
}

func TestEmptyKeyJoinsNullWithANote(t *testing.T) {
	d := newDesk(t, files{"in.csv": "v,k\n1,\n2,\"\"\n3,a\n4,\n", "clean.csv": "v,k\n1,\n3,a\n"})
	notes := d.collectNotes()
	d.must(d.copy("clean.csv", reading{}, "clean", writing{PartitionBy: []string{"k"}}))
	d.equal(strings.Join(*notes, "\n"), "")
	d.must(d.copy("in.csv", reading{}, "t", writing{Format: "csv", PartitionBy: []string{"k"}}))
	d.equal(d.get("t/k=__HIVE_DEFAULT_PARTITION__/part-0.csv"), "v\n1\n2\n4\n")
	if len(*notes) != 1 || !strings.Contains((*notes)[0], `empty text in "k" reads back as null`) {
		t.Errorf("the notes are %q", *notes)
	}
}

// The first release escaped all but ASCII letters, digits and -_., and wrote k= for empty text.
func TestFoldersOfTheFirstReleaseReadTheSame(t *testing.T) {
	contents := files{}
	for i, value := range []string{"", "%4EULL", "%5F_HIVE_DEFAULT_PARTITION__", "..%2Fa%20b%2E", "50%25%2B", "Z%C3%BCrich", "__HIVE_DEFAULT_PARTITION__"} {
		contents["t/%5Fk=x/Order%20Date="+value+"/part-0.csv"] = "v\n" + string(rune('1'+i)) + "\n"
	}
	d := newDesk(t, contents)
	d.equal(sortedLines(d.text("t", reading{})),
		"1,x,\"\"\n2,x,NULL\n3,x,__HIVE_DEFAULT_PARTITION__\n4,x,../a b.\n5,x,50%+\n6,x,Zürich\n7,x,\nv,_k,Order Date\n")
}

func TestRowOfNullsInAHiveFolderIsARow(t *testing.T) {
	for _, text := range []string{"a,b,k\n,,x\n1,2,y\n,,y\n,,z\n,,z\n3,4,z\n", "a,k\n,x\n1,y\n,y\n,z\n,z\n3,z\n"} {
		for _, format := range []string{"csv", "tsv.gz"} {
			d := newDesk(t, files{"in.csv": text})
			d.must(d.copy("in.csv", reading{}, "t", writing{Format: format, PartitionBy: []string{"k"}}))
			notes := d.collectNotes()
			d.equal(d.text("t", reading{})+strings.Join(*notes, "\n"), text)
		}
	}
}
