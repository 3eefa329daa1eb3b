package main

import "github.com/swivel-etl/swivel/kernels"

var headCommand = command{
	name:    "head",
	summary: "Keep the first rows",
	usage:   "[-n N]",
	details: `Reading stops there, as if the input ended, unless an earlier step has an output.`,
	examples: []example{{
		file: "sales.csv", content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		command: `swivel head sales.csv -n 1`,
		output:  "year,quarter,sales\n2024,Q1,10.5\n",
	}},
	define: func(f flagSet, _ *job) func(*stage) error {
		var o kernels.HeadOptions
		f.Int64VarP(&o.Rows, "rows", "n", 10, "keep the first `N` rows")
		return reshape(&o)
	},
}
