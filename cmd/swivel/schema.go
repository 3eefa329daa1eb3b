package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
)

var schemaCommand = command{
	name:    "schema",
	summary: "Show the type of each column, and why",
	usage:   "[-o schema.json]",
	details: `For CSV it also shows the dialect, and the value and line that decided each type.
-o saves the schema as JSON; --schema then holds other files to it.`,
	examples: []example{{
		file: "areas.csv", content: "town,area\nAlton,8\nBrill,\nCray,12.5\n",
		command: `swivel schema areas.csv`,
		output: `3 rows; delimiter ",", quote "\"", header on line 1
column  type     nulls  why
town    text         0  "Alton" (areas.csv, line 2) is not a number, a date or a bool
area    float64      1  "12.5" (areas.csv, line 4) is not an int64, and a float64 gives back every value
`,
	}},
	copies: true,
	outputFlags: func(o *options.Output) []options.Flag {
		return []options.Flag{options.SchemaOutput(&o.Path), options.TextOrJSON(&o.Format, "format", "text (default) or json, for standard output")}
	},
	define: func(j *job, s *stage) ([]options.Flag, func() error) {
		survey := new(table.Survey)
		s.step, s.show = survey, func() error {
			if j.table != nil && s == j.stages[0] {
				survey.SetDialect(j.table)
			}
			if s.output.Path == "" && s.output.Format != "json" {
				_, err := io.WriteString(j.stdout, describe(survey))
				return err
			}
			return survey.Save(cmp.Or(s.output.Path, "-"))
		}
		return nil, func() error { return nil }
	},
}

func describe(survey *table.Survey) string {
	summary := strconv.FormatInt(survey.Rows, 10) + " rows"
	if survey.Rows == 1 {
		summary = "1 row"
	}
	if d := survey.Dialect; d != nil {
		summary += fmt.Sprintf("; delimiter %q, quote %q", d.Delimiter, d.Quote)
		if d.Encoding != "" {
			summary += ", encoding " + d.Encoding
		}
		if d.Header {
			summary += fmt.Sprintf(", header on line %d", d.Skip+1)
		} else {
			summary += ", no header"
		}
	}
	rows := [][]string{{"column", "type", "nulls", "why"}}
	for i, c := range survey.Columns {
		rows = append(rows, []string{c.Name, c.Type, strconv.FormatInt(survey.Nulls[i], 10), survey.Reasons[i]})
	}
	const anyWidth = math.MaxInt32 / 16
	text, _ := align(rows, math.MaxInt32, anyWidth, false)
	return summary + "\n" + text
}
