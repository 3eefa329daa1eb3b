package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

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
	}, chainExample},
	define: reshape(options.Explode),
}

var chainExample = example{
	file: "visits.csv", content: "email,page\nann@example.com,Auto;Mail\nbob@example.com,Auto\n",
	command: `swivel explode visits.csv -c page --sep ';' -o rows.parquet then distinct -c email --by page`,
	output:  "page,distinct_email\nAuto,2\nMail,1\n",
}
