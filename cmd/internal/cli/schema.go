package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
)

// showSchema prints or saves what the command schema has found.
func (j *job) showSchema(ctx context.Context, s *command.Stage) error {
	if s.Output.Path != "-" || s.Output.Format != "text" {
		return s.Survey.Save(ctx, s.Output.Path)
	}
	_, err := io.WriteString(j.stdout, describe(s.Survey))
	return err
}

func describe(survey *table.Survey) string {
	summary := csv.Plural(survey.Rows, "row")
	if survey.Dialect != nil {
		summary += "; " + describeDialect(survey.Dialect)
	}
	rows := [][]string{{"column", "type", "nulls", "why"}}
	for i, c := range survey.Columns {
		rows = append(rows, []string{c.Name, c.Type, strconv.FormatInt(survey.Nulls[i], 10), survey.Reasons[i]})
	}
	const anyWidth = math.MaxInt32 / 16
	text, _ := align(rows, math.MaxInt32, anyWidth, false)
	return summary + "\n" + text
}

func describeDialect(d *csv.Dialect) string {
	var parts []string
	header := fmt.Sprintf("header on line %d", d.Skip+1)
	if d.Delimiter == "" { // It is a workbook's.
		header = strings.TrimSuffix(fmt.Sprintf("header on row %d of %s", d.Skip+1, d.Range), " of ")
	} else {
		parts = append(parts, fmt.Sprintf("delimiter %q, quote %q", d.Delimiter, d.Quote))
	}
	if d.Encoding != "" {
		parts = append(parts, "encoding "+d.Encoding)
	}
	if !d.Header {
		header = "no header"
	}
	return strings.Join(append(parts, header), ", ")
}
