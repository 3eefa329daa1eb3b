package options

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/table"
)

// Input says what to read, and how.
type Input struct {
	// Paths is empty if the rows come from elsewhere; "-" is standard input.
	Paths []string
	table.ReadOptions
	schemaPath string
}

// Flags returns the flags that say how to read.
func (in *Input) Flags() []Flag {
	c := &in.CSV
	return []Flag{
		ColumnsOrAll(&in.Select, "select", "read only these columns"),
		Toggle(&in.Union, "union", "let inputs lack columns, which are then null"),
		NewName(&in.SourceColumn, "source-col", "add a column with the path of each row's file"),
		path(&in.schemaPath, "schema", "FILE", "use the types and dialect saved by swivel schema -o"),
		Text(&in.JSON.Path, "json-path", "PATH", "for JSON: the keys that lead to the array of rows, such as data.items"),
		Text(&in.XLSX.Sheet, "sheet", "NAME|N", "for xlsx: the sheet to read (default: the first with data)"),
		Text(&in.XLSX.Range, "range", "CELLS", "for xlsx: the cells to read, such as B4:H90"),
		delimiter(c).WithShort("d"),
		charOrNone(&c.Quote, &c.NoQuotes, "quote", `the quote, or none (default: ")`),
		char(&c.Escape, "escape", `the character, usually \, that makes a quote or delimiter after it plain text`),
		Text(&c.Encoding, "encoding", "NAME", "the encoding of text that is not UTF-8, such as windows-1252"),
		Count("skip", "the number of lines above the header (default: titles are found)", 0, func(n int64) { c.Skip = new(int(n)) }),
		Toggle(&c.Header, "header", "the first row is the header, even if it looks like data"),
		Count("header-rows", "the header has this many rows; join their names with _", 1, func(n int64) { c.HeaderRows = int(n) }),
		Toggle(&c.NoHeader, "no-header", "there is no header; name the columns c1, c2, ..."),
		List(&c.Names, "names", "NAMES", "there is no header; give the columns these names"),
		charOrNone(&c.Comment, &c.NoComments, "comment", "skip lines that start with this character, or none (default: clear # comments)"),
		Count("footer", "drop this many last rows; 0 keeps a row that looks like a total", 0, func(n int64) { c.Footer = new(int(n)) }),
		Repeated(&c.Nulls, "null", "[COLS=]WORD", "a word that means null; may repeat"),
		Several(&c.Types, "type", "COL=TYPE", "the type that a column's values must fit; may repeat"),
		Toggle(&c.AllText, "all-text", "make every column text"),
		Toggle(&c.Decimals, "decimals", "make numbers with fractions decimals, and not floats"),
		char(&c.DecimalMark, "decimal-mark", "the decimal mark: . or ,"),
		Repeated(&c.DateFormats, "date-format", "[COL=]FORMAT", "dmy, mdy, or a format such as %d.%m.%Y; may repeat"),
		Choice(&c.EmptyRows, "empty-rows", "keep or skip rows of bare separators", "keep", "skip"),
		Toggle(&c.PadRows, "pad-rows", "fill rows that have too few fields with nulls"),
		path(&in.BadRows, "bad-rows", "FILE", "set rows with too few or too many fields, or broken lines of JSON, aside in this file"),
	}
}

func delimiter(c *csv.ReadOptions) Flag {
	return Parsed("delimiter", "CHAR", `the delimiter; also ::, \x01 or whitespace (default: comma, semicolon, tab or bar, whichever fits)`, func(text string) error {
		if c.SetDelimiter(text) != nil {
			return errors.New(`it takes a character, signs such as :: or \x01, tab or whitespace`)
		}
		return nil
	})
}

func charOrNone(target *byte, none *bool, name, help string) Flag {
	f := char(target, name, help)
	setChar := f.Set
	f.Set = func(text string) error {
		*none = text == "none" || text == ""
		if !*none && setChar(text) != nil {
			return errors.New("it takes one ASCII character, or none")
		}
		return nil
	}
	return f
}

// CheckOutputs refuses outputs that would replace an input, or one another.
func (in *Input) CheckOutputs(ctx context.Context, outputs []string) error {
	// No input at all would stand for standard input.
	inputs := append([]string{os.DevNull}, in.Paths...)
	if in.schemaPath != "" {
		inputs = append(inputs, in.schemaPath)
	}
	if in.BadRows != "" {
		outputs = append(slices.Clip(outputs), in.BadRows)
	}
	return storage.CheckPaths(ctx, inputs, outputs)
}

// Open returns the table in Paths. The caller closes it.
func (in *Input) Open(ctx context.Context) (*table.Input, error) {
	if in.schemaPath != "" {
		var err error
		if in.CSV.Schema, err = table.ReadSchema(ctx, in.schemaPath); err != nil {
			return nil, err
		}
	}
	return table.NewInput(ctx, in.Paths, in.ReadOptions)
}
