package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/swivel-etl/swivel/cmd/internal/command"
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
