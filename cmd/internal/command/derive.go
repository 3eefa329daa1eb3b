package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "derive",
	Summary:    "Add or replace columns by expressions",
	Group:      Choosing,
	Synonyms:   []string{"mutate", "compute", "assign", "with_columns", "map"},
	Positional: []string{"expr"},
	Usage:      "-e 'NAME = EXPR'...",
	Details: `A new column goes at the end, and one of the same name is replaced in its place.
A later expression may use an earlier one.

These look at other rows of the same --by group, in input order, and rows keep
their order: row_number(), lag(x[,n]), lead(x[,n]), fill_down(x), cumsum(x),
rolling_sum(x,n), rolling_mean(x,n), and any aggregate of group, such as sum(x).

` + expressionsHelp,
	Examples: []Example{{
		File: "orders.csv", Content: "day,price,units\n2024-01-31,19.99,3\n2024-02-01,5,2\n",
		Command: `swivel derive orders.csv -e 'total = price * units' -e "month = strftime(day, '%Y-%m')"`,
		Output:  "day,price,units,total,month\n2024-01-31,19.99,3,59.97,2024-01\n2024-02-01,5,2,10.00,2024-02\n",
	}, {
		File: "sales.csv", Content: "shop,units\na,3\nb,4\na,5\n",
		Command: `swivel derive sales.csv --by shop -e 'before = lag(units)' -e 'share = units / sum(units)'`,
		Output:  "shop,units,before,share\na,3,,0.375\nb,4,,1\na,5,3,0.625\n",
	}},
	Define: kernel(func(o *kernels.DeriveOptions) []options.Flag {
		return []options.Flag{
			options.Repeated(&o.Expressions, "expr", "NAME=EXPR", "a column to compute; may repeat").WithShort("e"),
			options.ColumnList(&o.By, "by", "the groups within which a function looks at other rows (default: the whole table)"),
		}
	}),
})

const expressionsHelp = `EXPR is the scalar part of SQL, with DuckDB's names: 'text' goes in single quotes,
and a "Name With Spaces" in double quotes. docs/expressions.md lists the functions.`
