package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A run is the fastest time of one tool on one workload.
type run struct {
	Label                  string
	Peer                   bool
	Command                []string
	Seconds                float64
	PeakBytes, OutputBytes int64
	Error                  string `json:",omitempty"`
	// Bound is the work that kept most cores idle, in a simulated run.
	Bound string `json:",omitempty"`
}

// A result is the outcome of one workload. Its first run is the one judged.
type result struct {
	Workload         string
	Input            string
	InputBytes, Rows int64
	Runs             []run
	// CopySeconds is the time to read the input and write as many bytes as the output has.
	CopySeconds float64
	// Compared counts the outputs whose rows were found equal to the first run's.
	Compared int
	Verdicts []verdict
	// Faults are failures of swivel and rows that differ.
	Faults  []string `json:",omitempty"`
	Skipped string   `json:",omitempty"`
}

// A candidate is one command of a workload: an entry of swivel, or an idiom of a peer.
type candidate struct {
	run
	// sameInput is false for an entry on other rows, whose output cannot be compared.
	sameInput bool
}

func (t *harness) candidates(ctx context.Context, w workload, path string) ([]*candidate, error) {
	var candidates []*candidate
	for _, e := range w.entries {
		path, err := t.inputPath(ctx, w.input, t.scale*cmp.Or(e.growth, 1))
		command := append([]string{t.own.path}, w.arguments(path, words(e.flags)...)...)
		if e.apiJob != "" && err == nil {
			command = []string{"", e.apiJob, path, w.outputs[0]}
			command[0], err = t.build(ctx, "api")
		}
		if e.simulated && err == nil {
			command = slices.Insert(command, 0, "")
			command[0], err = t.build(ctx, "simulate")
		}
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, &candidate{run{Label: e.label, Command: command}, e.growth == 0})
	}
	for _, peer := range t.peerTools {
		add := func(program string) {
			candidates = append(candidates, &candidate{run{Label: peer.Name, Peer: true, Command: []string{peer.path, "-c", program}}, true})
		}
		switch {
		case !slices.Contains(w.peers, peer.Name):
		case peer.Name == polars:
			for _, idiom := range w.polars {
				add(w.polarsProgram(idiom, "streaming", path))
				add(w.polarsProgram(idiom, "in-memory", path))
			}
		default:
			for _, idiom := range w.sql {
				add(w.sqlProgram(idiom, path))
			}
		}
	}
	return candidates, nil
}

// race runs a workload in rounds, so that a slow spell of the machine falls on all tools alike.
func (t *harness) race(ctx context.Context, w workload) (result, error) {
	r := result{Workload: w.name}
	path, err := t.inputPath(ctx, w.input, t.scale)
	if errors.Is(err, errNeedsDuckDB) {
		r.Skipped = err.Error()
		return r, nil
	} else if err != nil {
		return r, err
	}
	for i, other := range w.others {
		otherPath, err := t.inputPath(ctx, other, t.scale)
		if err != nil {
			return r, err
		}
		w.job = w.withInput(fmt.Sprintf("{%d}", i+1), otherPath)
	}
	candidates, err := t.candidates(ctx, w, path)
	if err != nil || t.prepare {
		return r, err
	}
	progress("racing %s", w.name)
	r.Input = filepath.Base(path)
	if r.InputBytes, err = sizeOf(path); err == nil {
		err = eachFile(path, drain) // Every tool must find the input in the page cache.
	}
	outputs := checker{workload: w, result: &r}
	for round := 0; round < t.runs && err == nil; round++ {
		for _, c := range candidates {
			if err != nil || round > 0 && !c.mayWin(candidates) {
				continue
			}
			err = t.inScratch(func(dir string) error {
				t.time(ctx, c, w, path, dir)
				if round == 0 && c.Error == "" && c.sameInput && r.Compared < t.checks && ctx.Err() == nil {
					outputs.check(c.run, dir)
				}
				return ctx.Err()
			})
		}
		if err == nil {
			err = t.timeCopy(&r, path, candidates[0].OutputBytes)
		}
	}
	r.keepBest(w, candidates)
	return r, err
}

// mayWin reports whether another run of c might still be its tool's fastest.
func (c *candidate) mayWin(candidates []*candidate) bool {
	const outOfReach = 1.5
	return c.Error == "" && !slices.ContainsFunc(candidates, func(other *candidate) bool {
		return other.Label == c.Label && other.Error == "" && c.Seconds > outOfReach*other.Seconds
	})
}

// keepBest keeps each tool's best candidate, and judges swivel.
func (r *result) keepBest(w workload, candidates []*candidate) {
	for _, c := range candidates {
		if c.Error != "" && !c.Peer {
			r.Faults = append(r.Faults, c.Label+" failed: "+c.Error)
		} else if c.Error != "" {
			progress("  an idiom of %s failed: %s", c.Label, c.Error)
		}
		if best := r.find(c.Label); best == nil {
			r.Runs = append(r.Runs, c.run)
		} else if c.Error == "" && (best.Error != "" || c.Seconds < best.Seconds) {
			*best = c.run
		}
	}
	for _, judge := range w.goals {
		if v, ok := judge(*r); ok && len(r.Faults) == 0 {
			r.Verdicts = append(r.Verdicts, v)
		}
	}
}

// time runs c once in dir, and keeps its measurements if they are its fastest.
func (t *harness) time(ctx context.Context, c *candidate, w workload, path, dir string) {
	command := exec.CommandContext(ctx, t.stopwatch, append([]string{t.timeout.String()}, c.Command...)...)
	command.Dir = dir
	var printed string
	var err error
	if w.piped {
		err = eachFile(path, func(file *os.File) (err error) {
			command.Stdin = bufio.NewReader(file) // Anything but an *os.File goes through a pipe.
			printed, err = capture(command)
			return err
		})
	} else {
		printed, err = capture(command)
	}
	now := c.run
	if err == nil {
		err = now.readMeasurements(printed, dir, w.outputs)
	}
	if err != nil {
		c.Error = err.Error()
	} else if c.Seconds == 0 || now.Seconds < c.Seconds {
		c.run = now
	}
}

// readMeasurements parses the last line, which is the stopwatch's. Polars' own seconds, or simulated ones, end the line before.
func (r *run) readMeasurements(printed, dir string, outputs []string) error {
	fields := strings.Fields(printed)
	peak, seconds := len(fields)-1, len(fields)-2
	if r.Label == polars || strings.HasPrefix(r.Label, simulated) {
		seconds--
	}
	if bound, _, found := strings.Cut(printed, "\t"); found {
		r.Bound = bound[strings.LastIndex(bound, "\n")+1:]
	}
	if seconds < 0 {
		return fmt.Errorf("no figures in %q", printed)
	}
	var errs [2]error
	r.Seconds, errs[0] = strconv.ParseFloat(fields[seconds], 64)
	r.PeakBytes, errs[1] = strconv.ParseInt(fields[peak], 10, 64)
	r.OutputBytes = 0
	for _, name := range outputs {
		size, err := sizeOf(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		r.OutputBytes += size
	}
	return errors.Join(errs[:]...)
}

const copyBytes = 256 << 10

var drainBuffer = make([]byte, copyBytes)

func drain(file *os.File) error {
	for {
		if _, err := file.Read(drainBuffer); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// timeCopy reads the input on one thread while another writes size bytes.
func (t *harness) timeCopy(r *result, path string, size int64) error {
	return t.inScratch(func(dir string) error {
		var both errgroup.Group
		buffer, start := make([]byte, copyBytes), time.Now()
		both.Go(func() error { return eachFile(path, drain) })
		both.Go(func() error {
			file, err := os.Create(filepath.Join(dir, "copy"))
			for left := size; left > 0 && err == nil; left -= copyBytes {
				_, err = file.Write(buffer[:min(left, copyBytes)])
			}
			return errors.Join(err, file.Close())
		})
		err := both.Wait()
		if seconds := time.Since(start).Seconds(); r.CopySeconds == 0 || seconds < r.CopySeconds {
			r.CopySeconds = seconds
		}
		return err
	})
}
