package main

import "github.com/swivel-etl/swivel/kernels"

var explodeCommand = command{
	name:    "explode",
	summary: "Make a row of each item of a list",
	usage:   "-c COLS [--sep TEXT]",
	details: `With --sep it splits text; without, it takes lists and maps. Items stay in input
order, in the column's own place. A null or an empty list keeps its row, with a null.`,
	examples: []example{{
		file: "visits.csv", content: "email,page\nann@example.com,Auto;Mail\nbob@example.com,Auto\n",
		command: `swivel explode visits.csv -c page --sep ';'`,
		output:  "email,page\nann@example.com,Auto\nann@example.com,Mail\nbob@example.com,Auto\n",
	}, {
		file: "visits.csv", content: "email,page\nann@example.com,Auto;Mail\nbob@example.com,Auto\n",
		command: `swivel explode visits.csv -c page --sep ';' -o rows.parquet then distinct -c email --by page`,
		output:  "page,distinct_email\nAuto,2\nMail,1\n",
	}},
	define: func(f flagSet, _ *job) func(*stage) error {
		var o kernels.ExplodeOptions
		f.columns(&o.Columns, "columns", "the columns to explode; several explode in step")
		f.text(&o.Separator, "sep", "TEXT", "what separates the items of text")
		f.toggle(&o.Regex, "regex", "take --sep as a regular expression")
		f.toggle(&o.Trim, "trim", "remove the spaces around each item")
		f.toggle(&o.DropEmpty, "drop-empty", "drop empty items, and the rows of nulls and empty lists")
		f.toggle(&o.Pad, "pad", "fill with nulls where the lists of one row differ in length")
		f.text(&o.Position, "position", "NAME", "add a column that numbers the items of each row from 1")
		f.list(&o.As, "as", "NAMES", "rename the exploded columns")
		return reshape(&o)
	},
}
