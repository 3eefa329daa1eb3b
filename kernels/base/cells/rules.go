// Package cells finds the type of a column of text and converts it, changing
// no value.
//
// Evidence is what a set of cells proves, such as "one has a fraction" or "one
// is not a date with the day first". It only grows, and merges in any order,
// so workers gather it apart. A ParsePlan is the decision that evidence calls for.
//
// One slow function, Evidence.classify, knows every spelling. The fast loops
// parse the common ones and call it only for a cell that could prove something
// new, so that converting a column also checks it, at almost no cost.
package cells

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Rules are what a file's dialect and the user say about a column. They are
// not changed once in use.
type Rules struct {
	// Source is the column that flags know these cells by, for hints. It may have no name.
	Source Source
	// Delimiter is that of the file. Only files that share it lend each other a spelling.
	Delimiter byte
	// DecimalCommas is set where commas are not the delimiter, so that 12,5 can be a number.
	DecimalCommas bool
	// ThousandsPoints is set in semicolon files, where 1.234 is often above a thousand.
	ThousandsPoints bool
	// DecimalMark is '.' or ',' if the user has said which.
	DecimalMark byte
	// PreferDecimals makes numbers with fractions decimals and not floats.
	PreferDecimals bool

	// DateFormats are tried, each on the whole column, before the usual spellings.
	DateFormats []DateFormat
	// DatesOnly says that every value must be a date in one of DateFormats.
	DatesOnly bool

	// Declared is the type that every value must fit exactly.
	Declared arrow.DataType
	// Pinned says that Declared is what an earlier file was found to have, so it
	// accepts no spelling, such as 007, that would have made that file text.
	Pinned bool
	// Key says that cells that differ as written must stay different.
	Key bool
	// Verbatim says that the cells get a type only for ordering, or from DateFormats.
	Verbatim bool

	// prior is the evidence of a whole column, of which these cells are a part.
	prior *Evidence
}

// A Source is a column of a file.
type Source struct {
	Name     string
	Position int
}

// InDialectOf returns r for cells that are in the file of other.
func (r *Rules) InDialectOf(other *Rules) *Rules {
	moved := *r
	moved.Delimiter, moved.DecimalCommas, moved.ThousandsPoints = other.Delimiter, other.DecimalCommas, other.ThousandsPoints
	return &moved
}

// OfParts returns the rules for pieces cut from the cells. The items of a list
// also get the type that the user gave its column.
func (r *Rules) OfParts(areItems bool) *Rules {
	parts := *r
	parts.Key, parts.Pinned, parts.prior = false, false, nil
	if r.Pinned || !areItems {
		parts.Declared = nil
	}
	if r.DatesOnly && !areItems {
		parts.DateFormats, parts.DatesOnly = nil, false
	}
	return &parts
}

// maxDateFormats leaves a fact for each, and for the usual three.
const maxDateFormats = 16

// AddDateFormat adds a format that was given for this very column, or else for
// any that it fits. The first kind overrules the second.
func (r *Rules) AddDateFormat(format DateFormat, thisColumn bool) error {
	if thisColumn && !r.DatesOnly {
		r.DateFormats, r.DatesOnly = nil, true
	}
	if len(r.DateFormats) == maxDateFormats {
		return fault.Usagef("a column can have %d date formats at most; give each to the columns that need it, as --date-format COL=FORMAT", maxDateFormats)
	}
	if !thisColumn {
		format.leastDigits = 9 // Every column of counts would fit %s otherwise.
	}
	if thisColumn == r.DatesOnly {
		r.DateFormats = append(slices.Clip(r.DateFormats), format)
	}
	return nil
}

// Pooled returns the rules for the cells of two columns taken as one.
func (r *Rules) Pooled(other *Rules) *Rules {
	if r == other {
		return r
	}
	pooled := *r
	pooled.Verbatim = r.Verbatim || other.Verbatim
	if r.DecimalMark != other.DecimalMark {
		pooled.DecimalMark = 0 // Each file keeps its own; see Spelling.
	}
	pooled.DecimalCommas = r.DecimalCommas || other.DecimalCommas || r.DecimalMark == ',' || other.DecimalMark == ','
	pooled.ThousandsPoints = r.ThousandsPoints || other.ThousandsPoints
	return &pooled
}

// Agrees reports whether the user has said the same of both columns, so that
// they can be pooled.
func (r *Rules) Agrees(other *Rules) bool {
	sameFormat := func(a, b DateFormat) bool { return a.name == b.name }
	return sameType(r.Declared, other.Declared) && r.DecimalMark == other.DecimalMark &&
		r.DatesOnly == other.DatesOnly && slices.EqualFunc(r.DateFormats, other.DateFormats, sameFormat)
}

func sameType(a, b arrow.DataType) bool {
	return a == b || a != nil && b != nil && arrow.TypeEqual(a, b)
}

// A kind is a group of types that are parsed alike.
type kind uint8

const (
	textKind kind = iota
	boolKind
	numberKind
	momentKind
	clockKind
	unreadableKind
)

func kindOf(t arrow.DataType) kind {
	switch id := t.ID(); {
	case vec.LayoutOf(t) == vec.Text:
		return textKind
	case id == arrow.BOOL:
		return boolKind
	case arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id):
		return numberKind
	case cast.IsInstant(t):
		return momentKind
	case id == arrow.TIME32 || id == arrow.TIME64:
		return clockKind
	}
	return unreadableKind
}

// CheckDeclared returns a usage error if text cannot be read as t.
func CheckDeclared(t arrow.DataType) error {
	if kindOf(t) == unreadableKind {
		return fault.Usagef("text cannot be read as %s; use a number, bool, date, time, timestamp or text type", cast.TypeName(t))
	}
	return nil
}
