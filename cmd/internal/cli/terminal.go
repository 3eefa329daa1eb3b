package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const (
	previewRows = 30
	widestCell  = 40
	gutter      = "  "
)

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func terminalWidth(terminal io.Writer) int {
	if file, ok := terminal.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	return 80
}

// escapeControls shows what would move the cursor or reorder text as its escape.
func escapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range strings.ToValidUTF8(text, "\ufffd") {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// escapeLines is escapeControls for text of several lines.
func escapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escapeControls(line)
	}
	return strings.Join(lines, "\n")
}

// A previewer is an output that keeps rows, to show them as a table after the run.
type previewer struct {
	terminal io.Writer
	rows     [][]string
}

func (p *previewer) Plan(in *plan.Node) (*plan.Node, error) {
	return plan.Output{Details: "to the terminal", Form: plan.AsText, Open: func(_ *flow.Env, schema plan.Schema) (flow.Sink, error) {
		p.rows = [][]string{schema.Names()}
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error { return p.keep(b) }, nil
		}, func() error { return nil }), nil
	}}.Plan(in)
}

func (p *previewer) keep(b *flow.Batch) error {
	for row := range b.Rows {
		cells := make([]string, len(b.Cols))
		for i, col := range b.Cols {
			if col.At(row) >= 0 {
				cells[i] = cmp.Or(strings.Clone(format.Value(col, row)), `""`)
			}
		}
		p.rows = append(p.rows, cells)
	}
	return nil
}

func (p *previewer) show() error {
	var omitted []string
	if len(p.rows) > 1+previewRows {
		p.rows, omitted = p.rows[:1+previewRows], []string{fmt.Sprintf("the first %d rows", previewRows)}
	}
	text, shown := align(p.rows, terminalWidth(p.terminal), widestCell, os.Getenv("NO_COLOR") == "")
	if shown < len(p.rows[0]) {
		omitted = append(omitted, fmt.Sprintf("%d of %d columns", shown, len(p.rows[0])))
	}
	if omitted != nil {
		text += "(" + strings.Join(omitted, " and ") + "; -o FILE or a pipe gets all)\n"
	}
	_, err := io.WriteString(p.terminal, text)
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
