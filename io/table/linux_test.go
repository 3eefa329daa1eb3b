//go:build linux

package table_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestReplacingKeepsModeAndLinks(t *testing.T) {
	d := newDesk(t, files{"in.csv": "v\n1\n", "real/o.csv": "old"})
	d.must(errors.Join(os.Chmod("real/o.csv", 0o640), os.Symlink("real/o.csv", "link.csv"), os.Symlink("real/new.csv", "dangling.csv"), os.Symlink("..", "real/loop")))
	d.convert("in.csv", "link.csv")
	d.convert("in.csv", "dangling.csv")
	d.equal(d.get("real/o.csv")+d.get("real/new.csv"), "v\n1\nv\n1\n")
	link, _ := os.Lstat("link.csv")
	file, _ := os.Stat("real/o.csv")
	if link.Mode()&fs.ModeSymlink == 0 || file.Mode() != 0o640 {
		t.Errorf("the link is %v and the file %v", link.Mode(), file.Mode())
	}
	d.equal(d.text(".", reading{}), "v\n1\n1\n1\n1\n1\n")
}

func TestPipesAreUsedInPlace(t *testing.T) {
	text := numbers(1000, 10)
	d := newDesk(t, files{"in.csv": text})
	d.must(syscall.Mkfifo("pipe", 0o600))
	var writer sync.WaitGroup
	var writeErr error
	writer.Go(func() { writeErr = d.copy("in.csv", reading{}, "pipe", writing{Format: "arrow"}) })
	d.equal(d.text("pipe", reading{}), text)
	writer.Wait()
	d.must(writeErr)

	r, w, err := os.Pipe()
	d.must(errors.Join(err, r.Close()))
	for _, format := range []string{"csv", "csv.gz", "parquet", "arrow"} {
		if err := d.copy("in.csv", reading{}, "-", writing{Format: format, Stdout: w}); !errors.Is(err, syscall.EPIPE) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	d.must(w.Close())
}

func TestFewFilesAreOpen(t *testing.T) {
	contents, want := files{}, "v\n"
	for i := range 300 {
		contents[fmt.Sprintf("in/%d.csv", i)], want = fmt.Sprintf("v\n%d\n", i), want+fmt.Sprintln(i)
	}
	d := newDesk(t, contents)
	open := func() int {
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries)
	}
	before, most := open(), 0
	d.must(d.run("in", reading{}, d.output("out.parquet"), hook(func() error { most = max(most, open()); return nil }, nothing)))
	if most > before+12 || open() > before {
		t.Errorf("%d files were open before, %d at most, and %d after", before, most, open())
	}
	d.equal(d.text("out.parquet", reading{}), want)
	d.equal(strings.Join(strings.Fields(d.listing())[300:], " "), "out.parquet")
}
