package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A job is a whole command line.
type job struct {
	stdout, stderr io.Writer
	input          options.Input
	// made stands in for the input, if the first command makes its own rows.
	made plan.Source
	// table is the input, once it is open.
	table       *table.Input
	stages      []*stage
	settings    options.Run
	statsFormat string
}

func (j *job) runFlags() []options.Flag {
	stats := options.TextOrJSON(&j.statsFormat, "stats", "report rows, bytes, time and memory on standard error, as text or json")
	stats.Bare = "text"
	return append(j.settings.Flags(), stats)
}

func (j *job) run(ctx context.Context) error {
	start := time.Now()
	if path := os.Getenv("SWIVEL_CPUPROFILE"); path != "" {
		stop, err := profile(path)
		if err != nil {
			return fmt.Errorf("SWIVEL_CPUPROFILE: %w", err)
		}
		defer stop()
	}
	readsStdin := j.made == nil && len(j.input.Paths) == 0
	if readsStdin {
		j.input.Paths = []string{"-"}
	}
	steps, err := j.steps()
	if err != nil {
		return err
	}
	if readsStdin && isTerminal(os.Stdin) {
		return fault.Usagef("there is no input; name files after the command, or pipe a table in")
	}

	var notes []string
	j.settings.Stats = new(flow.Stats)
	j.settings.Note = func(text string) { notes = append(notes, text) }
	ctx = flow.WithSettings(ctx, j.settings.Settings)
	tuneCollector(flow.SettingsOf(ctx).MemoryLimit)

	source := j.made
	if source == nil {
		if j.table, err = j.input.Open(ctx); err != nil {
			return withHint(err, j.input.Paths)
		}
		defer j.table.Close()
		source = j.table
	}
	j.showProgress()
	err = plan.Run(ctx, source, steps...)
	hideProgress()
	if !j.settings.Quiet && !isClosedPipe(err) {
		for _, note := range notes {
			say(j.stderr, "note: "+note)
		}
	}
	for _, s := range j.stages {
		if err == nil && s.show != nil {
			err = s.show()
		}
	}
	if err == nil && j.statsFormat != "" {
		say(j.stderr, report(j.settings.Stats, time.Since(start), j.statsFormat))
	}
	return err
}

// withHint says what to do where a missing input looks like something else that was meant.
func withHint(err error, paths []string) error {
	missing := slices.IndexFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil && path != "-"
	})
	switch {
	case missing < 0 || !errors.Is(err, fs.ErrNotExist):
	case slices.Contains([]string{"true", "false", "text", "json"}, paths[missing]):
		return fmt.Errorf("%w; if it is a flag's value, join the two with =, as in --stats=json", err)
	case missing > 0 && missing == len(paths)-1 && !strings.ContainsAny(paths[missing], "*?[{"):
		return fmt.Errorf("%w; if it is the output, put -o before it", err)
	}
	return err
}

// steps checks the job's outputs, and returns the steps of all its stages.
func (j *job) steps() ([]plan.Step, error) {
	var outputs []string
	for i, s := range j.stages {
		outputs = append(outputs, s.outputs(i == len(j.stages)-1)...)
	}
	if err := j.input.CheckOutputs(outputs); err != nil {
		return nil, err
	}
	stdout := j.stdout
	if (len(outputs) > 1 || j.input.BadRows != "") && !isTerminal(stdout) {
		stdout = patientWriter{stdout}
	}
	var all []plan.Step
	for i, s := range j.stages {
		steps, err := s.steps(stdout, i == len(j.stages)-1)
		if err != nil {
			return nil, err
		}
		all = append(all, steps...)
	}
	return all, nil
}
