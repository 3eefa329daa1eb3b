package parquet

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// planSchema lays out the nodes and leaves of the file, and returns its schema.
func (s *sink) planSchema() (root *schema.GroupNode, err error) {
	var fields schema.FieldList
	if s.columns, fields, err = s.planFields(s.schema.Fields(), "", levels{}, 0); err != nil {
		return nil, err
	}
	return schema.NewGroupNode("schema", pq.Repetitions.Required, fields, noFieldID)
}

const noFieldID = -1

// valueType looks through the types that only wrap or encode other values.
func valueType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return valueType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return valueType(t.Encoded())
	case arrow.ExtensionType:
		if _, readBack := parquetType(t); readBack == nil {
			return valueType(t.StorageType())
		}
	}
	return t
}

// planField returns the node of a field of a column, and its part of the schema under that name.
func (s *sink) planField(field arrow.Field, column, name string, at levels, depth int) (*node, schema.Node, error) {
	refuse := func(format string, args ...any) (*node, schema.Node, error) {
		return nil, nil, fault.At(fault.Place{}, column, format, args...)
	}
	if depth > flow.MaxDepth {
		return refuse("it nests deeper than the limit of %d; use select --cast COL=text or --drop", flow.MaxDepth)
	}
	if !utf8.ValidString(field.Name) {
		return refuse("Parquet needs names in UTF-8; change it with select --rename")
	}
	t, id, repetition := valueType(field.Type), s.claimFieldID(&field), pq.Repetitions.Required
	field.Nullable = field.Nullable || t.ID() == arrow.NULL
	if field.Nullable {
		at, repetition = at.optional(), pq.Repetitions.Optional
	}
	var children []*node
	var fields schema.FieldList
	var logical schema.LogicalType
	var err error
	// Building a group fails only with a logical type that is not for groups.
	repeat := func(name string) schema.FieldList {
		return schema.FieldList{schema.Must(schema.NewGroupNode(name, pq.Repetitions.Repeated, fields, noFieldID))}
	}
	switch t := t.(type) {
	case *arrow.MapType:
		key, value := t.KeyField(), t.ItemField()
		key.Name, key.Nullable, value.Name = "key", false, "value"
		if children, fields, err = s.planFields([]arrow.Field{key, value}, column, at.repeated(), depth+1); err == nil {
			children = []*node{parentOf(t.ElemField(), at.repeated(), children...)}
			fields, logical = repeat("key_value"), schema.MapLogicalType{}
		}
	case arrow.ListLikeType:
		children, fields = make([]*node, 1), make(schema.FieldList, 1)
		if children[0], fields[0], err = s.planField(t.ElemField(), column, "element", at.repeated(), depth+1); err == nil {
			fields, logical = repeat("list"), schema.ListLogicalType{}
		}
	case *arrow.StructType:
		children, fields, err = s.planFields(t.Fields(), column, at, depth+1)
		if tagged := taggedLogical(field, noLogicalType); tagged.IsNested() {
			logical = tagged
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if len(children) > 0 {
		return parentOf(field, at, children...), schema.Must(schema.NewGroupNodeLogical(name, repetition, fields, logical, id)), nil
	}
	stored, readBack := parquetType(t)
	if readBack == nil {
		return refuse("Parquet has no type for %s; write Arrow instead, or use select --cast COL=text or --drop", t)
	}
	if tagged := taggedLogical(field, stored.logical); tagged.IsApplicable(stored.physical, int32(stored.length)) {
		stored.logical = tagged
	}
	primitive, err := schema.NewPrimitiveNodeLogical(name, repetition, stored.logical, stored.physical, stored.length, id)
	n := &node{field: field, first: len(s.leaves), leaves: 1, levels: at}
	s.leaves = append(s.leaves, newLeafWriter(s.file, leaf{leafType: stored, node: n, column: column}, primitive, t))
	return n, primitive, err
}

func (s *sink) planFields(fields []arrow.Field, column string, at levels, depth int) (nodes []*node, parts schema.FieldList, err error) {
	nodes, parts = make([]*node, len(fields)), make(schema.FieldList, len(fields))
	for i, field := range fields {
		if nodes[i], parts[i], err = s.planField(field, cmp.Or(column, field.Name), field.Name, at, depth); err != nil {
			return nil, nil, err
		}
	}
	return nodes, parts, nil
}

// claimFieldID returns the id of field. If an earlier field has that id, it
// takes it off this one, since readers that go by ids would confuse the two.
func (s *sink) claimFieldID(field *arrow.Field) int32 {
	text, ok := field.Metadata.GetValue(fieldIDKey)
	if !ok {
		return noFieldID
	}
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil || id < 0 || s.fieldIDs[id] {
		field.Metadata = without(field.Metadata, fieldIDKey)
		return noFieldID
	}
	s.fieldIDs[id] = true
	return int32(id)
}

// taggedLogical adds to plain the logical type that a field's extension type or metadata names.
func taggedLogical(field arrow.Field, plain schema.LogicalType) schema.LogicalType {
	switch field.Type.(type) {
	case *extensions.JSONType:
		return joinLogical(plain, "json")
	case *extensions.VariantType:
		return joinLogical(plain, "variant")
	}
	if tag, ok := field.Metadata.GetValue(logicalTypeKey); ok {
		return joinLogical(plain, tag)
	}
	return plain
}

func without(metadata arrow.Metadata, unwanted ...string) arrow.Metadata {
	var keys, values []string
	for i, key := range metadata.Keys() {
		if !slices.Contains(unwanted, key) {
			keys, values = append(keys, key), append(values, metadata.Values()[i])
		}
	}
	return arrow.NewMetadata(keys, values)
}

func (s *sink) writeFooter() error {
	metadata := without(s.schema.Metadata(), storedSchemaKey)
	keys, values, fields := metadata.Keys(), metadata.Values(), s.storedFields(s.columns)
	if slices.ContainsFunc(fields, needsStoredSchema) {
		stored, err := encodeSchema(arrow.NewSchema(fields, &metadata))
		if err != nil {
			return err
		}
		keys, values = append(keys, storedSchemaKey), append(values, stored)
	}
	return s.file.close(len(s.leaves), keys, values)
}

// needsStoredSchema reports whether Parquet's own schema may leave something of a field unsaid.
func needsStoredSchema(field arrow.Field) bool {
	if field.HasMetadata() {
		return true
	}
	switch t := field.Type.(type) {
	case *arrow.BooleanType, *arrow.StringType, *arrow.BinaryType, *arrow.Float32Type, *arrow.Float64Type, *arrow.Date32Type, *arrow.Decimal128Type:
		return false
	case *arrow.TimestampType:
		return t.TimeZone != ""
	}
	return !arrow.IsInteger(field.Type.ID())
}

// storedFields returns nodes as Arrow readers should give them back.
func (s *sink) storedFields(nodes []*node) []arrow.Field {
	fields := fieldsOf(nodes)
	for i, n := range nodes {
		fields[i].Type, fields[i].Metadata = s.storedType(n, n.field.Type), without(n.field.Metadata, logicalTypeKey)
	}
	return fields
}

func (s *sink) storedType(n *node, t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.RunEndEncodedType:
		return s.storedType(n, t.Encoded())
	case arrow.ExtensionType:
		if storage := s.storedType(n, t.StorageType()); !arrow.TypeEqual(storage, t.StorageType()) {
			return storage
		}
		return t
	case *arrow.DictionaryType:
		values := s.storedType(n, t.ValueType)
		if _, isText := values.(arrow.BinaryDataType); !isText {
			return values
		}
		stored := &arrow.DictionaryType{IndexType: t.IndexType, ValueType: values, Ordered: t.Ordered}
		if s.leaves[n.first].largestDictionary > dictionaryCapacity(t) {
			stored.IndexType = arrow.PrimitiveTypes.Int32
		}
		return stored
	case *arrow.StructType:
		return arrow.StructOf(s.storedFields(n.children)...)
	case *arrow.MapType:
		pair := s.storedFields(n.children[0].children)
		return arrow.MapOfFields(pair[0], pair[1])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), s.storedFields(n.children)[0])
	case *arrow.LargeListType:
		return arrow.LargeListOfField(s.storedFields(n.children)[0])
	case arrow.ListLikeType:
		return arrow.ListOfField(s.storedFields(n.children)[0])
	}
	_, readBack := parquetType(t)
	return readBack
}
