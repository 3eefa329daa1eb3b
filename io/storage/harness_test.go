package storage_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A fixture is an empty working folder, and the settings and options of the jobs run in it.
type fixture struct {
	*testing.T
	settings flow.Settings
	read     table.ReadOptions
	write    table.WriteOptions
}

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	return &fixture{T: t, settings: flow.Settings{Threads: 3, TempDir: t.TempDir()}}
}

func (f *fixture) ctx() context.Context { return flow.WithSettings(f.Context(), f.settings) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) put(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(name), 0o777))
	f.must(os.WriteFile(name, []byte(content), 0o666))
}

// convert copies inputs, which are separated by spaces, to output. It returns what went to standard output.
func (f *fixture) convert(inputs, output string) (string, error) {
	in, err := table.Open(f.ctx(), strings.Fields(inputs), f.read)
	if err != nil {
		return "", err
	}
	defer in.Release()
	var stdout strings.Builder
	opts := f.write
	if output == "-" {
		opts = table.WriteOptions{Stdout: &stdout}
	}
	err = table.Write(f.ctx(), in, output, opts)
	return stdout.String(), err
}

// gives demands that inputs read as the CSV text want.
func (f *fixture) gives(inputs, want string) {
	f.Helper()
	if got, err := f.convert(inputs, "-"); err != nil || got != want {
		f.Errorf("%s: got the error %v and\n%.400s\nwant\n%.400s", inputs, err, got, want)
	}
}

// refuses demands that reading inputs fails with all of words, and returns the message.
func (f *fixture) refuses(inputs string, words ...string) string {
	f.Helper()
	_, err := f.convert(inputs, "-")
	return f.fails(err, words...)
}

func (f *fixture) fails(err error, words ...string) string {
	f.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			f.Errorf("got the error %v, want one with %q", err, word)
		}
	}
	return fmt.Sprint(err)
}

// encoded returns a CSV text in the format of a file name.
func (f *fixture) encoded(text, name string) string {
	f.Helper()
	f.put("plain.csv", text)
	_, err := f.convert("plain.csv", name)
	f.must(err)
	data, err := os.ReadFile(name)
	f.must(err)
	return string(data)
}

// rows returns a CSV text that compresses poorly, of about 40 bytes a row.
func rows(count int) string {
	text := []byte("n,k,noise,more\n")
	for n := range uint64(count) {
		text = fmt.Appendf(text, "%d,%d,x%x,y%x\n", n, n%5, n*0x9e3779b97f4a7c15>>8, n*0xc2b2ae3d27d4eb4f>>12)
	}
	return string(text)
}
