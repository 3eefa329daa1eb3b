package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

var convertCommand = command{
	name:    "convert",
	summary: "Write a table in another format",
	usage:   "[-o PATH]",
	details: `The type of each CSV column comes from all of its values, and no value changes:
00501 stays text, and a number with more digits than a float keeps is a decimal.`,
	examples: []example{{
		file: "zips.csv", content: "zip;area\n00501;12,5\n10001;8\n",
		command: `swivel convert zips.csv -o zips.parquet`,
		output:  `note: column "zip" stays text: "00501" (zips.csv, line 2) has a leading zero or plus, which a number would lose; use --type if it is a number` + "\n",
	}, {
		command: `swivel convert zips.parquet`,
		output:  "zip,area\n00501,12.5\n10001,8\n",
	}},
	copies: true,
	define: func(*job, *stage) ([]options.Flag, func() error) { return nil, func() error { return nil } },
}
