package main

import "github.com/swivel-etl/swivel/kernels"

var unpivotCommand = command{
	name:    "unpivot",
	summary: "Turn columns into rows",
	usage:   "(-c COLS | --keep COLS)",
	details: `Each row gives a row for each chosen column: the kept columns, then the column's
name and its value. The values get the narrowest type that holds them all exactly.`,
	examples: []example{{
		file: "wide.csv", content: "id,q1,q2\n1,5,\n2,3,8\n",
		command: `swivel unpivot wide.csv --keep id --drop-nulls`,
		output:  "id,name,value\n1,q1,5\n2,q1,3\n2,q2,8\n",
	}, {
		file: "orders.csv", content: "id,qty_1,price_1,qty_2,price_2\n7,2,9.90,1,4.50\n",
		command: `swivel unpivot orders.csv --keep id --pattern '(?P<value>qty|price)_(?P<month>\d+)'`,
		output:  "id,month,qty,price\n7,1,2,9.90\n7,2,1,4.50\n",
	}},
	define: func(f flagSet, _ *job) func(*stage) error {
		var o kernels.UnpivotOptions
		f.columns(&o.Columns, "columns", "the columns to turn into rows (default: all that are not kept)")
		f.columns(&o.Keep, "keep", "the columns to keep (default: all the others)")
		f.text(&o.NameColumn, "name-col", "NAME", "the column of names (default: name)")
		f.toggle(&o.NoNameColumn, "no-name-col", "leave the column of names out")
		f.text(&o.ValueColumn, "value-col", "NAME", "the column of values (default: value)")
		f.toggle(&o.DropNulls, "drop-nulls", "drop the rows whose value is null")
		f.toggle(&o.AsText, "as-text", "make the values text, for columns with no type in common")
		f.text(&o.Pattern, "pattern", "REGEXP", "take names apart: each named group is a column, and the group value names the columns of values")
		f.text(&o.Position, "position", "NAME", "add a column that numbers the rows made of one row from 1")
		f.text(&o.RowNumber, "row-number", "NAME", "add a column with the number of the input row, from 1")
		return reshape(&o)
	},
}
