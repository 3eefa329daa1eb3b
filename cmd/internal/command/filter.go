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
	Usage:      "--where EXPR...",
	Details: `A row is kept if every condition is true, and so not null. The plain form COL OP
VALUE needs no quotes, as in city = New York, if VALUE mentions no column and calls
no function. OP is =, !=, <, <=, >, >=, [not] in (before a list with commas), ~ or !~
(before a regular expression), is null or is not null.

` + expressionsHelp,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel filter sales.csv --where 'sales > 5' --where 'quarter in Q1,Q2'`,
		Output:  "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n",
	}, {
		File: "orders.csv", Content: "city,price,units\nRome,19.99,3\nOslo,5,2\nBern,4,1\n",
		Command: `swivel filter orders.csv --where "price * units > 50 or city = 'Bern'"`,
		Output:  "city,price,units\nRome,19.99,3\nBern,4,1\n",
	}},
	Define: kernel(func(o *kernels.FilterOptions) []options.Flag {
		return []options.Flag{
			options.Repeated(&o.Where, "where", "CONDITION", "an expression, or COL OP VALUE; may repeat"),
		}
	}),
})
