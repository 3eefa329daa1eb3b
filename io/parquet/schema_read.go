package parquet

import (
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

var errTooDeep = refusef("a column nests deeper than the limit of %d; write the file again without it, or flatten it", flow.MaxDepth)

// A schemaReader turns a Parquet schema into nodes, by the format's rules for
// lists and maps, those for old writers included.
type schemaReader struct {
	leaves []*sourceLeaf
	column string
	spark  sparkFile
}

func (s *source) readSchema(root *schema.GroupNode, metadata arrow.Metadata) error {
	if root.NumFields() > flow.MaxColumns {
		return refusef("%d columns are more than the limit of %d; write the file again with fewer", root.NumFields(), flow.MaxColumns)
	}
	r := new(schemaReader)
	r.spark, s.schema.Metadata = readSparkKeys(without(metadata, storedSchemaKey))
	for i := range root.NumFields() {
		r.column = root.Field(i).Name()
		column, err := r.field(root.Field(i), levels{}, 0)
		if err != nil {
			return err
		}
		s.columns = append(s.columns, column)
	}
	s.leaves = r.leaves
	if text, ok := metadata.GetValue(storedSchemaKey); ok {
		s.restoreSchema(text)
	}
	for _, l := range s.leaves {
		l.prepare(&r.spark)
	}
	return nil
}

func isRepeated(n schema.Node) bool { return n.RepetitionType() == pq.Repetitions.Repeated }

// field reads n and all under it.
func (r *schemaReader) field(n schema.Node, at levels, depth int) (*node, error) {
	if n.RepetitionType() == pq.Repetitions.Optional {
		at = at.optional()
	}
	if !isRepeated(n) {
		return r.value(n, at, depth)
	}
	item, err := r.value(n, at.repeated(), depth+1)
	if err != nil {
		return nil, err
	}
	return parentOf(arrow.Field{Name: n.Name(), Type: arrow.ListOfField(item.field)}, at, item), nil
}

func parentOf(field arrow.Field, at levels, children ...*node) *node {
	n := &node{field: field, children: children, first: children[0].first, levels: at}
	for _, child := range children {
		n.leaves += child.leaves
	}
	return n
}

// value reads one occurrence of n, whose repetition is counted in at already.
func (r *schemaReader) value(n schema.Node, at levels, depth int) (*node, error) {
	if depth > flow.MaxDepth {
		return nil, errTooDeep
	}
	field := arrow.Field{Name: n.Name(), Nullable: n.RepetitionType() == pq.Repetitions.Optional, Metadata: fieldMetadata(n)}
	group, isGroup := n.(*schema.GroupNode)
	if !isGroup {
		return r.leaf(field, n.(*schema.PrimitiveNode), at)
	}
	isMap := isLogical[schema.MapLogicalType](n.LogicalType())
	if (isMap || isLogical[schema.ListLogicalType](n.LogicalType())) && group.NumFields() == 1 && isRepeated(group.Field(0)) {
		return r.list(field, group.Field(0), isMap, at, depth)
	}
	return r.structOf(field, group, at, depth)
}

func (r *schemaReader) leaf(field arrow.Field, primitive *schema.PrimitiveNode, at levels) (*node, error) {
	stored := leafType{primitive.PhysicalType(), primitive.LogicalType(), primitive.TypeLength()}
	field.Type = arrowType(stored, r.spark.written)
	if field.Type == nil {
		return nil, fmt.Errorf("the type of column %s does not fit the way it is stored", fault.Quote(r.column))
	}
	field.Nullable = field.Nullable || field.Type.ID() == arrow.NULL
	n := &node{field: field, first: len(r.leaves), leaves: 1, levels: at}
	r.leaves = append(r.leaves, &sourceLeaf{leaf: leaf{leafType: stored, node: n, column: r.column}})
	return n, nil
}

func (r *schemaReader) structOf(field arrow.Field, group *schema.GroupNode, at levels, depth int) (_ *node, err error) {
	children := make([]*node, group.NumFields())
	for i := range children {
		if children[i], err = r.field(group.Field(i), at, depth+1); err != nil {
			return nil, err
		}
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

// list reads the repeated node under a list or map.
func (r *schemaReader) list(field arrow.Field, repeated schema.Node, isMap bool, at levels, depth int) (_ *node, err error) {
	group, isGroup := repeated.(*schema.GroupNode)
	isMap = isMap && isGroup && group.NumFields() == 2
	var item *node
	switch {
	case isMap: // Its pairs are no level of their own to a user.
		item, err = r.structOf(arrow.Field{}, group, at.repeated(), depth)
	case isGroup && group.NumFields() == 1 && !isRepeated(group.Field(0)) && group.Name() != "array" && group.Name() != field.Name+"_tuple":
		item, err = r.field(group.Field(0), at.repeated(), depth+1)
	default:
		item, err = r.value(repeated, at.repeated(), depth+1)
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

// fieldMetadata returns what an Arrow type cannot say about n.
func fieldMetadata(n schema.Node) arrow.Metadata {
	var keys, values []string
	if n.FieldID() >= 0 {
		keys, values = append(keys, fieldIDKey), append(values, strconv.Itoa(int(n.FieldID())))
	}
	if _, tag := splitLogical(n.LogicalType()); tag != "" {
		keys, values = append(keys, logicalTypeKey), append(values, tag)
	}
	if keys == nil {
		return arrow.Metadata{}
	}
	return arrow.NewMetadata(keys, values)
}
