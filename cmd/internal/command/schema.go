package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
)

var _ = register(Command{
	Name:       "schema",
	Summary:    "Show the type of each column, and why",
	Group:      Files,
	Synonyms:   []string{"describe", "info"},
	Positional: []string{"output?"},
	Usage:      "[-o schema.json]",
	Details: `For CSV it also shows the dialect, and the value and line that decided each type.
-o saves the schema as JSON; --schema then holds other files to it.`,
	Examples: []Example{{
		File: "areas.csv", Content: "town,area\nAlton,8\nBrill,\nCray,12.5\n",
		Command: `swivel schema areas.csv`,
		Output: `3 rows; delimiter ",", quote "\"", header on line 1
column  type     nulls  why
town    text         0  "Alton" (areas.csv, line 2) is not a number, a date or a bool
area    float64      1  "12.5" (areas.csv, line 4) is not an int64, and a float64 gives back every value
`,
	}},
	Copies: true,
	OutputFlags: func(o *options.Output) []options.Flag {
		return []options.Flag{options.SchemaOutput(&o.Path), options.TextOrJSON(&o.Format, "format", "text (default) or json, for standard output")}
	},
	Define: func(s *Stage) ([]options.Flag, func() error) {
		s.Survey = new(table.Survey)
		return nil, nil
	},
})
