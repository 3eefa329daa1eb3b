package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// pretend returns options for a race of shell scripts that write the given rows.
func pretend(t *testing.T, ownRows, peerRows string) options {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	dir := t.TempDir()
	for name, rows := range map[string]string{"swivel": ownRows, "duckdb": peerRows} {
		script := "#!/bin/sh\ncase $1 in --version) echo v1.2.3;; gen) echo a > $6;; *) printf '" + rows + "' > out.csv;; esac\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("SWIVEL_PEERS", dir)
	return must(parseOptions([]string{"--suite=race", "--only=^explode-csv", "--peers=duckdb", "--markdown", "--swivel", filepath.Join(dir, "swivel"), "--cache", dir, "--out", dir}))
}

func TestRace(t *testing.T) {
	o := pretend(t, `a\n1\n2\n`, `a\n2\n1\n`)
	ballast := strings.Repeat("x", 100*megabyte)
	var printed strings.Builder
	if err := o.run(t.Context(), &printed); err != nil || !strings.Contains(printed.String(), "| agree |") {
		t.Fatalf("%v\n%s", err, &printed)
	}
	saved := must(loadReport(filepath.Join(o.out, "race.json")))
	if own := saved.Results[0].Runs[0]; own.PeakBytes <= 0 || own.PeakBytes > int64(len(ballast))/2 || own.OutputBytes != 6 {
		t.Errorf("the peak must be the command's own, not the race's: %+v", own)
	}
	runtime.KeepAlive(ballast)
	if saved.text(true)+"\n" != printed.String() {
		t.Errorf("the JSON gives another table:\n%s", saved.text(true))
	}
	if err := xml.Unmarshal(must(os.ReadFile(filepath.Join(o.out, "race.svg"))), new(struct{})); err != nil {
		t.Error(err)
	}
}

func TestRowsThatDifferFailTheRace(t *testing.T) {
	o := pretend(t, `a\n1\n`, `a\n2\n`)
	var printed strings.Builder
	if err := o.run(t.Context(), &printed); err == nil || !strings.Contains(printed.String(), "| FAULT | - |") {
		t.Errorf("%v\n%s", err, &printed)
	}
	o.peers = nil
	if err := o.run(t.Context(), &printed); err != nil || !strings.Contains(printed.String(), "| not compared |") {
		t.Errorf("without peers: %v\n%s", err, &printed)
	}
}

func TestGoals(t *testing.T) {
	candidates := []*candidate{
		{run: run{Label: "swivel", Seconds: 1, PeakBytes: 200 * megabyte, OutputBytes: 116}},
		{run: run{Label: duckdbCLI, Peer: true, Seconds: 3, PeakBytes: 100 * megabyte, OutputBytes: 200}},
		{run: run{Label: polars, Peer: true, Seconds: 9}},
		{run: run{Label: polars, Peer: true, Seconds: 2.5, PeakBytes: 400 * megabyte, OutputBytes: 100}},
		{run: run{Label: duckdbRunner, Peer: true, Error: "out of memory"}},
	}
	var r result
	r.keepBest(workload{goals: []goal{faster(2), faster(3), halfPeerMemory, peerSize}}, candidates)
	if got := r.outcome(); got != "missed 3x, size" {
		t.Errorf("got %s", got)
	}
	other := result{Runs: []run{{Seconds: 1}, {Seconds: 10, Peer: true}}}
	if got := summary([]result{r, other}); !strings.Contains(got, "2 ratios is 5.00x") {
		t.Errorf("got %s", got)
	}
}

func TestEveryWorkloadIsWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, suite := range suiteNames {
		for _, w := range suites[suite]() {
			lacksIdiom := func(peer string) bool {
				return peer == polars && len(w.polars) == 0 || peer != polars && len(w.sql) == 0
			}
			if seen[w.name] || len(w.arguments("in")) < 2 || slices.ContainsFunc(w.peers, lacksIdiom) {
				t.Errorf("%s is repeated or lacks a command", w.name)
			}
			seen[w.name] = true
		}
	}
}
