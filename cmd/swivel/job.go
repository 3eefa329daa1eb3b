package main

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A job is a whole command line.
type job struct {
	stdout, stderr io.Writer
	input          input
	stages         []*stage
	settings       flow.Settings
	statsFormat    string
	quiet          bool
	// table is the input, once it is open.
	table *table.Input
}

const mostThreads = 1024

func (j *job) defineRunFlags(f flagSet) {
	f.count("threads", "the number of threads (default: one for each core)", 1, func(n int64) { j.settings.Threads = int(min(n, mostThreads)) })
	f.parsed("memory-limit", "SIZE", "the most memory to use, such as 512MB (default: half of what there is)", func(text string) error {
		const least = 1 << 20
		size, err := humanize.ParseBytes(text)
		if err != nil || size < least || size > math.MaxInt64 {
			return errors.New("it takes a size with a unit, such as 512MB or 4GB")
		}
		j.settings.MemoryLimit = int64(size)
		return nil
	})
	f.text(&j.settings.TempDir, "temp-dir", "DIR", "where to keep what does not fit in memory (default: the system's)")
	f.parsed("stats", "FORMAT", "report rows, bytes, time and memory on standard error, as text or json", func(text string) error {
		if j.statsFormat = text; text != "text" && text != "json" {
			return errors.New("it takes text or json")
		}
		return nil
	}).NoOptDefVal = "text"
	f.toggle(&j.quiet, "quiet", "show no notes and no progress")
}

func (j *job) run(ctx context.Context) error {
	start := time.Now()
	if path := os.Getenv("SWIVEL_CPUPROFILE"); path != "" {
		stop, err := profile(path)
		if err != nil {
			return err
		}
		defer stop()
	}
	steps, err := j.steps()
	if err != nil {
		return err
	}

	j.settings.Stats = new(flow.Stats)
	var notes []string
	j.settings.Note = func(text string) { notes = append(notes, text) }
	ctx = flow.WithSettings(ctx, j.settings)
	// Aggregates keep their state outside Go's heap, in the other half.
	debug.SetMemoryLimit(max(flow.SettingsOf(ctx).MemoryLimit/2, 48<<20))

	// The heap is mostly recycled buffers, which cost nothing to scan, so it can be
	// kept tight. A ballast that is never touched spares small runs any collection.
	ballast := make([]byte, 12<<20)
	defer runtime.KeepAlive(ballast)
	debug.SetGCPercent(40)

	source := j.stages[0].source
	if source == nil {
		if j.table, err = j.input.open(ctx, j.stages[0].args); err != nil {
			return err
		}
		defer j.table.Close()
		source = j.table
	}
	hideProgress := j.showProgress()
	err = flow.Run(ctx, source, steps...)
	hideProgress()
	for i := 0; i < len(notes) && !j.quiet && !isClosedPipe(err); i++ {
		say(j.stderr, "note: "+notes[i])
	}
	for _, s := range j.stages {
		if err == nil && s.finish != nil {
			err = s.finish()
		}
	}
	if err == nil && j.statsFormat != "" {
		say(j.stderr, report(j.settings.Stats, time.Since(start), j.statsFormat))
	}
	return err
}

// outputs lists every path that the job writes.
func (j *job) outputs() []string {
	var paths []string
	for i, s := range j.stages {
		paths = append(paths, s.outputs(i == len(j.stages)-1)...)
	}
	if j.input.BadRows != "" {
		paths = append(paths, j.input.BadRows)
	}
	return paths
}

func (j *job) steps() ([]flow.Step, error) {
	inputs, outputs := slices.Clone(j.stages[0].args), j.outputs()
	if j.stages[0].source != nil {
		inputs = []string{os.DevNull}
	} else if len(inputs) == 0 {
		inputs = []string{"-"}
	}
	if j.input.schemaPath != "" {
		inputs = append(inputs, j.input.schemaPath)
	}
	if err := table.CheckPaths(inputs, outputs); err != nil {
		return nil, err
	}
	stdout := j.stdout
	if len(outputs) > 1 && !isTerminal(stdout) {
		stdout = patientWriter{stdout}
	}
	var all []flow.Step
	for i, s := range j.stages {
		steps, err := s.steps(stdout, i == len(j.stages)-1)
		if err != nil {
			return nil, err
		}
		all = append(all, steps...)
	}
	return all, nil
}

func profile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // A profile that is cut short shows itself.
	}, pprof.StartCPUProfile(file)
}
