package table

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// combineWithHeaders is combine, but overrules the guess that a CSV file has no
// header if other files have just that header, or the options need its names.
// It returns in or the table that takes its place.
func (in *Input) combineWithHeaders(ctx context.Context, opts ReadOptions) (*Input, error) {
	if !slices.ContainsFunc(in.all, (*file).guessedNoHeader) {
		return in, in.combine(ctx, opts)
	}
	in.adoptKnownHeaders(opts)
	in.headed = sync.OnceValue(func() *Input { return in.reopenWithHeaders(ctx, opts) })
	err := in.combine(ctx, opts)
	_, misused := errors.AsType[*flow.UsageError](err)
	if misused && len(opts.Select) > 0 || err == nil && in.schema.Text.Check(nil) != nil {
		if headed := in.headed(); headed != nil && (err != nil || headed.schema.Text.Check(nil) == nil) {
			return headed, nil
		}
	}
	return in, err
}

// WithHeader implements plan.HeaderGuesser.
func (in *Input) WithHeader() plan.Source {
	if in.headed == nil || in.headed() == nil {
		return nil
	}
	return in.headed()
}

func (in *Input) adoptKnownHeaders(opts ReadOptions) {
	header := func(f *file) string {
		return strings.Join(slices.Sorted(slices.Values(f.source.Schema().Names())), "\x00")
	}
	known := map[string]bool{}
	for _, f := range in.all {
		if len(f.columns) > 0 && !f.source.Schema().Headerless {
			known[header(f)] = true
		}
	}
	for i, f := range in.all {
		if len(known) > 0 && f.guessedNoHeader() {
			if headed := f.withHeader(opts); headed != nil && known[header(headed)] {
				in.all[i] = headed
			}
		}
	}
}

// reopenWithHeaders returns nil if no guess is left, or the files make no table with headers.
func (in *Input) reopenWithHeaders(ctx context.Context, opts ReadOptions) *Input {
	if !slices.ContainsFunc(in.all, (*file).guessedNoHeader) {
		return nil
	}
	headed := &Input{inputState: in.inputState}
	for _, f := range in.all {
		headed.all = append(headed.all, f.withHeader(opts))
	}
	if slices.Contains(headed.all, nil) || headed.combine(ctx, opts) != nil {
		return nil
	}
	return headed
}

func (f *file) guessedNoHeader() bool { return f.text != nil && f.text.GuessedNoHeader() }

// withHeader returns a copy of f as it was opened, but with no guess that it lacks
// a header. It returns nil if the first row cannot be one.
func (f *file) withHeader(opts ReadOptions) *file {
	switch {
	case f.text == nil:
		return f.with(f.source)
	case !f.guessedNoHeader():
		return f.with(f.text)
	}
	defer f.Suspend()
	opts.CSV.Header = true
	source, err := f.reopen(opts)
	if err != nil {
		return nil
	}
	return f.with(source)
}
