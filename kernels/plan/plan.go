// Package plan turns a source and steps into a graph of nodes, and runs it.
//
//	steps -> nodes with needs -> passes -> operators -> package flow
//
// A step adds a Node, which states as data the columns that it needs and their
// Form. Planning has no effects; an operator is opened only when the plan runs.
// Passes then push limits and conditions towards the scans, drop the columns
// that nothing needs, and insert the nodes that parse text.
//
// Text from CSV, and text that a step cuts out, is untyped: it has no type
// until a node needs one. The type is then guessed from samples, and checked
// against every value. After a wrong guess the attempt is dropped whole, and
// planned again. Where that cannot be, as when rows go to a pipe, the text is
// scanned for its type first.
//
// A blocking node, such as a pivot, ends a stage. The steps after it are
// planned when its result, and so its schema, is known. Outputs are committed
// together, after the last stage.
//
// Most programs need only the readers that packages kernels and table return.
// The rest is for writing a source or a step; it uses the vectors of
// kernels/base, which may change between releases.
package plan

import (
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Source is a table that can be scanned.
type Source interface {
	Schema() Schema
	// Scan starts a pass over the table. There is a second one only if the schema
	// has untyped columns or Text, and the first had Request.Again set.
	Scan(env *flow.Env, request Request) (flow.Scan, error)
}

// A Request tells a source what a scan is for.
type Request struct {
	// Used marks the columns that are read; batches may have nil for the others.
	Used []bool
	// Fields has, for some of the struct columns, the paths of the only fields that
	// are read. A source may give null for the others, and keeps the column's type.
	Fields map[int][][]string
	// Conditions are met by every row that matters. A source may skip the rows
	// that fail one, and need not.
	Conditions []Condition
	// Again says that another scan may follow, so a pipe has to be spooled.
	Again bool
}

// A Condition compares a column with constants. A null meets only IsNull.
type Condition struct {
	Column int
	Op     Comparison
	// Values have the column's value type and no nulls: any number for In, none
	// for the tests of null, and otherwise one.
	Values *vec.Vector
}

// A Comparison is the operator of a Condition, as SQL spells it.
type Comparison string

// The comparisons. Equality is In with one value.
const (
	In        Comparison = "in"
	Less      Comparison = "<"
	AtMost    Comparison = "<="
	Greater   Comparison = ">"
	AtLeast   Comparison = ">="
	IsNull    Comparison = "is null"
	IsNotNull Comparison = "is not null"
)

// A Sampler is a source of untyped columns that can show some of its rows
// cheaply. Without it, they are scanned once for their types and then again.
type Sampler interface {
	// Sample emits batches of all untyped columns. If exact is set they are the first
	// rows of the table. Otherwise they come from all over it and may be misread.
	Sample(w *flow.Worker, exact bool, emit flow.Emit) error
}

// A HeaderGuesser is a source that may have taken a header for a row of data.
// If the steps make sense only with that header, they get it.
type HeaderGuesser interface {
	// WithHeader returns the table with the row as its header, or nil if there was
	// no such guess. The result lives as long as the source.
	WithHeader() Source
}
