package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	duckdbCLI    = "duckdb"
	duckdbRunner = "duckdb2"
	polars       = "polars"
)

var peerNames = []string{duckdbCLI, duckdbRunner, polars}

// A tool is a program in the race.
type tool struct {
	Name, Version string
	path          string
}

// A harness is everything that a race needs on this machine.
type harness struct {
	options
	// root is the folder of swivel's module, where helper programs are built from.
	root, stopwatch string
	own             tool
	peerTools       []tool
}

func newHarness(ctx context.Context, o options) (*harness, error) {
	t := &harness{options: o}
	module, err := output(ctx, "", "go", "env", "GOMOD")
	if err != nil {
		return nil, fmt.Errorf("the race needs Go to build its tools: %w", err)
	}
	t.root = filepath.Dir(module)
	for _, path := range []*string{&t.swivel, &t.cache} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	version, err := output(ctx, "", t.swivel, "--version")
	if err != nil {
		return nil, fmt.Errorf("%w; build swivel first, or name it with --swivel", err)
	}
	t.own = tool{"swivel", strings.TrimPrefix(version, "swivel "), t.swivel}
	if t.stopwatch, err = t.build(ctx, "stopwatch"); err != nil {
		return nil, err
	}
	for _, name := range peerNames {
		if !slices.Contains(o.peers, name) {
			continue
		}
		if peer, err := t.findPeer(ctx, name); err != nil {
			progress("racing without %s: %v", name, err)
		} else {
			t.peerTools = append(t.peerTools, peer)
		}
	}
	return t, nil
}

// output runs a program in dir and returns what it prints.
func output(ctx context.Context, dir, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = dir
	return capture(command)
}

func capture(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil && stderr.Len() > 0 {
		err = fmt.Errorf("%.600s", strings.Join(strings.Fields(stderr.String()), " "))
	}
	return strings.TrimSpace(string(printed)), err
}

// build compiles the program in a folder of bench, and returns its path.
func (t *harness) build(ctx context.Context, name string) (string, error) {
	path := filepath.Join(t.cache, "tools", name)
	_, err := output(ctx, filepath.Join(t.root, "bench", name), "go", "build", "-buildvcs=false", "-o", path, ".")
	return path, err
}

// findPeer looks in SWIVEL_PEERS, in the cache and on the PATH, and then installs into the cache.
func (t *harness) findPeer(ctx context.Context, name string) (tool, error) {
	if name == duckdbRunner {
		path, err := t.build(ctx, name)
		if err != nil {
			return tool{}, err
		}
		return probe(ctx, name, path)
	}
	program, prefix := "duckdb", filepath.Join(t.cache, "peers")
	if name == polars {
		program = "python3"
	}
	cached := filepath.Join(prefix, "bin", program)
	places := []string{cached, program}
	if folder := os.Getenv("SWIVEL_PEERS"); folder != "" {
		places = slices.Insert(places, 0, filepath.Join(folder, program))
	}
	for _, path := range places {
		if peer, err := probe(ctx, name, path); err == nil {
			return peer, nil
		}
	}
	verb := "create"
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err == nil {
		verb = "install"
	}
	progress("installing DuckDB and Polars from conda-forge into %s", prefix)
	_, err := output(ctx, "", "micromamba", verb, "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", "duckdb-cli=1.5", "polars", "fastexcel")
	if err != nil {
		return tool{}, fmt.Errorf("it is not in SWIVEL_PEERS or on the PATH, and installing it failed: %w", err)
	}
	return probe(ctx, name, cached)
}

func probe(ctx context.Context, name, program string) (tool, error) {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return tool{}, err
	}
	args := []string{"--version"}
	if name == polars {
		args = []string{"-c", "import polars; print(polars.__version__)"}
	}
	printed, err := output(ctx, "", path, args...)
	version, _, _ := strings.Cut(strings.TrimPrefix(printed, "v"), " ")
	return tool{name, version, path}, err
}

// duckdb returns the DuckDB that writes inputs, if there is one.
func (t *harness) duckdb() (tool, bool) {
	if len(t.peerTools) == 0 || t.peerTools[0].Name == polars {
		return tool{}, false
	}
	return t.peerTools[0], true
}
