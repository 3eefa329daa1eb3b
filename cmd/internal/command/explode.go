package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "explode",
	Summary:    "Make a row of each item of a list",
	Group:      Reshaping,
	Synonyms:   []string{"unnest"},
	Positional: []string{"columns"},
	Usage:      "-c COLS [--sep TEXT]",
	Details: `With --sep it splits text; without, it takes lists and maps. Items stay in input
order, in the column's own place. A null or an empty list keeps its row, with a null.`,
	Examples: []Example{{
		File: "visits.csv", Content: "email,page\nann@example.com,Auto;Mail\nbob@example.com,Auto\n",
		Command: `swivel explode visits.csv -c page --sep ';'`,
		Output:  "email,page\nann@example.com,Auto\nann@example.com,Mail\nbob@example.com,Auto\n",
	}, ChainExample},
	Define: kernel(func(o *kernels.ExplodeOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.Columns, "columns", "the columns to explode; several explode in step").WithShort("c"),
			options.Text(&o.Separator, "sep", "TEXT", "what separates the items of text"),
			options.Toggle(&o.Regex, "regex", "take --sep as a regular expression"),
			options.Toggle(&o.Trim, "trim", "remove the spaces around each item"),
			options.Toggle(&o.DropEmpty, "drop-empty", "drop empty items, and the rows of nulls and empty lists"),
			options.Toggle(&o.Pad, "pad", "fill with nulls where the lists of one row differ in length"),
			options.NewName(&o.Position, "position", "add a column that numbers the items of each row from 1"),
			options.List(&o.As, "as", "NAMES", "rename the exploded columns"),
		}
	}),
})

// ChainExample shows two steps in one run.
var ChainExample = Example{
	File: "visits.csv", Content: "email,page\nann@example.com,Auto;Mail\nbob@example.com,Auto\n",
	Command: `swivel explode visits.csv -c page --sep ';' -o rows.parquet then distinct -c email --by page`,
	Output:  "page,distinct_email\nAuto,2\nMail,1\n",
}
