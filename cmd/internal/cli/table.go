package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels/base/cells"
)

const (
	previewRows = 30
	widestCell  = 40
	gutter      = "  "
)

// showPreview prints the first rows as a table, and says what it leaves out.
func showPreview(terminal io.Writer, p *command.Preview) error {
	rows := make([][]string, min(len(p.Rows), 1+previewRows))
	for i := range rows {
		rows[i] = make([]string, len(p.Rows[i]))
		for k, cell := range p.Rows[i] {
			if cell != nil {
				rows[i][k] = cmp.Or(*cell, `""`)
			}
		}
	}
	var limits []string
	if len(rows) < len(p.Rows) {
		limits = append(limits, fmt.Sprintf("the first %d rows", previewRows))
	}
	text, shown := align(rows, terminalWidth(terminal), widestCell, os.Getenv("NO_COLOR") == "")
	if shown < len(rows[0]) {
		limits = append(limits, fmt.Sprintf("%d of %d columns", shown, len(rows[0])))
	}
	if limits != nil {
		text += "(" + strings.Join(limits, " and ") + "; -o FILE or a pipe gets all)\n"
	}
	_, err := io.WriteString(terminal, text)
	return err
}

// align lays out a header and rows, as many columns as fit in width, with
// numbers to the right. It returns how many columns that is.
func align(rows [][]string, width, widestCell int, bold bool) (text string, shown int) {
	lines := make([]string, len(rows))
	var comparer cells.Comparer
	for used := 0; shown < len(rows[0]); shown++ {
		column, widest := make([]string, len(rows)), 1
		for i, row := range rows {
			column[i] = runewidth.Truncate(escapeControls(row[shown][:min(len(row[shown]), 8*widestCell)]), widestCell, "…")
			widest = max(widest, runewidth.StringWidth(column[i]))
		}
		used += widest + len(gutter)
		if used > width+len(gutter) && shown > 0 {
			break
		}
		fill := runewidth.FillLeft
		if slices.ContainsFunc(column[1:], func(cell string) bool {
			isNumber, missing := comparer.IsNumber([]byte(cell))
			return !isNumber && !missing
		}) {
			fill = runewidth.FillRight
		}
		for i, cell := range column {
			lines[i] += fill(cell, widest) + gutter
		}
	}
	for i, line := range lines {
		line = strings.TrimRight(line, " ")
		if i == 0 && bold {
			line = "\x1b[1m" + line + "\x1b[0m"
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n") + "\n", shown
}
