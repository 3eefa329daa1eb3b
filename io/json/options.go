// Package json reads and writes tables as JSON, in parallel.
//
//	blocks of bytes -> chunks of whole rows -> values, by field -> vectors of the fields that are read
//	(side by side)     (in order)              (side by side)   -> evidence on the types of all fields
//
// The parser checks every byte, and notes where each value lies under the node of
// its field. Numbers and dates are then converted a field at a time, by package
// cells, and text stays where it was read.
//
// The schema is a guess from the first rows. A scan verifies it on the way, so that
// a right guess costs no second pass; see plan.Inferrer. Most programs use the
// package through package table.
package json

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// ReadOptions say how JSON is read.
type ReadOptions struct {
	// Path leads through objects to the array of rows, as in data.items.
	Path string
}

// SharedOptions are those that JSON has in common with other formats.
type SharedOptions struct {
	// Text, which may be nil, has the declared types, null words and date formats of
	// fields, by names such as actor.id.
	Text plan.TextOptions
	// AllText makes text of the numbers, bools and dates that have no declared type.
	AllText bool
	// Saved are columns that the table has whatever its rows, with their types.
	Saved []arrow.Field
	// BadRow, if set, takes the rows that would otherwise be errors. It is called
	// in input order, on every scan.
	BadRow func(place fault.Place, reason, text string) error
}

// An Input is text that can be read, perhaps more than once.
type Input = blocks.Input
