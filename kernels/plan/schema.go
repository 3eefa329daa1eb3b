package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Schema describes the batches that reach a step.
type Schema struct {
	Columns []Column
	// Headerless is set if the input had no names of its own for the columns.
	Headerless bool
	// RowsDropped is set if a step has dropped rows, so that the cells which are left
	// may not call for the type that their column has.
	RowsDropped bool
	Metadata    arrow.Metadata
}

// A Column is one column of a Schema. A step that passes a column on copies
// it, under any name; a step that reads it calls one of its Use methods.
type Column struct {
	// Field has the type String if the column is untyped.
	arrow.Field
	// Untyped is set for text whose type depends on its values, by these rules.
	Untyped *cells.Rules
	// Family, if not zero, is shared by untyped columns of a source that have one type.
	Family int
	// Items is set for text that was cut from untyped text, and so may hold
	// numbers; it has the rules of that text.
	Items *cells.Rules
	// AllNull is set if the source knows that the column has no value.
	AllNull bool

	typing *typing
	// from lists the source's columns whose cells this one holds.
	from []int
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

// With returns the schema of a step that reshapes s into columns. It leaves
// out the metadata, which describes the old shape.
func (s Schema) With(columns []Column) Schema {
	return Schema{Columns: columns, Headerless: s.Headerless, RowsDropped: s.RowsDropped}
}

// Names returns the names of the columns.
func (s Schema) Names() []string {
	names := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		names[i] = c.Name
	}
	return names
}

func (s Schema) check() error {
	if len(s.Columns) > flow.MaxColumns {
		return fault.At(fault.Place{}, "", "%d columns are more than the limit of %d", len(s.Columns), flow.MaxColumns)
	}
	return nil
}

// Pooled returns a column that holds the cells of all of columns, which are
// untyped. It has one type, decided by all of them.
func Pooled(name string, columns []Column) Column {
	pooled := columns[0]
	pooled.Name, pooled.from = name, nil
	for _, c := range columns {
		pooled.from = append(pooled.from, c.from...)
	}
	slices.Sort(pooled.from)
	pooled.from = slices.Compact(pooled.from)
	return pooled
}

// UseSome is UseAsWritten for a blocking step that keeps only some of c's cells.
// It returns the column for its result, which still gets the type of them all.
func (c Column) UseSome() (Column, error) {
	c.UseAsWritten()
	view, err := c.UseNulls()
	c = c.Detached()
	if view.ParsePlan != nil && err == nil {
		c.Untyped = view.ParsePlan.Rules()
	}
	return c, err
}

// Detached returns c for the schema of a blocking step's result.
func (c Column) Detached() Column {
	c.typing, c.from, c.Family = nil, nil, 0
	c.Type, c.Nullable, c.AllNull = vec.ValueType(c.Type), true, false
	return c
}

// UseAsItComes declares that a step moves c's values without looking at them.
// If c is untyped they may be text, or have the type that a later step asks for.
func (c Column) UseAsItComes() {
	for _, i := range c.from {
		c.typing.uses[i].read = true
	}
}

// UseAsWritten declares that a step reads c's vectors, as text if it is untyped.
func (c Column) UseAsWritten() {
	for _, i := range c.from {
		c.typing.uses[i].read, c.typing.uses[i].written = true, true
	}
}

// UseTyped declares that a step reads c with the type that its values have.
func (c Column) UseTyped() (View, error) { return c.use(typed) }

// UseNumbers declares that a step adds c up. Text is read as exact decimals
// whose scale varies from batch to batch, or as floats where those cannot hold it.
func (c Column) UseNumbers() (View, error) { return c.use(numbers) }

// UseNulls declares that a step reads which rows of c are null. The view leaves
// untyped text as it comes, but for words such as NA among numbers.
func (c Column) UseNulls() (View, error) { return c.use(nulls) }

func (c Column) use(purpose purpose) (View, error) {
	view := View{Field: c.Field, purpose: purpose}
	if c.Untyped == nil {
		c.UseAsWritten()
		if purpose == numbers && vec.IsString(c.Type) {
			view.ParsePlan = cells.PlainNumbers(c.Items)
			view.Type = view.ParsePlan.Type
		}
		return view, nil
	}
	var err error
	view.ParsePlan, err = c.typing.demand(c, purpose)
	if err == nil && purpose != nulls {
		view.Type = view.ParsePlan.Type
	}
	return view, err
}

// A View gives the vectors of a column in the form that a step asked for.
type View struct {
	arrow.Field
	// ParsePlan is how untyped text is read; it is nil for other columns.
	ParsePlan *cells.ParsePlan
	purpose   purpose
}

// MaybeNumbers returns the rules of c, whose view v is, if it is text only because
// nothing made it numbers. Otherwise it returns nil.
func (v View) MaybeNumbers(c Column) *cells.Rules {
	if v.ParsePlan != nil && v.ParsePlan.IsText() && !v.ParsePlan.IsDeclared() {
		return c.Untyped
	}
	return c.Items
}

// Of returns column i of b.
func (v View) Of(b *flow.Batch, i int) (*vec.Vector, error) {
	col := b.Cols[i]
	// The source has done the work already if no step wants the text.
	if v.ParsePlan == nil || col.Layout() != vec.Text || v.ParsePlan.IsText() {
		return col, nil
	}
	col, err := col.Map(b.Arena, func(text *vec.Vector) (*vec.Vector, error) {
		if v.purpose == nulls {
			return cells.MarkNulls(b.Arena, text), nil
		}
		return v.ParsePlan.Convert(b.Arena, text, nil)
	})
	return col, b.Explain(v.Name, err)
}

// UseAsWritten declares that a step reads every column, the untyped ones as text.
func (s Schema) UseAsWritten() {
	for _, c := range s.Columns {
		c.UseAsWritten()
	}
}

// Typed gives every column of a schema with its type.
type Typed struct {
	Schema *arrow.Schema
	views  []View
}

// UseTyped declares that a step reads every column with its type.
func (s Schema) UseTyped() (Typed, error) {
	views, fields := make([]View, len(s.Columns)), make([]arrow.Field, len(s.Columns))
	for i, c := range s.Columns {
		var err error
		if views[i], err = c.UseTyped(); err != nil {
			return Typed{}, err
		}
		fields[i] = views[i].Field
	}
	return Typed{arrow.NewSchema(fields, &s.Metadata), views}, nil
}

// Of returns the columns of b.
func (t Typed) Of(b *flow.Batch) ([]*vec.Vector, error) {
	cols := make([]*vec.Vector, len(t.views))
	for i, view := range t.views {
		var err error
		if cols[i], err = view.Of(b, i); err != nil {
			return nil, err
		}
	}
	return cols, nil
}
