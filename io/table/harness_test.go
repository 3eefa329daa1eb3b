package table_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	files   map[string]string
	reading = table.ReadOptions
	writing = table.WriteOptions
)

// A desk is an empty working folder, and settings with a checked allocator.
type desk struct {
	*testing.T
	flow.Settings
}

func newDesk(t *testing.T, contents files) *desk {
	t.Chdir(t.TempDir())
	alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { alloc.AssertSize(t, 0) })
	d := &desk{t, flow.Settings{Threads: 3, Allocator: alloc, TempDir: t.TempDir(), Stats: new(flow.Stats)}}
	for name, text := range contents {
		d.put(name, text)
	}
	return d
}

func (d *desk) ctx() context.Context { return flow.WithSettings(d.Context(), d.Settings) }

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) equal(got, want string) {
	d.Helper()
	if got != want {
		d.Errorf("got\n%.600s\nwant\n%.600s", got, want)
	}
}

func (d *desk) fails(err error, words ...string) {
	d.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			d.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func (d *desk) misused(err error, words ...string) {
	d.Helper()
	if _, ok := errors.AsType[*flow.UsageError](err); !ok {
		d.Errorf("%v is not a usage error", err)
	}
	d.fails(err, words...)
}

func (d *desk) put(name, text string) {
	d.must(os.MkdirAll(filepath.Dir(name), 0o777))
	d.must(os.WriteFile(name, []byte(text), 0o666))
}

func (d *desk) get(name string) string {
	d.Helper()
	data, err := os.ReadFile(name)
	d.must(err)
	return string(data)
}

// listing names everything in the folder but the folders that hold something.
func (d *desk) listing() string {
	var names []string
	d.must(filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if entries, _ := os.ReadDir(path); len(entries) == 0 && path != "." {
			names = append(names, filepath.ToSlash(path))
		}
		return err
	}))
	return strings.Join(names, " ")
}

func (d *desk) copy(from string, read reading, to string, write writing) error {
	in, err := table.Open(d.ctx(), strings.Fields(from), read)
	if err != nil {
		return err
	}
	defer in.Release()
	return table.Write(d.ctx(), in, to, write)
}

func (d *desk) convert(from, to string) {
	d.Helper()
	d.must(d.copy(from, reading{}, to, writing{}))
}

func (d *desk) tryText(from string, read reading) (string, error) {
	var out strings.Builder
	err := d.copy(from, read, "-", writing{Stdout: &out})
	return out.String(), err
}

func (d *desk) text(from string, read reading) string {
	d.Helper()
	text, err := d.tryText(from, read)
	d.must(err)
	return text
}

func (d *desk) failure(from string, read reading) error {
	_, err := d.tryText(from, read)
	return err
}

func (d *desk) types(from string, read reading) string {
	d.Helper()
	in, err := table.Open(d.ctx(), strings.Fields(from), read)
	d.must(err)
	defer in.Release()
	var types []string
	for _, field := range in.Schema().Fields() {
		types = append(types, cast.TypeName(field.Type))
	}
	d.must(in.Err())
	return strings.Join(types, " ")
}

func (d *desk) run(from string, read reading, steps ...plan.Step) error {
	in, err := table.NewInput(d.ctx(), strings.Fields(from), read)
	d.must(err)
	defer in.Close()
	return plan.Run(d.ctx(), in, steps...)
}

func (d *desk) output(path string, by ...string) plan.Step {
	d.Helper()
	step, err := table.Output(context.Background(), path, writing{PartitionBy: by})
	d.must(err)
	return step
}

// hook is an output that calls batch for each batch in order, and end at the end.
func hook(batch, end func() error) plan.Step {
	return plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(*flow.Batch) (func() error, error) { return batch, nil }, end), nil
	}}
}

func nothing() error { return nil }

// numbers returns a CSV file whose column k has keys different values.
func numbers(rows, keys int) string {
	text := []byte("n,word,k\n")
	for n := range rows {
		word := fmt.Sprint("w", n*n%9973)
		if n%7 == 0 {
			word = ""
		}
		text = fmt.Appendf(text, "%d,%s,%d\n", n, word, n*7919%keys)
	}
	return string(text)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}
