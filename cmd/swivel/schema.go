package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/swivel-etl/swivel/io/table"
)

var schemaCommand = command{
	name:    "schema",
	summary: "Show the type of each column, and why",
	usage:   "[-o schema.json]",
	details: `For CSV it also shows the dialect, and the value and line that decided each type.
-o saves the schema as JSON; --schema then holds other files to it.`,
	examples: []example{{
		file: "zips.csv", content: "zip,area\n10001,8\n00501,\n",
		command: `swivel schema zips.csv`,
		output:  "2 rows; delimiter \",\", quote \"\\\"\", header on line 1\ncolumn  type   nulls  why\nzip     text       0  \"00501\" (zips.csv, line 3) has a leading zero or plus, which a number would lose\narea    int64      1  \"8\" (zips.csv, line 2) is an integer, like every value\n",
	}},
	define: func(_ flagSet, j *job) func(*stage) error {
		return func(s *stage) error {
			survey := new(table.Survey)
			ofInput := len(j.stages) == 1
			j.input.CSV.Copy = j.input.CSV.Copy || ofInput
			s.step, s.finish = survey, func() error {
				if j.table != nil && ofInput {
					survey.SetDialect(j.table)
				}
				if s.path == "" && s.options.Format != "json" {
					_, err := io.WriteString(j.stdout, describe(survey))
					return err
				}
				return survey.Save(cmp.Or(s.path, "-"))
			}
			return nil
		}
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
