package command

import "github.com/swivel-etl/swivel/cmd/internal/options"

var _ = register(Command{
	Name:       "convert",
	Summary:    "Write a table in another format",
	Group:      Files,
	Synonyms:   []string{"cat", "copy"},
	Positional: []string{"output?"},
	Usage:      "[-o PATH]",
	Details: `The type of each CSV column comes from all of its values, and no value changes:
00501 stays text, and a number with more digits than a float keeps is a decimal.`,
	Examples: []Example{{
		File: "zips.csv", Content: "zip;area\n00501;12,5\n10001;8\n",
		Command: `swivel convert zips.csv -o zips.parquet`,
		Output:  `note: column "zip" stays text: "00501" (zips.csv, line 2) has a leading zero or plus, which a number would lose; use --type if it is a number` + "\n",
	}, {
		Command: `swivel convert zips.parquet`,
		Output:  "zip,area\n00501,12.5\n10001,8\n",
	}},
	Copies: true,
	Define: func(*Stage) ([]options.Flag, func() error) { return nil, nil },
})
