package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A job is a whole command line.
type job struct {
	command.Job
	stdout, stderr io.Writer
	// hasOutputFlags tells of each stage whether it was given any.
	hasOutputFlags []bool
	statsFormat    string
	explain        bool
}

func (j *job) runFlags() []options.Flag {
	stats := options.TextOrJSON(&j.statsFormat, "stats", "report rows, bytes, time and memory on standard error, as text or json")
	stats.Bare = "text"
	return append(j.Run.Flags(), stats, options.Toggle(&j.explain, "explain", "print the plan, with what each input reads and skips, and run nothing"))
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
	readsStdin := j.Source == nil && len(j.Input.Paths) == 0
	if readsStdin {
		j.Input.Paths = []string{"-"}
	}
	var notes []string
	j.Run.Stats = new(flow.Stats)
	j.Run.Note = func(text string) { notes = append(notes, text) }
	ctx = flow.WithSettings(ctx, j.Run.Settings)
	preview, err := j.prepare(ctx)
	if err != nil {
		return err
	}
	if readsStdin && isTerminal(os.Stdin) {
		return fault.Usagef("there is no input; name files after the command, or pipe a table in")
	}

	tuneCollector(flow.SettingsOf(ctx).MemoryLimit)

	steps, err := j.Open(ctx)
	defer j.Close()
	if err != nil {
		return withHint(err, j.Input.Paths)
	}
	if preview != nil {
		steps = append(steps, plan.Head(previewRows+1), preview)
	}
	if j.explain {
		text, err := plan.Explain(ctx, j.Source, steps...)
		if err == nil {
			_, err = io.WriteString(j.stdout, escapeLines(text))
		}
		return err
	}
	j.showProgress()
	err = plan.Run(ctx, j.Source, steps...)
	hideProgress()
	if !j.Run.Quiet && !isClosedPipe(err) {
		for _, note := range notes {
			say(j.stderr, "note: "+note)
		}
	}
	if err != nil {
		return err
	}
	j.FinishSurveys()
	for _, s := range j.Stages {
		if err == nil && s.Survey != nil {
			err = j.showSchema(ctx, s)
		}
	}
	if err == nil && preview != nil {
		err = showPreview(j.stdout, preview)
	}
	if err == nil && j.statsFormat != "" {
		say(j.stderr, report(j.Run.Stats, time.Since(start), j.statsFormat))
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
	case missing > 0 && slices.ContainsFunc(command.All(), func(c *command.Command) bool { return c.Name == paths[missing] }):
		return fmt.Errorf("%w; if it is the next step, put then before it", err)
	case missing > 0 && missing == len(paths)-1 && !strings.ContainsAny(paths[missing], "*?[{"):
		return fmt.Errorf("%w; if it is the output, put -o before it", err)
	}
	return err
}

// prepare sends the last stage's rows to standard output unless they have a path,
// and checks the outputs. It returns a preview if a terminal gets that instead.
func (j *job) prepare(ctx context.Context) (preview *command.Preview, err error) {
	for i, s := range j.Stages {
		switch isLast := i == len(j.Stages)-1; {
		case s.Survey != nil && s.Output.Path == "":
			s.Output.Path, s.Output.Format = "-", cmp.Or(s.Output.Format, "text")
		case len(s.Outputs()) > 0:
		case !isLast && j.hasOutputFlags[i]:
			return nil, fault.Usagef("%s has output flags and no -o; give it one, or move them to the last step", s.Name)
		case isLast && !j.hasOutputFlags[i] && isTerminal(j.stdout):
			preview = new(command.Preview)
		case isLast:
			s.Output.Path = "-"
		}
		if format := s.Output.Format; (format == "parquet" || format == "arrow" || format == "xlsx") && slices.Contains(s.Outputs(), "-") && isTerminal(j.stdout) {
			return nil, fault.Usagef("--format %s is not for a terminal; give -o PATH, or redirect the output", format)
		}
	}
	if preview != nil && slices.Contains(j.Outputs(), "-") {
		preview, j.Stages[len(j.Stages)-1].Output.Path = nil, "-" // Prepare refuses two outputs to one place.
	}
	stdout := j.stdout
	if (len(j.Outputs()) > 1 || slices.ContainsFunc(j.Inputs(), func(in *options.Input) bool { return in.BadRows != "" })) && !isTerminal(stdout) {
		stdout = patientWriter{stdout}
	}
	for _, s := range j.Stages {
		s.Output.Stdout = stdout
	}
	return preview, j.Prepare(ctx)
}

// A patientWriter lets a run finish its files when the pipe that it also writes to closes.
type patientWriter struct{ io.Writer }

func (w patientWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if isClosedPipe(err) {
		return len(data), nil
	}
	return n, err
}
