package table_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/table"
)

func TestOutputIsCheckedAtOnce(t *testing.T) {
	d := newDesk(t, files{"full/x": "", "file": ""})
	try := func(path string, opts writing) error {
		_, err := table.Output(t.Context(), path, opts)
		return err
	}
	by := writing{PartitionBy: []string{"k"}}
	d.misused(try("o.ods", writing{}), "--format")
	d.misused(try("o.csv", writing{Format: "xml"}), "--format")
	d.misused(try("o.parquet.gz", writing{}), "--compression")
	d.misused(try("-", by), "--partition-by")
	d.fails(try("gone/o.csv", writing{}), "gone/o.csv", "create its folder")
	d.fails(try("file/o.csv", writing{}), "cannot write file/o.csv", "another path")
	d.fails(try("full", writing{Format: "csv"}), "is a folder")
	d.fails(try("full", by), "not empty")
	d.fails(try("file", by), "it is a file")
	d.must(errors.Join(try("o.txt", writing{Format: "TSV"}), try("new", by)))
	d.equal(d.listing(), "file full/x")
}

func TestCompressedBytesIgnoreThreads(t *testing.T) {
	text := numbers(350000, 10)
	d := newDesk(t, files{"in.csv": text})
	for _, name := range []string{"o.csv.zst", "o.csv.gz"} {
		d.Threads = 1
		d.convert("in.csv", name)
		first := d.get(name)
		d.Threads = 4
		d.convert("in.csv", name)
		if d.get(name) != first {
			t.Errorf("%s depends on the threads", name)
		}
	}
	member, err := gzip.NewReader(strings.NewReader(d.get("o.csv.gz")))
	d.must(err)
	member.Multistream(false)
	plain, err := io.ReadAll(member)
	d.must(err)
	d.equal(string(plain), text)
	d.convert("o.csv.zst", "large.csv") // long enough for space to be reserved
	d.equal(d.get("large.csv"), text)
}

func TestOutputsAreAllOldOrAllNew(t *testing.T) {
	for name, end := range map[string]func() error{
		"a step fails":     func() error { return io.ErrShortWrite },
		"a place is taken": func() error { return os.Mkdir("last.csv", 0o777) },
		"a signal":         func() error { storage.AbortAll(); return nothing() },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, files{"in.csv": numbers(100, 3), "old.csv": "old"})
			err := d.run("in.csv", reading{}, d.output("old.csv"), d.output("new.csv.gz"), d.output("hive", "k"), d.output("last.csv"), hook(nothing, end))
			if err == nil {
				t.Error("the run succeeded")
			}
			d.must(os.RemoveAll("last.csv"))
			d.equal(d.listing()+" "+d.get("old.csv"), "in.csv old.csv old")
		})
	}
}

func TestOutputThatIsAnInputOrNamedTwice(t *testing.T) {
	d := newDesk(t, files{"d/in.csv": "v\n1\n"})
	d.must(os.Link("d/in.csv", "link.csv"))
	d.misused(storage.CheckPaths(t.Context(), []string{"d"}, []string{"link.csv"}), "also the input")
	d.misused(storage.CheckPaths(t.Context(), []string{"*/*.csv"}, []string{"d/../d/in.csv"}), "also the input")
	d.misused(storage.CheckPaths(t.Context(), nil, []string{"o.csv", "./d/../o.csv"}), "same file")
	d.misused(storage.CheckPaths(t.Context(), nil, []string{"hive", "hive/o.csv"}), "inside")
	d.misused(storage.CheckPaths(t.Context(), nil, []string{"-", "-"}), "standard output")
	d.must(storage.CheckPaths(t.Context(), []string{"d"}, []string{"o.csv", "d/o.csv"}))
	d.misused(d.copy("d", reading{}, "d/in.csv", writing{}), "also the input")
	d.misused(d.run("d", reading{}, d.output("o.csv"), d.output("o.csv")), "twice")
	d.must(new(table.Survey).Save(t.Context(), "schema.json"))
	d.equal(d.listing()+" "+d.get("schema.json")[:1], "d/in.csv link.csv schema.json {")
}

func TestHiveValuesComeBackUnchanged(t *testing.T) {
	text := "v,_k\n1,007\n2,NA\n3,../up\n4,\n6,__HIVE_DEFAULT_PARTITION__\n7,a=b%20 é.\n8,NULL\n9,007\n"
	d := newDesk(t, files{"in.csv": text, "typed.csv": "v,n,day,x\n1,10,2024-01-31,1.10\n2,,2024-02-01,1.1\n"})
	for _, format := range []string{"", "csv", "arrow", "tsv.gz"} {
		d.must(d.copy("in.csv", reading{}, "out"+format, writing{Format: format, PartitionBy: []string{"_k"}}))
		d.equal(sortedLines(d.text("out"+format, reading{})), sortedLines(text))
	}
	d.equal(d.get("outcsv/_k=007/part-0.csv")+d.get("outcsv/_k=..%2Fup/part-0.csv"), "v\n1\n9\nv\n3\n")

	d.must(os.Mkdir("t", 0o777))
	d.must(d.copy("typed.csv", reading{}, "t", writing{PartitionBy: []string{"n:x"}}))
	d.equal(d.text("t", reading{}), d.get("typed.csv"))
	d.equal(d.types("t/**/*.parquet", reading{}), "int64 int64 date text")
	d.equal(d.types("t", reading{CSV: csv.ReadOptions{Types: []string{"n=int16"}}}), "int64 int16 date text")
	d.equal(d.text("t/n=10", reading{}), "v,day,x\n1,2024-01-31,1.10\n")
	d.misused(d.copy("in.csv", reading{}, "all", writing{PartitionBy: []string{"1:2"}}), "every column")
	d.put("long.csv", "v,k\n1,"+strings.Repeat("x", 300)+"\n")
	d.fails(d.copy("long.csv", reading{}, "long", writing{PartitionBy: []string{"k"}}), "line 2", "too long")
}

func TestSpilledPartitionsKeepTheirOrder(t *testing.T) {
	const keys = 300
	text := numbers(60000, keys)
	d := newDesk(t, files{"in.csv": text})
	want := make([]string, keys)
	for n, line := range strings.SplitAfter(text, "\n")[1:60001] {
		want[n*7919%keys] += line
	}
	d.MemoryLimit, d.MorselSize = 256<<10, 4000
	for i, format := range []string{"csv", "parquet"} {
		folder := fmt.Sprint("out", i)
		d.must(d.copy("in.csv", reading{}, folder, writing{Format: format, PartitionBy: []string{"k"}}))
		if d.Stats.BytesSpilled.Load() == 0 || d.Stats.RowsWritten.Load() != 60000 {
			t.Errorf("spilled %d bytes and wrote %d rows", d.Stats.BytesSpilled.Load(), d.Stats.RowsWritten.Load())
		}
		d.equal(d.text(folder, reading{}), "n,word,k\n"+strings.Join(want, ""))
	}
}

func TestPartitionsFillTheWorkingFolder(t *testing.T) {
	d := newDesk(t, nil)
	d.must(d.copy("-", reading{Stdin: strings.NewReader("v,k\n1,a\n2,b\n")}, ".", writing{PartitionBy: []string{"k"}}))
	d.equal(d.listing(), "k=a/part-0.parquet k=b/part-0.parquet")
}

func TestLeftoversOfAKillAreIgnored(t *testing.T) {
	const leftFolder, leftFile = "out/.swivel-AAAAAAAAAAAA.tmp/k=x/part-0.csv", "out2/.swivel-BBBBBBBBBBBB.tmp"
	d := newDesk(t, files{leftFolder: "v\n9\n", leftFile: "v\n9\n"})
	for _, folder := range []string{"out", "out2"} {
		in := reading{Stdin: strings.NewReader("v,k\n1,a\n")}
		d.must(d.copy("-", in, folder, writing{Format: "csv", PartitionBy: []string{"k"}}))
	}
	d.equal(d.listing(), leftFolder+" out/k=a/part-0.csv "+leftFile+" out2/k=a/part-0.csv")
	d.equal(d.text("out", reading{})+d.text("out/**/*.csv", reading{}), "v,k\n1,a\nv,k\n1,a\n")
	d.equal(d.text(".", reading{}), "v,k\n1,a\n1,a\n")
}

func TestStandardOutputThatIsAnotherOutput(t *testing.T) {
	d := newDesk(t, files{"other.csv": ""})
	file, err := os.Create("o.csv")
	d.must(err)
	stdout := os.Stdout
	os.Stdout = file
	same, apart := storage.CheckPaths(t.Context(), nil, []string{"o.csv", "-"}), storage.CheckPaths(context.Background(), nil, []string{"other.csv", "-"})
	os.Stdout = stdout
	d.must(errors.Join(apart, file.Close()))
	d.misused(same, "o.csv and - (standard output) are the same file")
}

func TestInterruptWhilePartitionsAreWritten(t *testing.T) {
	d := newDesk(t, files{"in.csv": numbers(2000, 2000)})
	d.Threads = 8
	for range 30 {
		ended := make(chan error, 1)
		go func() {
			ended <- d.copy("in.csv", reading{}, "out", writing{Format: "csv", PartitionBy: []string{"k"}})
		}()
		for begun := []string(nil); len(begun) == 0 && len(ended) == 0; {
			begun, _ = filepath.Glob(".swivel-*/k=*")
		}
		storage.AbortAll()
		left, _ := filepath.Glob("*") // The command exits here, without waiting for the run.
		if err := <-ended; err == nil {
			d.must(os.RemoveAll("out"))
		} else {
			d.fails(err, "interrupted")
			d.equal(strings.Join(left, " "), "in.csv")
		}
	}
}
