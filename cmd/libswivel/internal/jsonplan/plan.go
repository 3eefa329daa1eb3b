// Package jsonplan runs a command line that is written as JSON.
//
//	[{"command": "explode", "columns": "page", "sep": ";"},
//	 {"command": "distinct", "columns": "email", "by": "page"}]
//
// Each step has the flags of its command, which package command defines, with _ for -.
package jsonplan

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Plan is checked steps, for one run.
type Plan struct {
	job      command.Job
	spelling fault.Spelling
	// readFlags names the flags of the job's input that were given.
	readFlags []string
	// holdsInput and sharesInput are what the caller allows with the batches of Host.Rows.
	holdsInput, sharesInput bool
	// report is nil if the plan ends with its rows.
	report report
	others []other
}

// An other is the second input of a step, where that is a stream.
type other struct {
	// number is its position in Host.Others.
	number int
	give   func(plan.Source) error
}

// A Host is the program that runs a plan.
type Host struct {
	// Rows is the input, or nil if the plan names its own. A run retains it as needed.
	Rows array.RecordReader
	// Others are the further streams that steps may name. A run retains them as needed.
	Others []array.RecordReader
	// Threads stands where the plan gives no number of them.
	Threads   int
	Allocator memory.Allocator
	Note      func(text string)
}

// Open returns the rows that the plan ends with. Its outputs are complete when
// the last has been read. The caller releases the reader.
func (p *Plan) Open(ctx context.Context, host Host) (_ array.RecordReader, err error) {
	defer func() { err = p.respell(err) }()
	ctx = p.context(ctx, host)
	steps, release, err := p.open(ctx, host.Rows, host.Others)
	if err != nil {
		return nil, err
	}
	if p.report != nil {
		defer release()
		return p.report(ctx, &p.job, steps)
	}
	if host.Rows != nil && prefersViews(host.Rows.Schema()) {
		steps = append(steps, plan.StepFunc(asViews))
	}
	if host.Rows != nil && p.sharesInput && len(p.job.Outputs()) == 0 {
		plan.Lend(ctx, p.job.Source, steps...)
	}
	rows := plan.NewReader(ctx, p.job.Source, release)
	defer rows.Release()
	return plan.Chain(ctx, rows, steps...)
}

// Write runs the plan for its outputs alone.
func (p *Plan) Write(ctx context.Context, host Host) error {
	if len(p.job.Outputs()) == 0 {
		return fault.Usagef("the rows have nowhere to go; give a step an output, or ask for a stream")
	}
	rows, err := p.Open(ctx, host)
	if err != nil {
		return err
	}
	defer rows.Release()
	return plan.Drain(p.context(ctx, host), rows)
}

func (p *Plan) context(ctx context.Context, host Host) context.Context {
	settings := p.job.Run.Settings
	settings.Threads, settings.Allocator = cmp.Or(settings.Threads, host.Threads), host.Allocator
	if !p.job.Run.Quiet && host.Note != nil {
		settings.Note = func(text string) { host.Note(p.spelling.Text(text, p.paths()...)) }
	}
	return fault.WithSpelling(flow.WithSettings(ctx, settings), p.spelling, p.paths()...)
}

func (p *Plan) respell(err error) error { return p.spelling.Error(err, p.paths()...) }

func (p *Plan) paths() []string {
	paths := p.job.Outputs()
	for _, in := range append(p.job.Inputs(), p.job.Upstream...) {
		paths = append(paths, in.Paths...)
	}
	return paths
}

// open opens the job's inputs, which release closes, and returns its steps.
func (p *Plan) open(ctx context.Context, rows array.RecordReader, others []array.RecordReader) (steps []plan.Step, release func(), err error) {
	switch hasRows := rows != nil || p.job.Source != nil; {
	case rows != nil && p.job.Source != nil:
		return nil, nil, fault.Usagef("%s makes rows, so it takes none", p.job.Stages[0].Name)
	case hasRows && len(p.fileFlags()) > 0:
		return nil, nil, p.notAFile(p.fileFlags()[0])
	case !hasRows && len(p.job.Input.Paths) == 0:
		return nil, nil, fault.Usagef("there is no input; give a stream, or paths in input")
	case len(p.others) != len(others) || slices.ContainsFunc(p.others, func(o other) bool { return o.number >= len(others) }):
		return nil, nil, fault.Usagef("the call has %d further streams, and the plan must name each once, counting from 0", len(others))
	}
	releases := []func(){p.job.Close}
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	if rows != nil {
		source, releaseRows := p.sourceOf(rows)
		p.job.Source, releases = source, append(releases, releaseRows)
	}
	for _, o := range p.others {
		source, releaseOther, err := plan.SourceOf(ctx, others[o.number])
		if err == nil {
			releases, err = append(releases, releaseOther), o.give(source)
		}
		if err != nil {
			release()
			return nil, nil, err
		}
	}
	if steps, err = p.job.Open(ctx); err != nil {
		release()
	}
	return steps, release, err
}
