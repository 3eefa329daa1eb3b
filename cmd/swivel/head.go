package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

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
	define: reshape(options.Head),
}
