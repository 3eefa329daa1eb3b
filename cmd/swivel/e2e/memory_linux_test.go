package e2e_test

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestWideFileConvertsInBoundedMemory(t *testing.T) {
	t.Parallel()
	slow(t)
	const columns, rows = 5000, 20_000
	f := newFolder(t)
	file, err := os.Create(f.path("t.csv"))
	f.check(err)
	out, want := bufio.NewWriter(file), new(strings.Builder)
	_, _ = out.WriteString("id")
	for i := 1; i < columns; i++ {
		_, _ = fmt.Fprint(out, ",c", i)
	}
	want.WriteString("id,c4999\n")
	digits := strings.Repeat(",0,1,2,3,4,5,6", columns)
	for row := range rows {
		cells := digits[2*(row%7):][:2*(columns-1)]
		_, _ = out.WriteString("\n" + strconv.Itoa(row) + cells) // Flush reports errors.
		_, _ = fmt.Fprintf(want, "%d%s\n", row, cells[len(cells)-2:])
	}
	f.check(out.Flush())
	f.check(file.Close())
	if peak := f.stats(words("convert t.csv -o t.parquet --threads 2")...).PeakMemory; peak >= 512e6 {
		t.Errorf("the peak was %d MB", peak/1e6)
	}
	f.equal(f.output(words("convert t.parquet --select id,c4999")...), want.String())
}

func TestMemoryLimitBoundsTheProcess(t *testing.T) {
	t.Parallel()
	slow(t)
	f := newFolder(t)
	f.output(words("gen trips --rows 1200000 then select -c 1,4,7,8,9,10 -o t.parquet --compression none")...)
	for _, job := range []string{
		"pivot t.parquet --by 6 --on 5 --agg sum(2) --totals --fill 0 -o OUT",
		"group t.parquet --by 5 --agg distinct(6) --agg median(3) --agg distinct(1) -o OUT",
		"distinct t.parquet -c 6,1 --by 4 -o OUT",
		"split t.parquet --key 6 --to OUT=1:5",
	} {
		run := func(out, limit string) stats {
			return f.stats(words(strings.Replace(job, "OUT", out, 1) + " --threads 2 --memory-limit " + limit)...)
		}
		if s := run("want.csv", "8GB"); s.BytesSpilled > 0 {
			t.Errorf("%s spilled with room to spare", job)
		}
		if s := run("got.csv", "128MB"); s.BytesSpilled == 0 || s.PeakMemory > 1.2*128e6 {
			t.Errorf("%s: the peak was %d MB, with %d MB spilled", job, s.PeakMemory/1e6, s.BytesSpilled/1e6)
		}
		f.equal(f.read("got.csv"), f.read("want.csv"))
	}
}

func TestMemoryLimitHoldsOnAnyNumberOfCores(t *testing.T) {
	slow(t)
	t.Setenv("GOMAXPROCS", "256")
	f := newFolder(t)
	f.output(words("gen visits --rows 1500000 -o v.parquet")...)
	f.output(words("gen trips --rows 700000 -o t.csv")...)
	for i, job := range []string{
		"explode v.parquet -c page --sep ; then group --by page --agg count() -o OUT.csv",
		"unpivot t.csv --keep id -c 4:7 -o OUT.parquet",
		"group t.csv --by token --agg sum(fare) --agg first(note) -o OUT.csv.zst",
		"convert t.csv --partition-by zone -o OUT",
	} {
		job = strings.Replace(job, "OUT", strconv.Itoa(i), 1)
		if peak := f.stats(words(job + " --threads 256 --memory-limit 128MB")...).PeakMemory; peak > 1.2*128e6 {
			t.Errorf("%s: the peak was %d MB", job, peak/1e6)
		}
	}
}
