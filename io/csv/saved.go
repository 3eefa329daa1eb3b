package csv

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// SchemaVersion is the format version of the saved schemas that this release writes.
const SchemaVersion = 1

// A SavedSchema gives later files the types and dialect that one was found to have.
// It is stored as JSON.
type SavedSchema struct {
	Version int `json:"version"`
	// Dialect is nil if the table was not CSV.
	Dialect *Dialect      `json:"dialect,omitempty"`
	Columns []SavedColumn `json:"columns"`
}

// A Dialect is how a file is written.
type Dialect struct {
	// Sheet and Range are for a workbook, if they were given.
	Sheet string `json:"sheet,omitempty"`
	Range string `json:"range,omitempty"`
	// Delimiter and Quote are empty for a workbook. Quote is a character, or "none".
	Delimiter string `json:"delimiter,omitempty"`
	Quote     string `json:"quote,omitempty"`
	Escape    string `json:"escape,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	// Without ExactEncoding, latin1 and the like mean what browsers take them for,
	// as they did when older schemas were saved.
	ExactEncoding bool `json:"exact_encoding,omitempty"`
	Header        bool `json:"header"`
	// HeaderRows is the number of rows in the header, if it was given.
	HeaderRows int `json:"header_rows,omitempty"`
	// Skip is the number of lines above the header.
	Skip int `json:"skip"`
	// Comment is a character or "none", and Footer a number of rows, if they were given.
	Comment string   `json:"comment,omitempty"`
	Footer  *int     `json:"footer,omitempty"`
	Nulls   []string `json:"nulls,omitempty"`
}

// A SavedColumn is a column's type and how its values are spelled.
type SavedColumn struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	DecimalMark string   `json:"decimal_mark,omitempty"`
	DateFormats []string `json:"date_formats,omitempty"`
}

// ParseSchema reads a saved schema of this or any earlier release.
func ParseSchema(data []byte) (*SavedSchema, error) {
	var s SavedSchema
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("not a saved schema (%w); make one with swivel schema -o", err)
	}
	switch {
	case s.Version > SchemaVersion:
		return nil, fmt.Errorf("the schema has format version %d, and this release reads up to %d; upgrade swivel", s.Version, SchemaVersion)
	case s.Version < 1:
		return nil, errors.New("not a saved schema, as it has no version; make one with swivel schema -o")
	case s.Dialect != nil:
		o, err := s.Dialect.under(ReadOptions{})
		if err = cmp.Or(err, o.Check()); err != nil {
			return nil, fmt.Errorf("in the schema's dialect: %w", err)
		}
	}
	return &s, nil
}

// under returns o with the dialect wherever o says nothing.
func (d *Dialect) under(o ReadOptions) (ReadOptions, error) {
	var badDelimiter error
	if o.Delimiter == 0 && o.LongDelimiter == "" {
		badDelimiter = o.SetDelimiter(d.Delimiter)
	}
	charOrNone := func(c *byte, none *bool, name, saved string) (err error) {
		*none = *none || *c == 0 && saved == "none"
		if *c == 0 && !*none {
			*c, err = ParseChar(name, saved)
		}
		return err
	}
	badQuote, badComment := charOrNone(&o.Quote, &o.NoQuotes, "quote", d.Quote), charOrNone(&o.Comment, &o.NoComments, "comment", d.Comment)
	escape, badEscape := ParseChar("escape", d.Escape)
	encoding := d.Encoding
	if !d.ExactEncoding {
		encoding = browserEncoding(encoding)
	}
	o.Footer, o.Escape, o.Encoding = cmp.Or(o.Footer, d.Footer), cmp.Or(o.Escape, escape), cmp.Or(o.Encoding, encoding)
	o.Skip, o.Nulls = cmp.Or(o.Skip, &d.Skip), slices.Concat(d.Nulls, o.Nulls)
	return o, cmp.Or(badDelimiter, badEscape, badQuote, badComment)
}

// WithSaved returns o with the dialect of its Schema wherever it says nothing.
func (o ReadOptions) WithSaved() ReadOptions {
	if o.Schema == nil || o.Schema.Dialect == nil {
		return o
	}
	switch d := o.Schema.Dialect; {
	case d.Header && !o.lacksHeader():
		o.Header, o.HeaderRows = true, cmp.Or(o.HeaderRows, d.HeaderRows)
	case !d.Header && o.Names == nil && !o.hasHeader():
		for _, c := range o.Schema.Columns {
			o.Names = append(o.Names, c.Name)
		}
	}
	o, _ = o.Schema.Dialect.under(o) // ParseSchema has checked it.
	return o
}

// hasQuotedName reports whether s was saved by a release that took padding for
// text, and so kept the quotes after it. Such a schema needs that reading.
func (s *SavedSchema) hasQuotedName() bool {
	return s != nil && slices.ContainsFunc(s.Columns, func(c SavedColumn) bool { return strings.HasPrefix(c.Name, `"`) })
}

// pin gives the columns that s has their saved types and spellings, where rules leave them open.
func (s *SavedSchema) pin(names []string, rules []cells.Rules) error {
	if s == nil {
		return nil
	}
	saved := map[string]SavedColumn{}
	for _, c := range s.Columns {
		saved[c.Name] = c
	}
	for i, name := range names {
		if c, ok := saved[name]; ok {
			if err := c.pin(&rules[i]); err != nil {
				return fmt.Errorf("column %s of the schema: %w", fault.Quote(name), err)
			}
		}
	}
	return nil
}

func (c SavedColumn) pin(rules *cells.Rules) error {
	t, err := cast.ParseType(c.Type)
	if err != nil || cells.CheckDeclared(t) != nil {
		return err // A type that text cannot have is checked against the table's.
	}
	holdsDates := t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64 || t.ID() == arrow.TIMESTAMP
	if rules.Declared == nil && (holdsDates || !rules.DatesOnly) {
		rules.Declared, rules.Pinned = t, true
	}
	if c.DecimalMark == "." || c.DecimalMark == "," {
		rules.DecimalMark = cmp.Or(rules.DecimalMark, c.DecimalMark[0])
	}
	if rules.DatesOnly {
		return nil
	}
	// A format given for any column that it fits is tried first. Several saved
	// ones cannot wait behind it, as they fit only together.
	binding := rules.DateFormats == nil || len(c.DateFormats) > 1
	for _, name := range c.DateFormats {
		format, err := cells.ParseDateFormat(name)
		if err = cmp.Or(err, rules.AddDateFormat(format, binding)); err != nil {
			return err
		}
	}
	return nil
}
