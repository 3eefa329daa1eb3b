package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "distinct",
	Summary:    "Count the different values for each key",
	Group:      Aggregating,
	Synonyms:   []string{"nunique"},
	Positional: []string{"columns"},
	Usage:      "-c COLS [--by COLS]",
	Details: `The count is exact, and leaves out nulls and tuples that hold one. Keys come in
first-seen order.`,
	Examples: []Example{{
		File: "rows.csv", Content: "email,page\nann@example.com,Auto\nann@example.com,Auto\nbob@example.com,Auto\nbob@example.com,Mail\n",
		Command: `swivel distinct rows.csv -c email --by page --as visitors`,
		Output:  "page,visitors\nAuto,2\nMail,1\n",
	}},
	Define: kernel(func(o *kernels.DistinctOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.Columns, "columns", "the values to count; several columns make tuples").WithShort("c"),
			options.ColumnList(&o.By, "by", "the keys (default: none, which gives one row)"),
			options.NewName(&o.As, "as", "the name of the counts (default: distinct_COL)"),
			options.Toggle(&o.Approximate, "approx", "estimate with a HyperLogLog sketch, with a standard error of 0.8%"),
		}
	}),
})
