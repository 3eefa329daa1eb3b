package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "unpivot",
	Summary:    "Turn columns into rows",
	Group:      Reshaping,
	Synonyms:   []string{"melt", "gather", "stack"},
	Positional: []string{"columns?"},
	Usage:      "(-c COLS | --keep COLS | --in COLS=LABEL...)",
	Details: `Each row gives a row for each chosen column: the kept columns, then the column's
name and its value. The values get the narrowest type that holds them all exactly.`,
	Examples: []Example{{
		File: "wide.csv", Content: "id,q1,q2\n1,5,\n2,3,8\n",
		Command: `swivel unpivot wide.csv --keep id --drop-nulls`,
		Output:  "id,name,value\n1,q1,5\n2,q1,3\n2,q2,8\n",
	}, {
		Command: `swivel unpivot wide.csv --keep id --by-column`,
		Output:  "id,name,value\n1,q1,5\n2,q1,3\n1,q2,\n2,q2,8\n",
	}, {
		File: "orders.csv", Content: "id,qty_1,price_1,qty_2,price_2\n7,2,9.90,1,4.50\n",
		Command: `swivel unpivot orders.csv --keep id --pattern '(?P<value>qty|price)_(?P<month>\d+)'`,
		Output:  "id,month,qty,price\n7,1,2,9.90\n7,2,1,4.50\n",
	}, {
		Command: `swivel unpivot orders.csv --in qty_1,price_1=Jan --in qty_2,price_2=Feb --value-col qty,price`,
		Output:  "id,name,qty,price\n7,Jan,2,9.90\n7,Feb,1,4.50\n",
	}},
	Define: kernel(func(o *kernels.UnpivotOptions) []options.Flag {
		return []options.Flag{
			options.ColumnsOrAll(&o.Columns, "columns", "the columns to turn into rows (default: all that are not kept)").WithShort("c"),
			options.ColumnsOrAll(&o.Keep, "keep", "the columns to keep (default: all the others)"),
			options.NewNames(&o.In, "in", "COLS=LABEL", "in place of -c: columns that become one row, and its label; may repeat"),
			options.NewName(&o.NameColumn, "name-col", "the column of names (default: name)"),
			options.Toggle(&o.NoNameColumn, "no-name-col", "leave the column of names out"),
			options.NewName(&o.ValueColumn, "value-col", "the column of values (default: value), or one for each column of an --in"),
			options.Toggle(&o.DropNulls, "drop-nulls", "drop the rows whose value is null"),
			options.Toggle(&o.AsText, "as-text", "make the values text, for columns with no type in common"),
			options.Text(&o.Pattern, "pattern", "REGEXP", "take names apart: each named group is a column, and the group value names the columns of values"),
			options.NewName(&o.Position, "position", "add a column that numbers the rows made of one row from 1"),
			options.NewName(&o.RowNumber, "row-number", "add a column with the number of the input row, from 1"),
			options.Toggle(&o.ByColumn, "by-column", "give all the rows of one column before the next, as Polars and pandas do"),
		}
	}),
})
