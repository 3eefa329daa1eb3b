package e2e_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

var errGivenUp = errors.New("given up")

// A meddler hides a reader from the planner, and calls before ahead of each batch but the first.
type meddler struct {
	array.RecordReader
	before  func() error
	started bool
	err     error
}

func (m *meddler) Next() bool {
	if m.started {
		m.err = m.before()
	}
	m.started = true
	return m.err == nil && m.RecordReader.Next()
}

func (m *meddler) Err() error { return errors.Join(m.err, m.RecordReader.Err()) }

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errGivenUp }

// An ending runs an operation on in, and has it go wrong.
type ending func(ctx context.Context, in array.RecordReader, o kernels.Options) error

func readSome(ctx context.Context, in array.RecordReader, o kernels.Options, more func() bool) error {
	out, err := kernels.Apply(ctx, in, o)
	if err != nil {
		return err
	}
	defer out.Release()
	for going := true; going; {
		going = out.Next() && more()
	}
	return out.Err()
}

func always() bool { return true }

var endings = map[string]ending{
	"input fails": func(ctx context.Context, in array.RecordReader, o kernels.Options) error {
		return readSome(ctx, &meddler{RecordReader: in, before: func() error { return errGivenUp }}, o, always)
	},
	"cancelled in the input": func(ctx context.Context, in array.RecordReader, o kernels.Options) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		return readSome(ctx, &meddler{RecordReader: in, before: func() error { cancel(errGivenUp); return nil }}, o, always)
	},
	"cancelled in the output": func(ctx context.Context, in array.RecordReader, o kernels.Options) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		return readSome(ctx, in, o, func() bool { cancel(errGivenUp); return true })
	},
	"released early": func(ctx context.Context, in array.RecordReader, o kernels.Options) error {
		if err := readSome(ctx, in, o, func() bool { return false }); err != nil {
			return err
		}
		return errGivenUp
	},
	"output fails": func(ctx context.Context, in array.RecordReader, o kernels.Options) error {
		out, err := kernels.Apply(ctx, in, o)
		if err != nil {
			return err
		}
		defer out.Release()
		return table.Write(ctx, out, "-", table.WriteOptions{Format: "parquet", Stdout: failingWriter{}})
	},
}

func TestLibraryLeaksNothing(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", events(rand.New(rand.NewPCG(3, 1)), 50_000))
	f.output(words("convert t.csv -o t.parquet then convert -o t.csv.zst")...)
	// A collection would close forgotten files, and hide them.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for name, end := range endings {
		for input, options := range map[string]kernels.Options{
			"t.csv":     kernels.ExplodeOptions{Columns: words("tags"), Separator: ";"},
			"t.csv.zst": kernels.UnpivotOptions{Columns: words("v x")},
			"t.parquet": kernels.PivotOptions{By: words("x"), On: words("kind"), Aggregates: words("list(who)")},
		} {
			t.Run(name+"/"+input, func(t *testing.T) {
				goroutines, files, allocator := runtime.NumGoroutine(), openFiles(), memory.NewCheckedAllocator(memory.DefaultAllocator)
				ctx := flow.WithSettings(context.Background(), flow.Settings{Threads: 3, MemoryLimit: 8 << 20, MorselSize: 30_000, TempDir: f.dir, Allocator: allocator})
				in, err := table.Open(ctx, []string{f.path(input)}, table.ReadOptions{})
				if err != nil {
					t.Fatal(err)
				}
				if err := end(ctx, in, options); !errors.Is(err, errGivenUp) {
					t.Errorf("the error is %v", err)
				}
				in.Release()
				allocator.AssertSize(t, 0)
				// A goroutine that has signalled its end may not have returned yet.
				for deadline := time.Now().Add(patience / 10); runtime.NumGoroutine() > goroutines && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				if runtime.NumGoroutine() > goroutines || openFiles() > files {
					t.Errorf("%d more goroutines and %d more open files", runtime.NumGoroutine()-goroutines, openFiles()-files)
				}
				runtime.GC()
			})
		}
	}
}

// openFiles is 0 where the system does not tell.
func openFiles() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}
