package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A workload is a job on an input, and what swivel is meant to achieve on it.
type workload struct {
	name  string
	input *input
	// others are the inputs that the job joins to it.
	others []*input
	job
	// outputs are the files that the job writes; -o is added if there is one.
	outputs []string
	goals   []goal

	// entries are the ways swivel runs. The first is the one that is judged.
	entries []entry
	peers   []string
	// piped sends the input through a pipe.
	piped bool
	// settings is SQL that DuckDB runs first.
	settings string
}

// An entry is one way to run swivel.
type entry struct {
	label, flags string
	// growth multiplies the rows of the input, if it is not zero.
	growth float64
	// apiJob names a job of bench/api, to run in place of the command.
	apiJob string
	// simulated runs the command under bench/simulate.
	simulated bool
}

// newWorkload returns a race of swivel against every peer, writing format.
func newWorkload(name string, in *input, j job, format string, goals ...goal) workload {
	return workload{name: name, input: in, job: j, outputs: []string{"out." + format}, goals: goals, entries: []entry{{label: "swivel"}}, peers: peerNames}
}

// alone returns w as a race between ways to run swivel.
func (w workload) alone(name string, entries []entry, goals ...goal) workload {
	w.name, w.entries, w.goals, w.peers = name, entries, goals, nil
	return w
}

func (w workload) writing(outputs ...string) workload {
	w.outputs = outputs
	return w
}

func (w workload) joining(others ...*input) workload {
	w.others = others
	return w
}

func (w workload) throughPipe() workload {
	w.piped = true
	return w
}

// words splits at spaces that are not inside double quotes.
func words(line string) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = ' '
	fields, err := reader.Read()
	if err != nil && line != "" {
		panic(fmt.Sprintf("arguments %q: %v", line, err))
	}
	return fields
}

// arguments are swivel's, for an input at path.
func (w workload) arguments(path string, flags ...string) []string {
	if w.piped {
		path = "-"
	}
	args := words(w.swivel)
	args = slices.Concat(args[:1], []string{path}, flags, args[1:])
	if len(w.outputs) == 1 {
		args = append(args, "-o", w.outputs[0])
	}
	return args
}

// steps cuts an idiom into the lines that prepare and one line for each output.
func (w workload) steps(idiom string) (setup, results []string) {
	lines := strings.Split(idiom, "\n")
	return lines[:len(lines)-len(w.outputs)], lines[len(lines)-len(w.outputs):]
}

func isParquet(path string) bool { return strings.HasSuffix(path, ".parquet") }

func isJSONLines(path string) bool { return strings.HasSuffix(path, ".jsonl") }

// peerPath is how a peer names the input at path.
func (w workload) peerPath(path string) string {
	if w.input.isFolder() {
		return path + "/**/*.csv"
	}
	return path
}

func sqlString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func sqlScan(path string) string {
	switch {
	case isParquet(path):
		return "read_parquet(" + sqlString(path) + ")"
	case isJSONLines(path):
		return "read_json(" + sqlString(path) + ")"
	}
	return "read_csv(" + sqlString(path) + ", hive_partitioning = false)"
}

func sqlCopy(query, path, options string) string {
	if options != "" {
		options = " (" + options + ")"
	}
	return "COPY (" + query + ") TO " + sqlString(path) + options
}

func (w workload) sqlProgram(idiom, path string) string {
	if w.piped {
		path = "/dev/stdin"
	}
	statements, queries := w.steps(strings.NewReplacer("{t}", sqlScan(w.peerPath(path)), "{path}", sqlString(path)).Replace(idiom))
	statements = slices.Clone(statements)
	options := ""
	if w.compression != "" {
		options = "COMPRESSION " + w.compression
	} else if w.partitionBy != "" {
		options = "FORMAT parquet, PARTITION_BY " + w.partitionBy
	}
	for i, query := range queries {
		statements = append(statements, sqlCopy(query, w.outputs[i], options))
	}
	return w.settings + strings.Join(statements, "; ")
}

// polarsScan reads source, which is Python for the file at path.
func polarsScan(path, source string, parseDates bool) string {
	switch {
	case isParquet(path):
		return "pl.scan_parquet(" + source + ")"
	case isJSONLines(path):
		return "pl.scan_ndjson(" + source + ")"
	case parseDates:
		return "pl.scan_csv(" + source + ", try_parse_dates=True)"
	}
	return "pl.scan_csv(" + source + ", try_parse_dates=False)"
}

// polarsProgram prints its own seconds, so that Python's start is not charged.
func (w workload) polarsProgram(idiom, engine, path string) string {
	source := fmt.Sprintf("%q", w.peerPath(path))
	if w.piped {
		source = "sys.stdin.buffer.read()"
	}
	scan := polarsScan(path, source, w.parseDates)
	setup, frames := w.steps(strings.ReplaceAll(idiom, "{path}", source))
	var sinks []string
	for i, frame := range frames {
		target := strconv.Quote(w.outputs[i])
		if w.partitionBy != "" {
			target = fmt.Sprintf("pl.PartitionBy(%s, key=%q, include_key=False), mkdir=True", target, w.partitionBy)
		}
		sink := fmt.Sprintf("sink_parquet(%s, compression=%q, lazy=True)", target, cmp.Or(w.compression, "snappy"))
		if strings.HasSuffix(w.outputs[i], ".csv") {
			sink = "sink_csv(" + target + ", lazy=True)"
		} else if isJSONLines(w.outputs[i]) {
			sink = "sink_ndjson(" + target + ", lazy=True)"
		}
		sinks = append(sinks, "("+frame+").lazy()."+sink)
	}
	return strings.Join(slices.Concat(
		[]string{"import sys, time, polars as pl, polars.selectors as cs", "c = pl.col", fmt.Sprintf("engine = %q", engine), "start = time.perf_counter()", "t = " + scan},
		setup,
		[]string{"pl.collect_all([" + strings.Join(sinks, ", ") + "], engine=engine)", "print(time.perf_counter() - start)"}), "\n")
}
