package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "filter",
	Summary:    "Keep the rows that meet conditions",
	Group:      Choosing,
	Synonyms:   []string{"where", "grep"},
	Positional: []string{"where"},
	Usage:      "--where 'COL OP VALUE'...",
	Details: `OP is =, !=, <, <=, >, >=, in (before a list with commas), ~ (before a regular
expression), is null or is not null. A row must meet every condition, and a null
meets only is null.`,
	Examples: []Example{{
		File: "sales.csv", Content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		Command: `swivel filter sales.csv --where 'sales > 5' --where 'quarter in Q1,Q2'`,
		Output:  "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n",
	}},
	Define: kernel(func(o *kernels.FilterOptions) []options.Flag {
		return []options.Flag{
			options.Repeated(&o.Where, "where", "CONDITION", "COL OP VALUE; may repeat"),
		}
	}),
})
