package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/table"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/swivel-etl/swivel/cmd/internal/command"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"swivel": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"gives": gives, "fails": fails, "repeat": repeat,
			"events": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(writeEvents(ts.MkAbs("."))) },
		},
	})
}

// gives runs swivel, and demands the output in its first argument, where " / " ends a line.
func gives(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("swivel", args[1:]...))
	if got := strings.ReplaceAll(strings.TrimSuffix(ts.ReadFile("stdout"), "\n"), "\n", " / "); got != args[0] {
		ts.Fatalf("got  %s\nwant %s", got, args[0])
	}
}

// fails runs swivel, and demands an exit status and a message with some text.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("swivel", args[2:]...)
	if fmt.Sprint(err) != "exit status "+args[0] || !strings.Contains(ts.ReadFile("stderr"), args[1]) {
		ts.Fatalf("got %v, want exit status %s and %s", err, args[0], args[1])
	}
}

// repeat writes a file: a header, a line many times, and then any further lines.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	times, err := strconv.Atoi(args[2])
	ts.Check(err)
	text := args[1] + "\n" + strings.Repeat(args[3]+"\n", times) + strings.Join(args[4:], "\n")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// writeEvents makes events.parquet, whose structs no CSV file could give.
func writeEvents(dir string) error {
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{
		field("id", arrow.PrimitiveTypes.Int64),
		field("actor", arrow.StructOf(field("login", text), field("home", arrow.StructOf(field("city", text))))),
		field("commits", arrow.ListOf(arrow.StructOf(field("sha", text), field("lines", arrow.PrimitiveTypes.Int64)))),
	}, nil)
	rows := array.NewJSONReader(strings.NewReader(`
		{"id": 1, "actor": {"login": "ann", "home": {"city": "Oslo"}}, "commits": [{"sha": "a", "lines": 5}, {"sha": "b", "lines": 7}]}
		{"id": 2, "actor": null, "commits": []}
		{"id": 3, "actor": {"login": "ann", "home": null}, "commits": [null]}`), schema, array.WithChunk(-1))
	defer rows.Release()
	return table.Write(context.Background(), rows, filepath.Join(dir, "events.parquet"), table.WriteOptions{})
}

// runTranscript runs the "$ " lines of a transcript in dir, and demands what
// follows each. "$ cat FILE" makes the file if it is not there.
func runTranscript(t *testing.T, dir, transcript string) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need a shell")
	}
	for _, step := range strings.Split("\n"+strings.ReplaceAll(transcript, "\\\n", ""), "\n$ ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		want = strings.TrimRight(want, "\n")
		if name, ok := strings.CutPrefix(line, "cat "); ok {
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(want+"\n"), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		}
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir = dir
		if got, _ := cmd.CombinedOutput(); strings.TrimRight(string(got), "\n") != want {
			t.Errorf("$ %s\ngave\n%s\nand not\n%s", line, got, want)
		}
	}
}

func TestHelpExamples(t *testing.T) {
	for _, c := range command.All() {
		dir := t.TempDir()
		if err := writeEvents(dir); err != nil {
			t.Fatal(err)
		}
		for _, e := range c.Examples {
			runTranscript(t, dir, e.String())
		}
	}
}

func TestDocsExamples(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllSubmatch(text, -1) {
			runTranscript(t, dir, string(block[1]))
		}
	}
}
