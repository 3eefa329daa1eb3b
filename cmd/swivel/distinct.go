package main

import "github.com/swivel-etl/swivel/kernels"

var distinctCommand = command{
	name:    "distinct",
	summary: "Count the different values for each key",
	usage:   "-c COLS [--by COLS]",
	details: `The count is exact, and leaves out nulls and tuples that hold one. Keys come in
first-seen order.`,
	examples: []example{{
		file: "rows.csv", content: "email,page\nann@example.com,Auto\nann@example.com,Auto\nbob@example.com,Auto\nbob@example.com,Mail\n",
		command: `swivel distinct rows.csv -c email --by page --as visitors`,
		output:  "page,visitors\nAuto,2\nMail,1\n",
	}},
	define: func(f flagSet, _ *job) func(*stage) error {
		var o kernels.DistinctOptions
		f.columns(&o.Columns, "columns", "the values to count; several columns make tuples")
		f.columns(&o.By, "by", "the keys (default: none, which gives one row)")
		f.text(&o.As, "as", "NAME", "the name of the counts (default: distinct_COL)")
		f.toggle(&o.Approximate, "approx", "estimate with a HyperLogLog sketch, with a standard error of 0.8%")
		return reshape(&o)
	},
}
