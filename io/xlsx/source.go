// Package xlsx reads and writes tables as Excel workbooks.
//
// A sheet is read as CSV is: its cells are handed on as untyped text, and package csv
// finds its titles, header and totals. A number or a date is given the one spelling that
// needs no proof, so its type comes from all the values of its column.
//
// The sheet's XML is never held whole. A first pass surveys it, since merged ranges come
// after the rows, and each scan inflates it again. In both, one thread inflates while the
// others parse chunks of rows. The XML is scanned here, and not by encoding/xml, which
// is the oracle of the tests and about ten times slower.
//
// Most programs use it through package table.
package xlsx

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// An Input is the bytes of a workbook.
type Input struct {
	// Name is how messages refer to it.
	Name string
	File io.ReaderAt
	Size int64
}

// A Source is the table in one sheet.
type Source struct {
	*worksheet
	// opened is the context of NewSource, under which samples are read.
	opened  context.Context
	given   ReadOptions
	options csv.ReadOptions
	schema  plan.Schema
	columns []column
	notes   []string

	// body has the rows below the header. Those after lastFilled have no value of their own.
	body       area
	lastFilled int32
	// merges are those that reach into the body, from the top down.
	merges []area
	// skipped is the number of rows above the header, from the top of the range.
	skipped         int
	guessedNoHeader bool
	// header has the cells of each row of the header, if a row that repeats one is to be skipped.
	header [][]string
	// total, unless nil, is the error of an aggregate that meets the row lastFilled.
	total        error
	placeholders bool
}

// NewSource reads a sheet once, for its header and its columns. Of the options of CSV,
// those for the header, odd rows, nulls and types apply. An empty sheet has no columns.
func NewSource(ctx context.Context, in Input, given ReadOptions, options csv.ReadOptions) (*Source, error) {
	if saved := options.Schema; saved != nil && saved.Dialect != nil {
		given = ReadOptions{cmp.Or(given.Sheet, saved.Dialect.Sheet), cmp.Or(given.Range, saved.Dialect.Range)}
	}
	chosen, err := given.area()
	if err = cmp.Or(err, options.Check()); err != nil {
		return nil, err
	}
	book, err := openWorkbook(ctx, in)
	if err != nil {
		return nil, err
	}
	sheet, note, err := book.chooseSheet(ctx, given.Sheet)
	if err != nil {
		return nil, err
	}
	s := &Source{worksheet: &worksheet{book, sheet, in.Name + ", sheet " + fault.Quote(sheet.name)}, opened: ctx, given: given, options: options.WithSaved()}
	if note != "" {
		s.notes = append(s.notes, in.Name+": "+note)
	}
	return s, s.findTable(ctx, chosen)
}

// Schema has an untyped column for each name, except that durations have their type.
func (s *Source) Schema() plan.Schema { return s.schema }

// GuessedNoHeader reports whether the first row was taken for data because it looks like data.
func (s *Source) GuessedNoHeader() bool { return s.guessedNoHeader }

// Notes implements plan.Noter, with the remarks on the sheet and its header.
func (s *Source) Notes() []string { return s.notes }

func (s *Source) note(text string) { s.notes = append(s.notes, s.label+": "+text) }

// Dialect is where the table lies, as given or as found.
func (s *Source) Dialect() csv.Dialect {
	o := s.options
	return csv.Dialect{Sheet: s.given.Sheet, Range: s.given.Range, Header: !s.schema.Headerless, HeaderRows: o.HeaderRows, Skip: s.skipped, Footer: o.Footer, Nulls: o.Nulls}
}

func (s *Source) findTable(ctx context.Context, chosen area) error {
	within := chosen
	within.top += int32(min(*cmp.Or(s.options.Skip, new(0)), maxRows))
	v, err := s.survey(ctx, within)
	if err != nil {
		return err
	}
	if len(v.head) == 0 {
		s.note("there are no values in " + within.String())
		s.schema.Headerless = s.options.Names != nil
		return s.describeColumns(ctx, s.options.Names, make([]tally, len(s.options.Names)))
	}
	h := v.findHeading(s.options, chosen.top)
	if footer := *cmp.Or(s.options.Footer, new(0)); footer > 0 {
		// The footer must have no say in the columns either.
		for ; footer > 0 && v.lastFilled(within.bottom) > h.bottom; footer-- {
			within.bottom = v.lastFilled(within.bottom) - 1
		}
		if v, err = s.survey(ctx, within); err != nil {
			return err
		}
	}
	for _, note := range h.Notes {
		s.note(note)
	}
	s.schema.Headerless, s.guessedNoHeader, s.skipped = h.Rows == 0, h.GuessedNoHeader, int(h.top-chosen.top)
	s.placeholders = v.hasOnlyPlaceholders()
	names, counted, err := s.placeBody(v, h)
	if err != nil {
		return err
	}
	if err := flow.SettingsOf(ctx).CheckWidth(len(names), csv.ColumnBytes); err != nil {
		return explain(s.at(0), limitError{err})
	}
	if note := csv.MakeUnique(names); note != "" && h.Rows > 0 {
		s.note(note)
	}
	return cmp.Or(s.placeMerges(v, h), s.describeColumns(ctx, names, counted), s.findTotal(ctx, v))
}

// placeBody sets the body, and returns the names and the counts of its columns. Columns
// on either side that have no name and no value are no part of it.
func (s *Source) placeBody(v *survey, h heading) (names []string, counted []tally, err error) {
	for _, r := range v.head {
		for _, c := range r.values {
			if r.number > h.bottom {
				v.columns[c.column].add(c.cell, c.stored, true)
			}
		}
	}
	all, err := s.readNames(v, h)
	if err != nil {
		return nil, nil, err
	}
	v.columns = append(v.columns, make([]tally, max(len(all)-len(v.columns), 0))...)
	s.lastFilled = v.lastFilled(maxRows)
	s.body = area{top: h.bottom + 1, bottom: s.lastFilled, left: maxColumns, right: -1}
	values := 0
	for i := range v.columns {
		values += v.columns[i].values()
		if v.columns[i].values() > 0 || i < len(all) && all[i] != "" {
			s.body.left, s.body.right = min(s.body.left, int32(i)), int32(i)
		}
	}
	if s.given.Range != "" && s.body.right >= 0 && v.area.width() < maxColumns || s.options.Names != nil && s.body.right < 0 {
		s.body.left = v.area.left
	}
	if _, keepsLast := s.options.KeepsEmptyRows(); keepsLast {
		s.body.bottom = min(v.lastRow, v.area.bottom)
	}
	if given := s.options.Names; given != nil {
		if s.body.width() > len(given) || len(given) > min(v.area.width(), int(v.area.right-s.body.left)+1) {
			return nil, nil, fault.At(s.at(0), "", "the table in %s has %d columns, and there are %d names; give --names a name for each, or choose the columns with --range", s.body, s.body.width(), len(given))
		}
		s.body.right = s.body.left + int32(len(given)) - 1
	}
	// A few cells far apart would make a table of billions of nulls.
	const freeCells, mostPerValue = 1 << 28, 1000
	if s.body.size() > max(freeCells, mostPerValue*int64(values)) {
		return nil, nil, fault.At(s.at(0), "", "its %d values are spread over %s, past the limit of %d cells, or %d for each value; choose the table with --range", values, s.body, freeCells, mostPerValue)
	}
	names, counted = make([]string, s.body.width()), make([]tally, s.body.width())
	copy(names, all[min(int(s.body.left), len(all)):])
	copy(names, s.options.Names)
	copy(counted, v.columns[min(int(s.body.left), len(v.columns)):])
	for _, r := range h.rows {
		if h.CanRepeat {
			s.header = append(s.header, v.texts(r, s.body))
		}
	}
	return names, counted, nil
}

// findTotal judges the last row. If it looks like a total, one more pass makes sure
// that no earlier row has its label.
func (s *Source) findTotal(ctx context.Context, v *survey) error {
	if s.options.Footer != nil || len(s.columns) < 2 || s.lastFilled <= s.body.top {
		return nil
	}
	texts := v.texts(v.last, s.body)
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	at := csv.TotalLabel(texts)
	if at < 0 {
		return nil
	}
	column, recurs := s.body.left+int32(at), false
	err := s.eachCell(ctx, area{s.body.top, s.lastFilled - 1, column, column}, func(_ int32, c cell, stored []byte) {
		recurs = recurs || c.isText() && strings.EqualFold(mem.String(bytes.TrimSpace(stored)), texts[at])
	})
	if !recurs && v.lastFilled(s.lastFilled-1) >= s.body.top {
		s.total = csv.TotalError(s.at(s.lastFilled), texts[at])
	}
	return err
}

// placeMerges keeps the merged ranges that give values to the body. One that begins in
// the header or above it gives none, unless that part is outside the range.
func (s *Source) placeMerges(v *survey, h heading) error {
	const freeCells = 1 << 24
	reach, covered := area{s.body.top, v.area.bottom, s.body.left, s.body.right}, int64(0)
	s.merges = slices.DeleteFunc(v.merges, func(m area) bool {
		return m.within(reach).size() == 0 || m.top > s.lastFilled || m.top <= h.bottom && (h.Rows > 0 || m.top >= v.area.top)
	})
	for _, m := range s.merges {
		s.body.bottom, covered = max(s.body.bottom, m.within(reach).bottom), covered+m.within(reach).size()
	}
	const mostCovered = 1 << 28
	if covered > min(s.body.size()+freeCells, mostCovered) {
		return explain(s.at(0), limitError{fmt.Errorf("its merged ranges overlap, or cover more than the limit of %d cells; unmerge them, or choose the table with --range", mostCovered)})
	}
	return nil
}
