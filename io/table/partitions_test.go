package table_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// partitioned writes source by its column k, and returns the files and the bytes spilled.
func partitioned(t *testing.T, source, format string, settings flow.Settings) (map[string]string, int64) {
	t.Helper()
	settings.Stats, settings.MorselSize = new(flow.Stats), 30_000
	ctx, out := flow.WithSettings(t.Context(), settings), filepath.Join(t.TempDir(), "out")
	in, err := table.Open(ctx, []string{source}, table.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Release()
	if err := table.Write(ctx, in, out, table.WriteOptions{Format: format, PartitionBy: []string{"k"}}); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	err = filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[filepath.Base(filepath.Dir(path))] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files, settings.Stats.BytesSpilled.Load()
}

func TestPartitionsAreWrittenDirectlyOrSpooled(t *testing.T) {
	const rows = 40_000
	for _, c := range []struct {
		name   string
		key    func(row int) int
		limit  int64
		spills bool
	}{
		{"few", func(row int) int { return row * row % 11 }, 4 << 30, false},
		{"one, with no memory to spool it", func(int) int { return 1 }, 1 << 20, false},
		{"many, in memory", func(row int) int { return row % 140 }, 4 << 30, false},
		{"many, on disk", func(row int) int { return row % 140 }, 1 << 20, true},
		{"few at first, and then many", func(row int) int { return row % (1 + row/800) }, 4 << 30, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, lines := []byte("k,row,note\n"), map[string][]string{}
			for row := range rows {
				folder, line := fmt.Sprint("k=", c.key(row)), fmt.Sprintf("%d,note %d\n", row, row%700)
				text, lines[folder] = fmt.Appendf(text, "%d,%s", c.key(row), line), append(lines[folder], line)
			}
			source, want := filepath.Join(t.TempDir(), "t.csv"), map[string]string{}
			if err := os.WriteFile(source, text, 0o600); err != nil {
				t.Fatal(err)
			}
			for folder := range lines {
				want[folder] = "row,note\n" + strings.Join(lines[folder], "")
			}
			got, spilled := partitioned(t, source, "csv", flow.Settings{Threads: 5, MemoryLimit: c.limit})
			if !maps.Equal(got, want) {
				t.Error("the files do not have the rows of their keys, in order")
			}
			if spilled > 0 != c.spills {
				t.Errorf("spilled %d bytes", spilled)
			}
			one, _ := partitioned(t, source, "parquet", flow.Settings{Threads: 1, MemoryLimit: c.limit})
			many, _ := partitioned(t, source, "parquet", flow.Settings{Threads: 64, MemoryLimit: c.limit})
			if !maps.Equal(one, many) {
				t.Error("threads change the bytes of Parquet")
			}
		})
	}
}
