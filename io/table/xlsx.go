package table

import (
	"context"
	"io"
	"slices"

	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var xlsxFormats = []format{{
	extensions: []string{"xlsx"},
	form:       plan.Typed,
	matches:    xlsx.Matches,
	open: func(ctx context.Context, f *storage.File, _ []byte, opts ReadOptions) (plan.Source, error) {
		if err := f.Spool(ctx); err != nil {
			return nil, err
		}
		opts.CSV.EmptyRowsAreData = opts.CSV.EmptyRowsAreData || hive.InPartition(f)
		source, err := xlsx.NewSource(ctx, xlsx.Input{Name: f.Name, File: f.Section(), Size: f.Size}, opts.XLSX, opts.CSV)
		if err != nil {
			return nil, err
		}
		return source, nil
	},
	newSink: func(env *flow.Env, in plan.Schema, w io.Writer, e encoding) (flow.Sink, error) {
		return xlsx.NewSink(env, in, w, xlsx.WriteOptions{Header: e.CSV.Header})
	},
}}

// checkSheetOptions refuses options that would have no effect, and so give other rows than were asked for.
func (in *Input) checkSheetOptions(opts xlsx.ReadOptions) error {
	isSheet := func(f *file) bool {
		_, is := f.text.(*xlsx.Source)
		return is || f.empty
	}
	if opts == (xlsx.ReadOptions{}) || slices.ContainsFunc(in.all, isSheet) {
		return nil
	}
	return fault.Usagef("--sheet and --range are for xlsx, and no input is a workbook; leave them out")
}
