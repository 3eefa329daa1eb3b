package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

var filterCommand = command{
	name:    "filter",
	summary: "Keep the rows that meet conditions",
	usage:   "--where 'COL OP VALUE'...",
	details: `OP is =, !=, <, <=, >, >=, in (before a list with commas), ~ (before a regular
expression), is null or is not null. A row must meet every condition, and a null
meets only is null.`,
	examples: []example{{
		file: "sales.csv", content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		command: `swivel filter sales.csv --where 'sales > 5' --where 'quarter in Q1,Q2'`,
		output:  "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n",
	}},
	define: reshape(options.Filter),
}
