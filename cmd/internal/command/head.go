package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "head",
	Summary:    "Keep the first rows",
	Group:      Choosing,
	Synonyms:   []string{"limit"},
	Positional: []string{"rows?"},
	Usage:      "[-n N] [--by COLS]",
	Details: `Reading stops there, as if the input ended, unless an earlier step has an output.
With --by it keeps the first N rows of each key, in input order, and reads everything.`,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel head sales.csv -n 1`,
		Output:  "year,quarter,sales\n2024,Q1,10.5\n",
	}},
	Define: kernel(func(o *kernels.HeadOptions) []options.Flag {
		o.Rows = 10
		return []options.Flag{
			options.Count("rows", "the number of rows to keep (default: 10)", 0, func(n int64) { o.Rows = n }).WithShort("n"),
			options.ColumnList(&o.By, "by", "keep that many rows of each key"),
		}
	}),
})
