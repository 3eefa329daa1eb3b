// Package csv reads and writes delimited text, in parallel.
//
// The reader finds a file's dialect from its first lines, and hands on cells as
// untyped text: spans of the bytes read, which get a type only if a step asks for
// one. Most programs use it through package table.
package csv

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Source is the rows of one input.
type Source struct {
	input   Input
	options ReadOptions
	syntax
	rewrite   rewrite
	emptyRows emptyRows
	sizeLimit int
	// rewriteThreads is how many may undo a rare dialect side by side.
	rewriteThreads int
	decodedFrom    string

	// The rows start at offset in the decoded text, on line; skipped lines lie above the header.
	offset  int64
	line    int64
	skipped int
	// width is the number of fields in a record; names may lack the last ones.
	width     int
	names     []string
	schema    plan.Schema
	nullWords [][]string
	notes     []string

	// firstColumn is the field that is the first column. Only a probe leaves some out.
	firstColumn int

	guessedNoHeader bool
	// trailingDelimiter is set if width counts an empty field that the header lacks.
	trailingDelimiter bool
	// commented is set if comments may have the width of a row.
	commented bool
	// header has the cells of each row of the header, if a line that repeats one is to be skipped.
	header      [][]string
	headerStart headerStart
	// labelLines has the first line, among the first rows, of each label of a total.
	labelLines map[string]int64
	// wordColumns are those that may have words: all but those of only numbers in the first rows.
	wordColumns []int
	// widthHint is the likely cause of a row of the wrong width.
	widthHint string
}

// ColumnBytes is the memory of a column, as measured: its name, rules and vectors.
const ColumnBytes = 2000

// NewSource reads the start of in, for its dialect and the names of its
// columns. An empty input has no columns.
func NewSource(ctx context.Context, in Input, options ReadOptions) (*Source, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s := &Source{input: in, options: options.WithSaved()}
	s.syntax, s.emptyRows = s.options.syntax(), s.options.emptyRows()
	settings := flow.SettingsOf(ctx)
	s.sizeLimit, s.rewriteThreads = settings.SizeLimit(), min(settings.Threads, mostRewriteThreads)
	s.rewrite = rewrite{longDelimiter: s.options.LongDelimiter, comment: s.options.Comment, footer: *cmp.Or(s.options.Footer, new(0))}
	unnamed, err := s.sniff()
	if err != nil {
		return nil, err
	}
	if len(s.names) > flow.MaxColumns {
		return nil, fault.At(s.at(s.line-1), "", "%d columns are more than the limit of %d; if the delimiter is wrong, set it with -d", len(s.names), flow.MaxColumns)
	}
	if err := settings.CheckWidth(len(s.names), ColumnBytes); err != nil {
		return nil, fault.At(s.at(s.line-1), "", "%v", err)
	}
	if unnamed > 0 {
		if err := s.dropEmptyColumns(ctx, unnamed); err != nil {
			return nil, err
		}
	}
	if note := MakeUnique(s.names); note != "" && !s.schema.Headerless {
		s.notef("%s", note)
	}
	s.schema.Columns, s.nullWords, err = s.options.Columns(s.names, rulesOf(s.delimiter))
	return s, err
}

// Schema has an untyped column for each name.
func (s *Source) Schema() plan.Schema { return s.schema }

// GuessedNoHeader reports whether the first row was taken for data because it
// looks like data. ReadOptions.Header overrules that.
func (s *Source) GuessedNoHeader() bool { return s.guessedNoHeader }

// Notes implements plan.Noter, with the remarks on the start of the input.
func (s *Source) Notes() []string { return s.notes }

func (s *Source) notef(format string, args ...any) {
	s.notes = append(s.notes, s.input.Name+": "+fmt.Sprintf(format, args...))
}

// Dialect is how the input is written, as given or as found.
func (s *Source) Dialect() Dialect {
	o := s.options
	name := func(c byte, none bool) string {
		if none {
			return "none"
		}
		return strings.Trim(string(rune(c)), "\x00")
	}
	return Dialect{
		Delimiter: s.delimiterName(), Quote: name(s.quote, s.quote == 0), Escape: name(s.escape, false), Comment: name(o.Comment, o.NoComments),
		Encoding: o.Encoding, ExactEncoding: browserEncoding(o.Encoding) != o.Encoding,
		Header: !s.schema.Headerless, HeaderRows: o.HeaderRows, Skip: s.skipped, Footer: o.Footer, Nulls: o.Nulls,
	}
}

func (s *Source) delimiterName() string {
	return cmp.Or(s.options.LongDelimiter, string(rune(s.delimiter)))
}

func (s *Source) at(line int64) fault.Place { return fault.Place{File: s.input.Name, Line: line} }

// Plural counts things for a message, as in "1 row" or "2 rows".
func Plural[N int | int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
