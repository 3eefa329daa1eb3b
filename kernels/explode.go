package kernels

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/items"
	"github.com/swivel-etl/swivel/kernels/internal/piece"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// ExplodeOptions are the options of Explode.
type ExplodeOptions struct {
	// Columns explode in step: the first items make one row, then the second.
	Columns []string
	// Separator splits text. Lists and maps need none.
	Separator string
	// Regex makes Separator a regular expression.
	Regex bool
	// Trim removes the white space around each item of text.
	Trim bool
	// DropEmpty drops empty text, and the rows of nulls and empty lists.
	DropEmpty bool
	// Pad fills with nulls where the lists of one row differ in length.
	Pad bool
	// Position names a column that numbers the items of each row from 1, counting dropped ones.
	Position string
	// As has a new name for each of Columns.
	As []string
}

// Explode gives one row for each item of a list, a map or separated text, in
// input order and in the column's own place.
//
//	id  tags              id  tags
//	1   a;b     -- ; ->   1   a
//	2   null              1   b
//	                      2   null
//
// A map gives the columns NAME_key and NAME_value. Other columns may have any type.
func Explode(ctx context.Context, in array.RecordReader, options ExplodeOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// ExplodeBatch is Explode on one batch. The caller releases those that it returns.
func ExplodeBatch(ctx context.Context, in arrow.RecordBatch, options ExplodeOptions) ([]arrow.RecordBatch, error) {
	return applyToBatch(ctx, in, options)
}

// Step implements Options.
func (o ExplodeOptions) Step() (plan.Step, error) {
	if len(o.Columns) == 0 {
		return nil, fault.Usagef("explode needs the columns to explode: -c COLUMNS")
	}
	splitter := items.Splitter{Separator: []byte(o.Separator)}
	if o.Regex {
		var err error
		splitter.Pattern, err = regex.Compile(o.Separator)
		if err != nil || o.Separator == "" {
			return nil, fault.Usagef("--regex needs a regular expression in --sep, and %s is not one", fault.Quote(o.Separator))
		}
	}
	return plan.Cutting(plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then("explode")
		e := &exploder{ExplodeOptions: o, splitter: splitter, node: n, in: in.Schema, nullWords: map[int][]string{}}
		out, err := e.bind()
		n.Schema = in.Schema.With(out)
		n.Open = func(env *flow.Env) (plan.Operator, error) {
			e.splitter.MemoryLimit = env.MemoryLimit
			return plan.Streaming(e.apply), nil
		}
		n.Details, n.RowWise = joined("", o.Columns), true
		n.Schema.RowsDropped = n.Schema.RowsDropped || o.DropEmpty
		return n, err
	})), nil
}

type exploder struct {
	ExplodeOptions
	splitter items.Splitter
	in       plan.Schema
	node     *plan.Node
	chosen   []int
	// nullWords has the items that are null, for each of chosen.
	nullWords map[int][]string
}

func (e *exploder) bind() (out []plan.Column, err error) {
	if e.chosen, err = resolve(e.in, "-c", e.Columns); err != nil {
		return nil, err
	}
	if e.As != nil && len(e.As) != len(e.chosen) {
		return nil, fault.Usagef("--as needs one name for each of the %d exploded columns, and has %d", len(e.chosen), len(e.As))
	}
	for i, c := range e.in.Columns {
		nth := slices.Index(e.chosen, i)
		if nth < 0 {
			out = append(out, c)
			continue
		}
		_, badNeed := e.node.Need(i, plan.AsList)
		made, err := e.itemColumns(c, nth)
		if err = cmp.Or(badNeed, err); err != nil {
			return nil, err
		}
		out = append(out, made...)
	}
	if e.Position != "" {
		out = append(out, plan.NewColumn(e.Position, arrow.PrimitiveTypes.Int64))
	}
	return out, checkNames(out, "choose another name with --as or --position")
}

func (e *exploder) itemColumns(c plan.Column, nth int) ([]plan.Column, error) {
	name := c.Name
	if e.As != nil {
		name = e.As[nth]
	}
	switch t := vec.StorageType(c.Type).(type) {
	case *arrow.MapType:
		return []plan.Column{itemColumn(name+"_key", t.KeyField()), itemColumn(name+"_value", t.ItemField())}, nil
	case arrow.ListLikeType:
		return []plan.Column{itemColumn(name, t.ElemField())}, nil
	case *arrow.NullType:
		return []plan.Column{plan.NewColumn(name, t)}, nil
	case arrow.BinaryDataType:
		if e.Separator == "" {
			return nil, fault.Usagef("column %s is text, and not a list; say what separates its items with --sep", fault.Quote(c.Name))
		}
		item, nullWords := e.node.CutText(name, c, true)
		e.nullWords[nth] = nullWords
		return []plan.Column{item}, nil
	}
	return nil, fault.Usagef("column %s has the type %s; only text, lists and maps explode", fault.Quote(c.Name), cast.TypeName(c.Type))
}

// itemColumn returns the column for the values of a nested field.
func itemColumn(name string, child arrow.Field) plan.Column {
	child.Name, child.Nullable = name, true
	return plan.Column{Field: meaning.Derived(child)}
}

func (e *exploder) apply(b *flow.Batch, emit flow.Emit) error {
	a := b.Arena
	lists := make([]*items.Lists, len(e.chosen))
	for nth, i := range e.chosen {
		lists[nth] = e.splitter.Of(a, b.Cols[i])
		if e.Trim {
			lists[nth].Trim(a)
		}
		lists[nth].Items[0] = cells.MarkWords(a, lists[nth].Items[0], e.nullWords[nth])
	}
	if err := e.align(b, lists); err != nil {
		return err
	}
	parents := lists[0].Parents(a)
	var made [][]*vec.Vector
	for _, l := range lists {
		made = append(made, l.Items)
	}
	if e.Position != "" {
		made = append(made, []*vec.Vector{items.Positions(a, lists, parents)})
	}
	if e.DropEmpty {
		kept := items.NotEmpty(a, lists)
		parents = vec.Gather(a, parents, kept)
		for _, cols := range made {
			for i, col := range cols {
				cols[i] = col.Take(a, kept, false)
			}
		}
	}

	carried := b.With(slices.Clone(b.Cols))
	for _, i := range e.chosen {
		carried.Cols[i] = nil
	}
	step := piece.MostRows(carried.Cols)
	for from := 0; from < len(parents); from += step {
		to := min(from+step, len(parents))
		out := piece.Repeat(carried.Piece(to == len(parents)), parents[from:to])
		err := emit(out.With(e.place(out, made, from, to)))
		out.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// place returns the columns of b with the items from, up to but without to, among them.
func (e *exploder) place(b *flow.Batch, made [][]*vec.Vector, from, to int) []*vec.Vector {
	var cols []*vec.Vector
	add := func(nth int) {
		for _, col := range made[nth] {
			cols = append(cols, col.Slice(b.Arena, from, to))
		}
	}
	for i, col := range b.Cols {
		if nth := slices.Index(e.chosen, i); nth >= 0 {
			add(nth)
		} else {
			cols = append(cols, col)
		}
	}
	if e.Position != "" {
		add(len(e.chosen))
	}
	return cols
}

// align gives the lists of each row one length.
func (e *exploder) align(b *flow.Batch, lists []*items.Lists) error {
	differs := func(l *items.Lists) bool { return !slices.Equal(l.Offsets, lists[0].Offsets) }
	if !slices.ContainsFunc(lists[1:], differs) {
		return nil
	}
	offsets := mem.Zeroed[int32](b.Arena, b.Rows+1)
	for row := range b.Rows {
		longest := lists[0].Len(row)
		for nth, l := range lists {
			if l.Len(row) != longest && !e.Pad {
				return fault.At(b.Place(row), e.in.Columns[e.chosen[nth]].Name, "the number of items is %d, and in column %s it is %d; fill the shorter with nulls with --pad",
					l.Count(row), fault.Quote(e.in.Columns[e.chosen[0]].Name), lists[0].Count(row))
			}
			longest = max(longest, l.Len(row))
		}
		offsets[row+1] = offsets[row] + longest
	}
	for _, l := range lists {
		l.Pad(b.Arena, offsets)
	}
	return nil
}
