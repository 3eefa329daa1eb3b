package plan

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Schema describes the batches that a node gives.
type Schema struct {
	Columns []Column
	// Headerless is set if the input had no names of its own for the columns.
	Headerless bool
	// RowsDropped is set if a step has dropped rows, so that the cells which are left
	// may not call for the type that their column has.
	RowsDropped bool
	Metadata    arrow.Metadata
	// Text has the user's options for text that steps cut out. It is nil for a
	// source that can be read only once, whose stored text then stays text.
	Text TextOptions
	// Files are those that Batch.File numbers, if a source has several.
	Files []File
}

// A File is one of several that make a table.
type File struct {
	Name string
	// Rules returns the file's own rules for a column of the table, or nil if it has no such untyped column.
	Rules func(column int) *cells.Rules
}

// A Column is one column of a Schema. A step that passes a column on copies it, under any name.
type Column struct {
	// Field has a type of text if the column is untyped.
	arrow.Field
	// Untyped is set for text whose type depends on its values, by these rules.
	Untyped *cells.Rules
	// Family, if not zero, is shared by untyped columns of a source that have one type.
	Family int
	// AllNull is set if the source knows that the column has no value.
	AllNull bool
	// DeclaredText is set if the user has said that stored text is text, whatever it looks like.
	DeclaredText bool
	// Reason, if the source inferred the type, says from what.
	Reason string

	// from lists the columns whose cells this one holds. They have one origin.
	from []columnID
	// values, if not nil, are all that an untyped column can hold.
	values *vec.Vector
	// within and path are set for a field of a struct: from of that column, and the names on the way down.
	within  []columnID
	path    []string
	implied bool
}

// A columnID names a column by its origin, the node in which it first appears.
type columnID struct{ node, position int }

func (id columnID) compare(other columnID) int {
	return cmp.Or(id.node-other.node, id.position-other.position)
}

// NewColumn returns a column that may hold nulls.
func NewColumn(name string, t arrow.DataType) Column {
	return Column{Field: arrow.Field{Name: name, Type: t, Nullable: true}}
}

// SchemaOf returns the Schema of record batches.
func SchemaOf(schema *arrow.Schema) Schema {
	s := Schema{Metadata: schema.Metadata()}
	for _, field := range schema.Fields() {
		s.Columns = append(s.Columns, Column{Field: field})
	}
	return s
}

// Arrow returns the schema of record batches that hold the rows, with metadata that is true of them.
func (s Schema) Arrow() *arrow.Schema { return meaning.Gather(s.fields(), s.Metadata, false) }

func (s Schema) fields() []arrow.Field {
	fields := make([]arrow.Field, len(s.Columns))
	for i, c := range s.Columns {
		fields[i] = c.Field
	}
	return fields
}

// With returns the schema of a step that reshapes s into columns. It leaves
// out the metadata, which describes the old shape.
func (s Schema) With(columns []Column) Schema {
	return Schema{Columns: columns, Headerless: s.Headerless, RowsDropped: s.RowsDropped, Text: s.Text}
}

// Names returns the names of the columns.
func (s Schema) Names() []string {
	names := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		names[i] = c.Name
	}
	return names
}

// Dictionaries marks the columns of a dictionary type.
func (s Schema) Dictionaries() []bool {
	marks := make([]bool, len(s.Columns))
	for i, c := range s.Columns {
		marks[i] = c.Type.ID() == arrow.DICTIONARY
	}
	return marks
}

func (s Schema) check() error {
	if len(s.Columns) > flow.MaxColumns {
		return fault.At(fault.Place{}, "", "%d columns are more than the limit of %d", len(s.Columns), flow.MaxColumns)
	}
	return nil
}

// Detached returns c for the schema of a blocking step's result.
func (c Column) Detached() Column {
	c = Column{Field: c.Field, Untyped: c.Untyped, DeclaredText: c.DeclaredText}
	c.Type, c.Nullable = vec.ValueType(c.Type), true
	return c
}

// Categories returns the values of a column of ordered categories, least first, or else
// nil. It is empty if their order is not known.
func (c Column) Categories() []string { return meaning.Categories(c.Field) }

// Pooled returns a column that holds the cells of all of columns, with one type
// that all of them decide. It fails unless they are untyped, of one origin, and
// the user has said the same of each.
func Pooled(name string, columns []Column) (pooled Column, ok bool) {
	if len(columns) == 0 {
		return pooled, false
	}
	pooled = columns[0]
	pooled.Name, pooled.from = name, nil
	for _, c := range columns {
		if c.Untyped == nil || c.values != nil || !c.Untyped.Agrees(pooled.Untyped) || c.from[0].node != columns[0].from[0].node {
			return pooled, false
		}
		pooled.from = append(pooled.from, c.from...)
	}
	slices.SortFunc(pooled.from, columnID.compare)
	pooled.from = slices.Compact(pooled.from)
	return pooled, true
}
