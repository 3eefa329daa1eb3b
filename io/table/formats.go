package table

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A format is one kind of file. To add one, write its package and enter it in formats.
type format struct {
	// extensions tell the format of an output. The first is its name for --format.
	extensions []string
	// form is how it takes untyped columns.
	form plan.Form
	// isText is set if it may be compressed as a whole.
	isText bool
	// matches, if set, reports whether head is the start of such a file.
	matches func(head []byte) bool
	open    func(ctx context.Context, f *storage.File, head []byte, opts ReadOptions) (plan.Source, error)
	newSink func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error)
}

// formats starts with that of an input which no other matches.
var formats = []format{{
	extensions: []string{"csv"},
	form:       plan.AsText,
	isText:     true,
	open:       openDelimited,
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		return csv.NewSink(env, in, w, e.CSV)
	},
}, {
	extensions: []string{"tsv", "tab"},
	form:       plan.AsText,
	isText:     true,
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		e.CSV.Delimiter = cmp.Or(e.CSV.Delimiter, '\t')
		return csv.NewSink(env, in, w, e.CSV)
	},
}, {
	extensions: []string{"parquet", "pq"},
	form:       plan.Typed,
	matches:    func(head []byte) bool { return startsWith(head, "PAR1") && isBinary(head) },
	open: func(ctx context.Context, f *storage.File, _ []byte, _ ReadOptions) (plan.Source, error) {
		if err := f.Spool(ctx); err != nil {
			return nil, err
		}
		return parquet.NewSource(ctx, f.Name, f.Size, func() (parquet.File, error) { return f.Section(), nil })
	},
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		return parquet.NewSink(env, in, w, e.Parquet)
	},
}, {
	extensions: []string{"arrow", "arrows", "feather", "ipc"},
	form:       plan.Typed,
	matches:    func(head []byte) bool { return startsWith(head, ipc.FileMagic) || startsWith(head, ipc.StreamMagic) },
	open: func(ctx context.Context, f *storage.File, head []byte, _ ReadOptions) (plan.Source, error) {
		if startsWith(head, ipc.FileMagic) {
			if err := f.Spool(ctx); err != nil {
				return nil, err
			}
		}
		return ipc.NewSource(ctx, f.Input())
	},
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		return ipc.NewSink(env, in, w, ipc.WriteOptions{Stream: e.inPlace || e.extension == "arrows"})
	},
}, jsonFormat(false, "jsonl", "ndjson"), jsonFormat(true, "json"), {
	extensions: []string{"xlsx"},
	form:       plan.Typed,
	matches:    xlsx.Matches,
	open: func(ctx context.Context, f *storage.File, _ []byte, opts ReadOptions) (plan.Source, error) {
		if err := f.Spool(ctx); err != nil {
			return nil, err
		}
		return xlsx.NewSource(ctx, xlsx.Input{Name: f.Name, File: f.Section(), Size: f.Size}, opts.XLSX, opts.CSV)
	},
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		return xlsx.NewSink(env, in, w, xlsx.WriteOptions{Header: e.CSV.Header})
	},
}}

// jsonFormat is for output. The JSON files among the inputs are opened together, as they share one schema.
func jsonFormat(array bool, extensions ...string) format {
	return format{extensions: extensions, form: plan.Typed, isText: true, newSink: func(_ *flow.Env, in plan.Schema, w io.Writer, _ encoding) (flow.Sink, error) {
		return json.NewSink(in, w, json.WriteOptions{Array: array})
	}}
}

func startsWith(head []byte, magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }

func detectFormat(head []byte) format {
	return formats[max(0, slices.IndexFunc(formats, func(f format) bool { return f.matches != nil && f.matches(head) }))]
}

// formatOf returns the format that has an extension, or nil.
func formatOf(extension string) *format {
	for i, f := range formats {
		if slices.Contains(f.extensions, extension) {
			return &formats[i]
		}
	}
	return nil
}

// formatNames lists the formats for a message, as in "a, b or c".
func formatNames(prefix, conjunction string) string {
	var names []string
	for _, f := range formats {
		names = append(names, prefix+f.extensions[0])
	}
	return english.WordSeries(names, conjunction)
}

func openDelimited(ctx context.Context, f *storage.File, head []byte, opts ReadOptions) (plan.Source, error) {
	what, hint := foreignBinary(head)
	if what == "" && opts.CSV.Delimiter == 0 && opts.CSV.LongDelimiter == "" {
		what, hint = foreignText(head)
	}
	if what != "" {
		return nil, fault.At(fault.Place{File: f.Name}, "", "this is %s, which swivel does not read; %s", what, hint)
	}
	return csv.NewSource(ctx, f.Input(), opts.CSV)
}
