package table_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestFindsFiles(t *testing.T) {
	d := newDesk(t, files{
		"d/f10.csv": "v\n10\n", "d/f2.csv": "v\n2\n", "d/sub/f1.csv": "v\n1\n", "d/_SUCCESS": "x\n0\n", "d/.git/f.csv": "v\n0\n",
		"d/_f.csv": "v\n7\n", "a[1].csv": "v\n5\n", "a1.csv": "v\n6\n", "hollow/_x": "",
	})
	for from, want := range map[string]string{
		"d": "2 10 1", "d/*.csv": "2 10", "d/**/*.csv": "2 10 1", "d/**": "2 10 1", "d/_*.csv": "7", "./d/*": "2 10 1",
		"a[1].csv": "5", "a[12].csv": "6", "d/f10.csv d/f2.csv d/f2.csv": "10 2 2",
	} {
		d.equal(from+": "+strings.Join(strings.Fields(d.text(from, reading{}))[1:], " "), from+": "+want)
	}
	d.fails(d.failure("d/*.tsv", reading{}), "no file matches d/*.tsv")
	d.fails(d.failure("gone.csv", reading{}), "cannot read gone.csv", "check the path")
	d.fails(d.failure("hollow", reading{}), "holds no file")
	d.misused(d.failure("- -", reading{}), "twice")
}

func TestEveryFormatComesBack(t *testing.T) {
	want := numbers(5000, 10)
	d := newDesk(t, files{"in.csv": want})
	for _, name := range []string{"o.csv", "o.TSV", "o.Parquet", "o.arrow", "o.arrows", "o.csv.gz", "o.tsv.ZST"} {
		d.convert("in.csv", name)
		data := d.get(name)
		d.put("nameless", data)
		d.put("packed", gzipped(data))
		d.equal(d.text("nameless", reading{}), want)
		d.equal(d.text("packed", reading{}), want)
		d.equal(d.text("-", reading{Stdin: iotest.HalfReader(strings.NewReader(data))}), want)
		d.equal(d.types("-", reading{Stdin: strings.NewReader(data)}), "int64 text int64")
	}
	d.equal(d.get("o.arrow")[:6]+d.get("o.arrows")[:4]+d.get("o.TSV")[:2], "ARROW1\xff\xff\xff\xffn\t")
}

func TestCompressedInput(t *testing.T) {
	d := newDesk(t, files{"two.gz": gzipped("v\n1\n") + gzipped("2\n"), "in.csv": numbers(90000, 10)})
	d.equal(d.text("two.gz", reading{}), "v\n1\n2\n")
	for _, name := range []string{"o.csv.gz", "o.csv.zst"} {
		d.convert("in.csv", name)
		data := d.get(name)
		for _, size := range []int{12, len(data) / 2, len(data) - 1} {
			d.put("cut", data[:size])
			d.fails(d.failure("cut", reading{}), "cut: ", "cut short")
		}
		d.put("bad", data[:len(data)-2]+"??")
		d.fails(d.failure("bad", reading{}), "bad: ", "damaged")
	}
	d.MemoryLimit = 128 << 20
	d.put("wide", "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00") // an empty frame with a window of 1 GiB
	d.fails(d.failure("wide", reading{}), "Settings.MemoryLimit")
}

func TestOtherFormatsAreNamed(t *testing.T) {
	d := newDesk(t, nil)
	for data, want := range map[string]string{
		"PK\x03\x04\x00xl/workbook.xml": "xlsx", "PK\x03\x04\x00a.csv": "zip", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00": "xls",
		"BZh91AY&SY": "bzip2", "\xfd7zXZ\x00": "xz", "<?xml version": "XML",
	} {
		d.put("in", data)
		d.fails(d.failure("in", reading{}), "in: ", want)
	}
	for _, honest := range []string{"PAR1,PAR2\n1,2\n", "ORCID,x\n1,2\n", "[id],[name]\n1,2\n", "[1],[2]\na,b\n", "{id},b\n1,2\n", "BZh,x\n1,2\n", "ARROW1,x\n1,2\n", "[1]\n5\n"} {
		d.put("in", honest)
		d.equal(d.text("in", reading{}), honest)
	}
}

func TestSeveralInputsAreOneTable(t *testing.T) {
	d := newDesk(t, files{"a": "k,v\n1,5\n", "b": "v;k\n;2\n", "c": "k,x\n3,y\n", "half": "k,v\n4,1.50\n", "zip": "k,v\n5,007\n", "none": "", "head": "k,v\n"})
	d.equal(d.text("n* a head b", reading{}), "k,v\n1,5\n2,\n")
	d.equal(d.types("a b", reading{})+", "+d.types("a half", reading{})+", "+d.types("a zip", reading{}), "int64 int64, int64 float64, int64 text")
	d.fails(d.failure("a c", reading{}), `no column "x"`, "Union")
	d.equal(d.text("a c", reading{Union: true, SourceColumn: "f"}), "k,v,x,f\n1,5,,a\n3,,y,c\n")
	d.equal(d.types("a c", reading{Union: true}), "int64 int64 text")
	d.equal(d.text("a c", reading{Select: []string{"K"}, SourceColumn: "f"}), "k,f\n1,a\n3,c\n")
	d.misused(d.failure("a", reading{SourceColumn: "k"}), "SourceColumn")
	d.misused(d.failure("a", reading{Select: []string{"z"}}), "Select")

	d.convert("a", "int.parquet")
	d.convert("zip", "text.arrow")
	d.convert("half", "float.parquet")
	d.equal(d.types("int.parquet half b", reading{}), "int64 float64")
	d.equal(d.text("half text.arrow", reading{}), "k,v\n4,1.50\n5,007\n")
	d.equal(d.types("int.parquet c", reading{Union: true}), "int64 int64 text")
	d.fails(d.failure("int.parquet text.arrow", reading{}), "text.arrow", `"v"`, "int.parquet")
	d.put("big", "k,v\n6,9007199254740993\n")
	d.fails(d.failure("float.parquet big", reading{}), "big, line 2", "9007199254740993")
}

func TestSavedSchemaHoldsForTheWholeTable(t *testing.T) {
	d := newDesk(t, files{"a": "k,v\n1,5\n", "less": "k\n1\n", "more": "k,v,x\n1,2,3\n", "half": "k,v\n1.5,2\n"})
	pinned := reading{CSV: csv.ReadOptions{Schema: &csv.SavedSchema{Version: 1, Columns: []csv.SavedColumn{{Name: "v", Type: "float64"}, {Name: "k", Type: "int32"}}}}}
	d.convert("a", "a.parquet")
	d.convert("half", "half.parquet")
	for _, from := range []string{"a", "a.parquet", "a a.parquet"} {
		d.equal(d.types(from, pinned), "float64 int32")
	}
	d.fails(d.failure("less", pinned), `no column "v"`)
	d.fails(d.failure("more", pinned), `"x" is not in CSV.Schema`)
	d.fails(d.failure("half.parquet", pinned), "half.parquet, row 1", "1.5")
}

func TestPipeIsSpooledOnlyForAnotherPass(t *testing.T) {
	d := newDesk(t, nil)
	text := numbers(400000, 10) + "1.5,late,1\n"
	d.equal(d.text("-", reading{Stdin: strings.NewReader(text)}), text)
	if spilled := d.Stats.BytesSpilled.Load(); spilled != 0 {
		t.Errorf("one pass spooled %d bytes", spilled)
	}
	d.put("in.csv", "junk\n"+text)
	file, err := os.Open("in.csv")
	d.must(err)
	defer func() { d.must(file.Close()) }()
	_, err = file.Seek(5, io.SeekStart)
	d.must(err)
	d.must(d.copy("-", reading{Stdin: file}, "file.parquet", writing{}))
	if spilled := d.Stats.BytesSpilled.Load(); spilled != 0 {
		t.Errorf("a redirected file spooled %d bytes", spilled)
	}
	d.must(d.copy("-", reading{Stdin: strings.NewReader(text)}, "pipe.parquet", writing{}))
	d.equal(d.text("pipe.parquet", reading{}), text)
	d.equal(d.text("file.parquet", reading{}), text)

	d.TempDir = filepath.Join(d.TempDir, "gone")
	d.fails(d.copy("-", reading{Stdin: strings.NewReader(text)}, "no.parquet", writing{}), "Settings.TempDir")
	broken := io.MultiReader(strings.NewReader("v\n1\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	d.fails(d.failure("-", reading{Stdin: broken}), "cannot read standard input")
}

func TestCancellingEndsTheWaitForAPipe(t *testing.T) {
	d := newDesk(t, nil)
	silent, writer := io.Pipe()
	defer func() { d.must(writer.Close()) }()
	in, err := table.NewInput(d.ctx(), nil, reading{Stdin: io.MultiReader(strings.NewReader(numbers(150000, 10)), silent)})
	d.must(err)
	defer in.Close()
	ctx, cancel := context.WithCancel(d.ctx())
	err = plan.Run(ctx, in, hook(func() error { cancel(); return nil }, nothing))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestChangedInputIsAnError(t *testing.T) {
	text := numbers(2000, 10)
	for name, change := range map[string]func() error{
		"cut":     func() error { return os.Truncate("in.csv", 100) },
		"grown":   func() error { return os.Truncate("in.csv", int64(len(text))+1) },
		"removed": func() error { return os.Remove("in.csv") },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, files{"in.csv": text, "out.csv": "old"})
			d.MorselSize = 500
			d.fails(d.run("in.csv", reading{}, d.output("out.csv"), hook(sync.OnceValue(change), nothing)), "in.csv changed")
			d.equal(d.get("out.csv"), "old")
		})
	}
}

func TestBadRowsComeFromTheLastAttemptAlone(t *testing.T) {
	text := numbers(100000, 10)
	d := newDesk(t, files{"b.csv": "n,word,k\n1,x,1\n2,\"y\"\n3,z,1\n"})
	d.put("a.csv", strings.Replace(text, "\n5000,", "\n5000.5,", 1)+"1,2,3,4\n")
	d.must(d.copy("a.csv b.csv", reading{BadRows: "bad.csv"}, "out.parquet", writing{}))
	if passes := d.Stats.Passes.Load(); passes < 2 {
		t.Errorf("the guess stood after %d pass", passes)
	}
	d.equal(d.text("bad.csv", reading{Select: []string{"file", "line", "text"}}), "file,line,text\na.csv,100002,\"1,2,3,4\"\nb.csv,3,\"2,\"\"y\"\"\"\n")
	d.fails(d.run("b.csv", reading{BadRows: "lost.csv"}, hook(nothing, func() error { return io.ErrShortWrite })), "short write")
	d.equal(d.listing(), "a.csv b.csv bad.csv out.parquet")
	d.misused(d.failure("b.csv", reading{BadRows: "b.csv"}), "also the input")
}

func TestDeclaredTypesCountFolderColumnsAfterTheFiles(t *testing.T) {
	d := newDesk(t, files{"t/k=1/j=2/part.csv": "v,w\n3,4\n"})
	for declared, want := range map[string]string{
		"1=int8": "int8 int64 int64 int64", "4=int8": "int64 int64 int64 int8", "k:j=text": "int64 int64 text text",
	} {
		d.equal(d.types("t", reading{CSV: csv.ReadOptions{Types: []string{declared}}}), want)
	}
}

func TestTextHoldsInputsOfAnyTypes(t *testing.T) {
	d := newDesk(t, files{"numbers.csv": "x,y\n-1,1\n", "codes.csv": "x,y\n007,2\n", "days.csv": "x,y\n2024-01-31,3\n"})
	d.convert("numbers.csv", "numbers.parquet")
	d.convert("days.csv", "days.parquet")
	const inputs = "numbers.parquet codes.csv days.parquet"
	d.fails(d.failure(inputs, reading{}), "no type holds both", "make it text with CSV.Types")
	saved := &csv.SavedSchema{Version: csv.SchemaVersion, Columns: []csv.SavedColumn{{Name: "x", Type: "text"}, {Name: "y", Type: "int64"}}}
	for _, options := range []csv.ReadOptions{{Types: []string{"x=text"}}, {Schema: saved}} {
		d.equal(d.text(inputs, reading{CSV: options}), "x,y\n-1,1\n007,2\n2024-01-31,3\n")
	}
}
