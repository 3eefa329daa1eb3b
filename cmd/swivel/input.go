package main

import (
	"context"
	"fmt"
	"os"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// input is the flags that say how to read.
type input struct {
	table.ReadOptions
	schemaPath string
}

func (in *input) defineFlags(f flagSet) {
	c := &in.CSV
	f.columns(&in.Select, "select", "read only these columns")
	f.toggle(&in.Union, "union", "let inputs lack columns, which are then null")
	f.text(&in.SourceColumn, "source-col", "NAME", "add a column with the path of each row's file")
	f.text(&in.schemaPath, "schema", "FILE", "use the types and dialect saved by swivel schema -o")
	f.char(&c.Delimiter, "delimiter", "the delimiter (default: comma, semicolon, tab or bar, whichever fits)")
	f.parsed("quote", "CHAR", `the quote, or none (default ")`, func(text string) (err error) {
		if c.NoQuotes = text == "none" || text == ""; !c.NoQuotes {
			c.Quote, err = csv.ParseChar("it", text)
		}
		return err
	})
	f.char(&c.Escape, "escape", `the character, usually \, that makes a quote or delimiter after it plain text`)
	f.text(&c.Encoding, "encoding", "NAME", "the encoding of text that is not UTF-8, such as windows-1252")
	f.count("skip", "the number of lines above the header (default: titles are found)", 0, func(n int64) { c.Skip = new(int(n)) })
	f.toggle(&c.NoHeader, "no-header", "there is no header; name the columns c1, c2, ...")
	f.list(&c.Names, "names", "NAMES", "there is no header; give the columns these names")
	f.repeated(&c.Nulls, "null", "[COLS=]WORD", "a word that means null; may repeat")
	f.several(&c.Types, "type", "COL=TYPE", "the type that a column's values must fit; may repeat", "=")
	f.toggle(&c.AllText, "all-text", "make every column text")
	f.toggle(&c.Decimals, "decimals", "make numbers with fractions decimals, and not floats")
	f.char(&c.DecimalMark, "decimal-mark", "the decimal mark: . or ,")
	f.repeated(&c.DateFormats, "date-format", "[COL=]FORMAT", "dmy, mdy, or a format such as %d.%m.%Y; may repeat")
	f.choice(&c.EmptyRows, "empty-rows", "keep or skip rows of bare separators", "keep", "skip")
	f.toggle(&c.PadRows, "pad-rows", "fill rows that have too few fields with nulls")
	f.text(&in.BadRows, "bad-rows", "FILE", "set rows with too few or too many fields aside in this file")
}

func (in *input) open(ctx context.Context, paths []string) (*table.Input, error) {
	if len(paths) == 0 && isTerminal(os.Stdin) {
		return nil, fault.Usagef("there is no input; name files after the command, or pipe a table in")
	}
	if in.schemaPath != "" {
		data, err := os.ReadFile(in.schemaPath)
		if err != nil {
			return nil, fmt.Errorf("--schema: %w", err)
		}
		if in.CSV.Schema, err = csv.ParseSchema(data); err != nil {
			return nil, fault.At(fault.Place{File: in.schemaPath}, "", "%v", err)
		}
	}
	return table.NewInput(ctx, paths, in.ReadOptions)
}
