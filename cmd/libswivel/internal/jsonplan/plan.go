// Package jsonplan runs a command line that is written as JSON.
//
//	[{"command": "explode", "columns": "page", "sep": ";"},
//	 {"command": "distinct", "columns": "email", "by": "page"}]
//
// Each step has the flags of its command, which package options defines, with _ for -.
package jsonplan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Plan is checked steps, for one run.
type Plan struct {
	input options.Input
	// readFlags names the input flags that were given.
	readFlags []string
	// made is the source of a plan that makes its own rows.
	made plan.Source

	steps    []plan.Step
	reshapes bool
	report   report
	outputs  []string

	run options.Run
}

// Parse reads a step, or an array of steps.
func Parse(text string) (*Plan, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = "[" + text + "]"
	}
	var steps []map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &steps); err != nil || len(steps) == 0 {
		return nil, fault.Usagef(`a plan is JSON such as [{"command": "head", "rows": 5}], and not %s`, fault.Quote(text))
	}
	p := new(Plan)
	for _, step := range steps {
		if err := p.parseStep(step); err != nil {
			return nil, err
		}
	}
	p.input.CSV.Copy = !p.reshapes
	return p, p.input.CSV.Check()
}

func (p *Plan) parseStep(given map[string]json.RawMessage) error {
	var name string
	if _, err := flagsOf(options.Text(&name, "command", "", "")).take(given); err != nil {
		return err
	}
	if commands[name] == nil {
		return fault.Usagef("there is no command %s; there are %s", fault.Quote(name), names(commands))
	}
	if p.report != nil {
		return fault.Usagef("%s cannot follow schema or reads, which end a plan", name)
	}
	s := &stage{plan: p}
	own, add := commands[name](s)
	input := flagsOf(append(p.input.Flags(), options.Repeated(&p.input.Paths, "input", "", ""))...)
	_, ownErr := own.take(given)
	_, runErr := flagsOf(p.run.Flags()...).take(given)
	readFlags, readErr := input.take(given)
	writeFlags, writeErr := flagsOf(s.Flags()...).take(given)
	if err := cmp.Or(ownErr, runErr, readErr, writeErr); err != nil {
		return err
	}
	if len(given) > 0 {
		return fault.Usagef("%s has no option %s; it has %s", name, fault.Quote(names(given)),
			strings.TrimPrefix(names(own)+", and those of input, output and the run", ", and "))
	}
	p.readFlags = append(p.readFlags, readFlags...)
	switch err := add(); {
	case err != nil:
		return err
	case s.Path != "":
		return p.add(s.output(s.Path))
	case len(writeFlags) > 0 && !s.writes:
		return fault.Usagef("%s says how to write, and %s has no output path", writeFlags[0], name)
	}
	return nil
}

func names[T any](of map[string]T) string { return strings.Join(slices.Sorted(maps.Keys(of)), ", ") }

func (p *Plan) add(step plan.Step, err error) error {
	p.steps = append(p.steps, step)
	return err
}

// A Host is the program that runs a plan.
type Host struct {
	// Rows is the input, or nil if the plan names its own. A run retains it as needed.
	Rows      array.RecordReader
	Allocator memory.Allocator
	Note      func(text string)
}

// Open returns the rows that the plan ends with. Its outputs are complete when
// the last has been read. The caller releases the reader.
func (p *Plan) Open(ctx context.Context, host Host) (array.RecordReader, error) {
	ctx = p.context(ctx, host)
	source, release, err := p.source(ctx, host.Rows)
	if err != nil {
		return nil, err
	}
	if p.report != nil {
		defer release()
		return p.report(ctx, source)
	}
	if host.Rows != nil && prefersViews(host.Rows.Schema()) {
		p.steps = append(p.steps, plan.StepFunc(asViews))
	}
	rows := plan.NewReader(ctx, source, release)
	defer rows.Release()
	return plan.Chain(ctx, rows, p.steps...)
}

// Write runs the plan for its outputs alone.
func (p *Plan) Write(ctx context.Context, host Host) error {
	if len(p.outputs) == 0 {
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
	settings := p.run.Settings
	settings.Allocator = host.Allocator
	if !p.run.Quiet {
		settings.Note = host.Note
	}
	return flow.WithSettings(ctx, settings)
}

func (p *Plan) source(ctx context.Context, rows array.RecordReader) (source plan.Source, release func(), err error) {
	switch hasRows := rows != nil || p.made != nil; {
	case rows != nil && p.made != nil:
		return nil, nil, fault.Usagef("gen makes rows, so it takes none")
	case hasRows && len(p.readFlags) > 0:
		return nil, nil, fault.Usagef("%s says how to read files, and the input is not a file", p.readFlags[0])
	case !hasRows && len(p.input.Paths) == 0:
		return nil, nil, fault.Usagef("there is no input; give a stream, or paths in input")
	}
	if err := p.input.CheckOutputs(p.outputs); err != nil {
		return nil, nil, err
	}
	switch {
	case p.made != nil:
		return p.made, func() {}, nil
	case rows != nil:
		rows.Retain()
		return plan.Records(rows, ""), rows.Release, nil
	}
	in, err := p.input.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	return in, in.Close, nil
}
