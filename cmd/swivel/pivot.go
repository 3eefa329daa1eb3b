package main

import "github.com/swivel-etl/swivel/kernels"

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
	define: func(f flagSet, _ *job) func(*stage) error {
		var o kernels.PivotOptions
		f.columns(&o.On, "on", "the columns whose values become columns")
		f.columns(&o.By, "by", "the keys of the rows (default: every column not otherwise used)")
		f.several(&o.Aggregates, "agg", "EXPR", "what fills the cells; may repeat", "(")
		f.columns(&o.Values, "values", "fill each cell with its only value of these columns")
		f.list(&o.In, "in", "VALUE[=NAME],...", "make these columns, in this order, and no others")
		f.choice(&o.ColumnOrder, "column-order", "sorted (default) or first-seen", "sorted", "first-seen")
		f.parsed("fill", "VALUE", "the value of cells that had no row", func(text string) error {
			o.Fill = &text
			return nil
		})
		f.text(&o.Name, "name", "TEMPLATE", "the names of the columns (default: {on}, or {on}_{agg} for several aggregates)")
		f.count("max-columns", "refuse to make more columns (default: 10000)", 1, func(n int64) { o.MaxColumns = int(n) })
		f.toggle(&o.Totals, "totals", "add a column and a row of totals")
		return reshape(&o)
	},
}
