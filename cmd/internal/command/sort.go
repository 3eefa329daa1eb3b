package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "sort",
	Summary:    "Put the rows in order",
	Group:      Choosing,
	Synonyms:   []string{"order", "orderby", "arrange"},
	Positional: []string{"by?"},
	Usage:      "--by COLS [--desc COLS]",
	Details: `Rows that tie keep their order, and nulls come last. Numbers, money, dates and times
go by value, ordered categories in their order, and other text by its bytes. Before
head, only the rows that it needs are kept.`,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel sort sales.csv --by quarter,sales --desc sales`,
		Output:  "year,quarter,sales\n2024,Q1,10.5\n2024,Q1,1.5\n2024,Q2,7\n2025,Q2,4\n",
	}},
	Define: kernel(func(o *kernels.SortOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.By, "by", "the keys; later ones break ties (default: those of --desc)"),
			options.ColumnList(&o.Descending, "desc", "the keys that go from the greatest to the least"),
			options.Toggle(&o.Natural, "natural", "take digits in text as numbers: wk2 before wk10"),
		}
	}),
})
