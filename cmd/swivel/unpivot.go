package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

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
	define: reshape(options.Unpivot),
}
