package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

var errSchema = errors.New("its schema is malformed")

// A schemaReader turns the elements of a footer into nodes, by the format's
// rules for lists and maps, those for old writers included.
type schemaReader struct {
	elements []meta.Element
	leaves   []*sourceLeaf
	column   string
	// spark is set if 96-bit timestamps have at most microseconds.
	spark bool
}

func (s *source) readSchema(footer *meta.Footer) error {
	root := footer.Schema[0]
	if root.Children > flow.MaxColumns {
		return refusef("%d columns are more than the limit of %d; write the file again with fewer", root.Children, flow.MaxColumns)
	}
	r := &schemaReader{elements: footer.Schema[1:]}
	r.spark = slices.ContainsFunc(footer.Keys, func(key string) bool { return strings.HasPrefix(key, "org.apache.spark.") })
	for range root.Children {
		if len(r.elements) > 0 {
			r.column = r.elements[0].Name
		}
		column, err := r.field(levels{}, 0)
		if err != nil {
			return err
		}
		s.columns = append(s.columns, column)
	}
	s.leaves = r.leaves
	if len(r.elements) > 0 {
		return errSchema
	}
	keys, values := footer.Keys, footer.Values
	if i := slices.Index(keys, storedSchemaKey); i >= 0 {
		if stored := decodeSchema(values[i]); stored != nil && stored.NumFields() == len(s.columns) {
			for k, column := range s.columns {
				s.restore(column, stored.Field(k))
			}
		}
		keys, values = slices.Delete(keys, i, i+1), slices.Delete(values, i, i+1)
	}
	s.schema.Metadata = arrow.NewMetadata(keys, values)
	for _, l := range s.leaves {
		l.prepare()
	}
	return nil
}

func (r *schemaReader) next() (meta.Element, error) {
	if len(r.elements) == 0 {
		return meta.Element{}, errSchema
	}
	e := r.elements[0]
	r.elements = r.elements[1:]
	if e.Repetition < meta.Required || e.Repetition > meta.Repeated || e.Physical < meta.Group || e.Physical > meta.FixedBytes ||
		e.Physical == meta.Group && e.Children <= 0 || e.Physical == meta.FixedBytes && e.Length <= 0 || !utf8.ValidString(e.Name) {
		return e, errSchema
	}
	return e, nil
}

// field reads the next element and all under it.
func (r *schemaReader) field(at levels, depth int) (*node, error) {
	e, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case e.Repetition == meta.Optional:
		at = at.optional()
	case e.Repetition == meta.Repeated:
		item, err := r.value(e, at.repeated(), depth+1)
		if err != nil {
			return nil, err
		}
		return parentOf(arrow.Field{Name: e.Name, Type: arrow.ListOfField(item.field)}, at, item), nil
	}
	return r.value(e, at, depth)
}

func parentOf(field arrow.Field, at levels, children ...*node) *node {
	n := &node{field: field, children: children, first: children[0].first, levels: at}
	for _, child := range children {
		n.leaves += child.leaves
	}
	return n
}

// value reads one occurrence of e, whose repetition is counted in at already.
func (r *schemaReader) value(e meta.Element, at levels, depth int) (n *node, err error) {
	if depth > flow.MaxDepth {
		return nil, refusef("column %s nests deeper than the limit of %d; write the file again without it, or flatten it", fault.Quote(r.column), flow.MaxDepth)
	}
	field := arrow.Field{Name: e.Name, Nullable: e.Repetition == meta.Optional, Metadata: annotations(e)}
	switch meaning := e.Logical.Meaning; {
	case e.Physical != meta.Group:
		field.Type = arrowType(e, r.spark)
		if field.Type == nil {
			return nil, fmt.Errorf("the type of column %s does not fit the way it is stored", fault.Quote(r.column))
		}
		field.Nullable = field.Nullable || field.Type.ID() == arrow.NULL
		n = &node{field: field, first: len(r.leaves), leaves: 1, levels: at}
		r.leaves = append(r.leaves, &sourceLeaf{leaf: leaf{Element: e, node: n, column: r.column}})
		return n, nil
	case (meaning == meta.List || meaning == meta.Map) && e.Children == 1 && len(r.elements) > 0 && r.elements[0].Repetition == meta.Repeated:
		return r.list(field, meaning == meta.Map, at, depth)
	}
	var children []*node
	for range e.Children {
		child, err := r.field(at, depth+1)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	field.Type = arrow.StructOf(fieldsOf(children)...)
	return parentOf(field, at, children...), nil
}

func fieldsOf(nodes []*node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = n.field
	}
	return fields
}

// list reads the repeated element under a list or map.
func (r *schemaReader) list(field arrow.Field, isMap bool, at levels, depth int) (*node, error) {
	e, err := r.next()
	if err != nil {
		return nil, err
	}
	isMap = isMap && e.Children == 2
	wrapper := e.Children == 1 && len(r.elements) > 0 && r.elements[0].Repetition != meta.Repeated &&
		e.Name != "array" && e.Name != field.Name+"_tuple"
	var item *node
	switch {
	case wrapper:
		item, err = r.field(at.repeated(), depth+1)
	case isMap: // Its pairs are no level of their own to a user.
		e.Logical = meta.Logical{}
		item, err = r.value(e, at.repeated(), depth)
	default:
		item, err = r.value(e, at.repeated(), depth+1)
	}
	if err != nil {
		return nil, err
	}
	field.Type = arrow.ListOfField(item.field)
	if isMap {
		field.Type = mapOf(item)
	}
	return parentOf(field, at, item), nil
}

// mapOf returns the type of a map of pairs, and gives them the type that Arrow wants.
func mapOf(pairs *node) *arrow.MapType {
	key, value := pairs.children[0], pairs.children[1]
	key.field.Name, key.field.Nullable, value.field.Name = "key", false, "value"
	t := arrow.MapOfFields(key.field, value.field)
	pairs.field = t.ElemField()
	return t
}

// fieldIDKey is the metadata under which Arrow libraries keep a field's id.
const fieldIDKey = "PARQUET:field_id"

// annotations returns what an Arrow type cannot say about e.
func annotations(e meta.Element) arrow.Metadata {
	var keys, values []string
	if e.FieldID >= 0 {
		keys, values = append(keys, fieldIDKey), append(values, strconv.Itoa(e.FieldID))
	}
	if name := meaningName(e.Logical); name != "" {
		keys, values = append(keys, meaningKey), append(values, name)
	}
	if keys == nil {
		return arrow.Metadata{}
	}
	return arrow.NewMetadata(keys, values)
}
