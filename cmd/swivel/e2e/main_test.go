// Package e2e_test checks the built command from outside: against DuckDB, against
// public files with known answers, under faults, and across threads and limits.
//
// SWIVEL_PEERS names the folder that holds duckdb, and SWIVEL_TEST_DATA that of
// the public files; the tests that need one skip without it. SWIVEL_SEEDS=N runs
// N seeds of each random test in place of the usual few.
package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "swivel-e2e")
	if err == nil {
		err = os.Chmod(dir, 0o755) // One test runs the command as another user.
	}
	var output []byte
	binary = filepath.Join(dir, "swivel.exe")
	if err == nil {
		output, err = exec.Command("go", "build", "-buildvcs=false", "-o", binary, "..").CombinedOutput()
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintf(os.Stderr, "building swivel: %v\n%s", err, output)
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// patience turns a hang into a failure.
const patience = time.Minute

// A folder is where one test runs the command.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	// go test caches a result until a file that the test looked at changes.
	sources, _ := filepath.Glob("../*.go")
	shared, _ := filepath.Glob("../../internal/*/*.go")
	for _, source := range append(sources, shared...) {
		_, _ = os.Stat(source)
	}
	return folder{t, t.TempDir()}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) write(name, content string) {
	f.Helper()
	f.check(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f folder) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	f.check(err)
	return string(data)
}

func (f folder) equal(got, want string) {
	f.Helper()
	if got == want {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	at = strings.LastIndexByte(got[:at], '\n') + 1
	f.Errorf("from line %d:\n got %.300q\nwant %.300q", strings.Count(got[:at], "\n")+1, got[at:], want[at:])
}

// A process is a command that may not have started yet.
type process struct {
	*exec.Cmd
	f              folder
	stdout, stderr bytes.Buffer
}

func (f folder) program(name string, args ...string) *process {
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	f.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, name, args...), f: f}
	p.Dir, p.Stdout, p.Stderr = f.dir, &p.stdout, &p.stderr
	return p
}

func (f folder) swivel(args ...string) *process { return f.program(binary, args...) }

func (p *process) from(stdin io.Reader) *process {
	p.Stdin = stdin
	return p
}

// exits runs p to its end, and demands a status and some words on standard error.
func (p *process) exits(status int, words ...string) *process {
	p.f.Helper()
	if p.Process == nil {
		p.f.check(p.Start())
	}
	_ = p.Wait() // The status tells.
	if p.ProcessState.ExitCode() != status {
		p.f.Fatalf("%q: %v, want status %d\n%.2000s", p.Args[1:], p.ProcessState, status, &p.stderr)
	}
	for _, word := range words {
		if !strings.Contains(p.stderr.String(), word) {
			p.f.Errorf("%q does not say %q:\n%.2000s", p.Args[1:], word, &p.stderr)
		}
	}
	return p
}

// output runs the command, which must succeed.
func (f folder) output(args ...string) string {
	f.Helper()
	return f.swivel(args...).exits(0).stdout.String()
}

type stats struct {
	PeakMemory   int64 `json:"peak_memory_bytes"`
	BytesSpilled int64 `json:"bytes_spilled"`
	Passes       int64 `json:"passes"`
}

func (f folder) stats(args ...string) (s stats) {
	f.Helper()
	f.check(json.Unmarshal(f.swivel(append(args, "--quiet", "--stats=json")...).exits(0).stderr.Bytes(), &s))
	return s
}

// types returns the type of each column of what the command line gives.
func (f folder) types(args ...string) string {
	f.Helper()
	var saved struct{ Columns []struct{ Type string } }
	f.check(json.Unmarshal([]byte(f.output(append(args, "then", "schema", "--format", "json")...)), &saved))
	var types []string
	for _, c := range saved.Columns {
		types = append(types, c.Type)
	}
	return strings.Join(types, " ")
}

func words(line string) []string { return strings.Fields(line) }

func requireEnv(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Skip(name + " is not set")
	}
	return os.Getenv(name)
}

// slow keeps a test for the full runs, which are those with peers.
func slow(t *testing.T) { requireEnv(t, "SWIVEL_PEERS") }

// eachSeed runs body as a subtest for each seed.
func eachSeed(t *testing.T, usual int, body func(t *testing.T, r *rand.Rand)) {
	count, err := strconv.Atoi(os.Getenv("SWIVEL_SEEDS"))
	if err != nil {
		count = usual
	}
	for seed := range count {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { body(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
	}
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func sometimes(r *rand.Rand) bool { return r.IntN(3) == 0 }

func each[T, U any](all []T, change func(T) U) []U {
	changed := make([]U, len(all))
	for i, one := range all {
		changed[i] = change(one)
	}
	return changed
}
