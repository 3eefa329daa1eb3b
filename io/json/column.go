package json

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A form is a way to make a vector of values.
type form uint8

const (
	asNulls form = iota
	asBools
	// asText gives strings without their quotes, and other values as they are written.
	asText
	// asParsed converts that text.
	asParsed
	asJSON
	asStruct
	asList
	asMap
)

var jsonText, _ = extensions.NewJSONType(arrow.BinaryTypes.String) // It fails only for other storage.

// A column is how the values of a node are read, as its evidence decides. It does not change.
type column struct {
	name, path string
	dataType   arrow.DataType
	form       form
	// kinds are those that it can hold.
	kinds kind
	parse *cells.ParsePlan
	// children are the fields of a struct, or the one column of the items of a list or the values of a map.
	children []*column
	// omitted is set on a field that is not read, and partial on a struct that may have such.
	omitted, partial bool
	// reason says why it has its type. If that is surprising, so does note.
	reason, note string
}

// decide returns the column that holds every value of n.
func (t *tree) decide(n *node) *column {
	c := &column{name: n.name, path: n.path, kinds: n.kinds | nullKind}
	kinds := n.kinds &^ nullKind
	switch {
	case kinds == arrayKind && n.saved != jsonText:
		item := t.decide(t.itemOf(n))
		c.children = []*column{item}
		return c.is(asList, arrow.ListOf(item.dataType), "every value is an array")
	case n.isDeclared():
		c.kinds = anyKind
		if n.rules.Declared != nil && vec.IsString(n.rules.Declared) {
			return c.is(asText, n.rules.Declared, "is declared")
		}
		return c.parsed(n.scalarEvidence().ParsePlan())
	case n.saved == jsonText:
		c.kinds = anyKind
		return c.is(asJSON, jsonText, "is declared")
	case t.options.AllText && kinds&^scalarKinds == 0 && n != t.root:
		c.kinds = scalarKinds | nullKind
		return c.is(asText, arrow.BinaryTypes.String, "is declared")
	case kinds == objectKind || n == t.root:
		return t.decideObjects(c, n)
	case kinds == 0:
		return c.is(asNulls, arrow.Null, "every value is null")
	case kinds == boolKind:
		return c.is(asBools, arrow.FixedWidthTypes.Boolean, "every value is true or false")
	case kinds == numberKind || kinds == stringKind:
		return decideScalars(c, n)
	}
	both := n.kindsInOrder(kinds)
	describe := func(k kind) string {
		if place := n.first[k.ordinal()].place.String(); place != "" {
			return fmt.Sprintf("%s (%s)", kindNames[k.ordinal()], place)
		}
		return kindNames[k.ordinal()] + " (in --schema)"
	}
	return c.mixed(fmt.Sprintf("it has both %s and %s", describe(both[0]), describe(both[1])))
}

func (c *column) is(f form, t arrow.DataType, reason string) *column {
	c.form, c.dataType, c.reason = f, t, reason
	return c
}

func (c *column) parsed(parse *cells.ParsePlan) *column {
	c.parse = parse
	return c.is(asParsed, parse.Type, parse.Why())
}

func (c *column) mixed(reason string) *column {
	c.kinds, c.note = anyKind, fmt.Sprintf("field %s is JSON text: %s; --type can make it plain text, or numbers", fault.Quote(c.path), reason)
	return c.is(asJSON, jsonText, reason)
}

func decideScalars(c *column, n *node) *column {
	evidence := n.scalarEvidence()
	if parse := evidence.ParsePlan(); !n.notDates && (parse.Type.ID() == arrow.DATE32 || parse.Type.ID() == arrow.TIMESTAMP) {
		return c.parsed(parse)
	}
	if n.kinds&stringKind != 0 {
		return c.is(asText, arrow.BinaryTypes.String, "every value is a string")
	}
	parse := evidence.KnownNumberPlan()
	if parse.IsText() {
		return c.mixed(parse.Why())
	}
	return c.parsed(parse)
}

func (t *tree) decideObjects(c *column, n *node) *column {
	if n.entry != nil {
		values := t.decide(n.entry)
		c.children = []*column{values}
		return c.is(asMap, arrow.MapOf(arrow.BinaryTypes.String, values.dataType), fmt.Sprintf("the objects have more than %d different keys", maxStructFields))
	}
	// A field has no kind if a parser met it in a batch that it did not finish.
	seen := slices.DeleteFunc(slices.Clone(n.fields), func(field *node) bool { return field.kinds == 0 })
	if len(seen) == 0 && n != t.root {
		return c.is(asJSON, jsonText, "every value is an empty object, and a struct needs a field")
	}
	first := map[*node]position{}
	for _, field := range seen {
		first[field] = field.first[field.kindsInOrder(anyKind)[0].ordinal()]
	}
	slices.SortFunc(seen, func(a, b *node) int { return first[a].compare(first[b]) })
	fields := make([]arrow.Field, len(seen))
	for i, field := range seen {
		c.children = append(c.children, t.decide(field))
		fields[i] = arrow.Field{Name: field.name, Type: c.children[i].dataType, Nullable: true}
	}
	return c.is(asStruct, arrow.StructOf(fields...), "every value is an object")
}

// schema returns that of the table whose rows c is.
func (c *column) schema() (schema plan.Schema) {
	for _, child := range c.children {
		made := plan.NewColumn(child.name, child.dataType)
		made.AllNull, made.Reason = child.form == asNulls, child.reason
		schema.Columns = append(schema.Columns, made)
	}
	return schema
}

// requested returns the rows c with the columns and fields that request leaves out omitted.
func (c *column) requested(request plan.Request) *column {
	var paths [][]string
	for i, child := range c.children {
		if request.Used[i] && request.Fields[i] == nil {
			paths = append(paths, []string{child.name})
		}
		for _, path := range request.Fields[i] {
			paths = append(paths, append([]string{child.name}, path...))
		}
	}
	pruned := c.only(paths)
	pruned.partial = slices.Contains(request.Used, false)
	return pruned
}

// only returns a copy of c that is read no further than paths lead.
func (c *column) only(paths [][]string) *column {
	pruned, inner := *c, map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return &pruned
		}
		inner[path[0]] = append(inner[path[0]], path[1:])
	}
	pruned.partial, pruned.children = true, slices.Clone(c.children)
	for i, child := range c.children {
		if below := inner[child.name]; below != nil {
			pruned.children[i] = child.only(below)
		} else {
			pruned.children[i] = &column{name: child.name, dataType: child.dataType, omitted: true}
		}
	}
	return &pruned
}

// each visits c and the columns under it that are read.
func (c *column) each(visit func(*column)) {
	if !c.omitted {
		visit(c)
		for _, child := range c.children {
			child.each(visit)
		}
	}
}

// width is the number of columns that are read, at any depth.
func (c *column) width() (count int) {
	c.each(func(*column) { count++ })
	return count
}

// readsAs reports whether all that is read of c has the values that proven gives it.
func (c *column) readsAs(proven *column) bool {
	switch {
	case c.omitted:
		return true
	case proven == nil || c.name != proven.name || c.form != proven.form || c.form == asParsed && !c.parse.Same(proven.parse):
		return false
	case !c.partial:
		return slices.EqualFunc(c.children, proven.children, (*column).readsAs)
	}
	byName := map[string]*column{}
	for _, child := range proven.children {
		byName[child.name] = child
	}
	return !slices.ContainsFunc(c.children, func(child *column) bool { return !child.readsAs(byName[child.name]) })
}
