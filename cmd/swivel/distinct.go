package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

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
	define: reshape(options.Distinct),
}
