package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

var pivotCommand = command{
	name:    "pivot",
	summary: "Turn the values of a column into columns",
	usage:   "--on COLS [--by COLS] (--agg EXPR... | --values COLS)",
	details: `Rows come in first-seen order. New columns are sorted by value, with null last.
A cell without data is null, or 0 for a count.

` + aggregatesHelp,
	examples: []example{{
		file: "sales.csv", content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		command: `swivel pivot sales.csv --by year --on quarter --agg 'sum(sales)'`,
		output:  "year,Q1,Q2\n2024,12.0,7.0\n2025,,4.0\n",
	}, {
		command: `swivel pivot sales.csv --by year --on quarter --agg 'count()' --in Q1=first,Q2=second --totals`,
		output:  "year,first,second,total\n2024,2,1,3\n2025,0,1,1\ntotal,2,2,4\n",
	}},
	define: reshape(options.Pivot),
}
