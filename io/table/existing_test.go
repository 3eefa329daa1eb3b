package table_test

import (
	"os"
	"testing"

	"github.com/swivel-etl/swivel/io/csv"
)

func replacing(format string) writing {
	return writing{PartitionBy: []string{"k"}, Format: format, IfExists: "replace"}
}

func TestReplaceFindsTheFolderOfAValue(t *testing.T) {
	for _, c := range []struct {
		typeName, value, folder string
		same                    bool
	}{
		{"float64", "1", "1.0", true},
		{"float64", "1.234", "1.2340", true},
		{"float64", "0", "-0", false},
		{"decimal(9,2)", "1.5", "1.5", true},
		{"int64", "1", "01", true},
		{"int64", "1", "1.5", false},
		{"bool", "true", "True", true},
		{"time", "10:00:00", "10%3A00%3A00.000000", true},
		{"date", "2024-01-01", "2024-01-01 10%3A00%3A00", false},
		{"timestamp[us]", "2024-01-01T10:00:00", "2024-01-01%2010%3A00%3A00.000000", true},
		{"timestamp[ms]", "2024-01-01T10:00:00", "2024-01-01 10%3A00%3A00.000001", false},
		{"timestamp[us,UTC]", "2024-01-01T10:00:00Z", "2024-01-01 11%3A00%3A00%2B01", true},
		{"text", "1", "1.0", false},
		{"text", "7", "007", false},
		{"text", "__HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__", false},
	} {
		t.Run(c.typeName+" "+c.folder, func(t *testing.T) {
			old := "t/k=" + c.folder + "/part-0.csv"
			d := newDesk(t, files{"new.csv": "k,v\n" + c.value + ",new\n", old: "v\nold\n"})
			declared := reading{CSV: csv.ReadOptions{Types: []string{"k=" + c.typeName}}}
			d.must(d.copy("new.csv", declared, "new.parquet", writing{}))
			d.must(d.copy("new.parquet", declared, "t", replacing("csv")))
			inOld, all := "v\nold\n", "new\nold\nv\n"
			if c.same {
				inOld, all = "v\nnew\n", "new\nv\n"
			}
			d.equal(d.get(old), inOld)
			d.equal(sortedLines(d.text("t", reading{Select: []string{"v"}})), all)
		})
	}
}

func TestTwoFoldersOfOneValue(t *testing.T) {
	d := newDesk(t, files{"new.jsonl": `{"k":7,"v":"new"}`, "t/k=007/part-0.csv": "v\na\n", "t/k=7/part-0.csv": "v\nb\n"})
	write := replacing("csv")
	d.fails(d.copy("new.jsonl", reading{}, "t", write), "k=007 and k=7 stand for one value")
	write.IfExists = "append"
	d.must(d.copy("new.jsonl", reading{}, "t", write))
	d.equal(d.text("t", reading{}), "v,k\na,007\nb,7\nnew,7\n")
}

func TestKeysStayInFilesThatHaveThem(t *testing.T) {
	d := newDesk(t, files{"old.csv": "k,v\n1.0,old\n", "new.csv": "v,k\na,1\nb,1.00\nc,2.50\n"})
	d.must(os.MkdirAll("t/k=1.0", 0o777))
	d.convert("old.csv", "t/k=1.0/00000000.parquet")
	d.must(d.copy("new.csv", reading{}, "t", replacing("")))
	d.equal(d.listing(), "new.csv old.csv t/k=1.0/part-0.parquet t/k=2.5/part-0.parquet")
	d.equal(d.text("t/k=1.0/part-0.parquet", reading{}), "k,v\n1,a\n1,b\n")
	d.equal(d.types("t", reading{}), "float64 text")
}

func TestAddedFilesHaveAHeader(t *testing.T) {
	d := newDesk(t, files{"new.csv": "a,p,q\n", "t/k=a/part-0.csv": "x,y\nm,n\n"})
	read := reading{CSV: csv.ReadOptions{Names: []string{"k", "x", "y"}}}
	write := writing{PartitionBy: []string{"k"}, Format: "csv", IfExists: "append"}
	d.must(d.copy("new.csv", read, "t", write))
	write.CSV.Header = new(false)
	d.misused(d.copy("new.csv", read, "t", write), "leave out CSV.Header=false")
	d.equal(d.text("t", reading{}), "x,y,k\nm,n,a\np,q,a\n")
}

func TestAddingToAFolderWithNoRows(t *testing.T) {
	d := newDesk(t, files{"new.csv": "k,v\na,1\n", "emptied/k=b/_SUCCESS": "", "delta/_delta_log/00000000000000000000.json": "{}"})
	d.must(d.copy("new.csv", reading{}, "emptied", replacing("")))
	d.equal(d.text("emptied", reading{}), "v,k\n1,a\n")
	d.fails(d.copy("new.csv", reading{}, "delta", replacing("")), "Delta Lake")
}
