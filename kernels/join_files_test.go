package kernels_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	files "github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
)

func TestJoinOfOpenedFilesKeepsTheirText(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func(name, content string) array.RecordReader {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		in, err := files.Open(t.Context(), []string{filepath.Join(dir, name)}, files.ReadOptions{})
		check(err)
		t.Cleanup(in.Release)
		return in
	}
	left, right := open("left.csv", "k\n1.10\n1.1\n"), open("right.csv", "k,price\n1.1,2.50\n1.10,7\n")
	right.Schema() // Looking at the types changes nothing.
	out, err := kernels.Join(t.Context(), left, right, kernels.JoinOptions{On: list("k")})
	check(err)
	defer out.Release()
	check(files.Write(t.Context(), out, filepath.Join(dir, "out.csv"), files.WriteOptions{}))
	got, err := os.ReadFile(filepath.Join(dir, "out.csv"))
	check(err)
	if want := "k,price\n1.10,7\n1.1,2.50\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if right.Next() || right.Err() == nil {
		t.Error("the right reader can still be read")
	}
}
