package parquet

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// plan lays out the nodes, leaves and schema elements of the file.
func (s *sink) plan() error {
	s.file.schema = []meta.Element{{Name: "schema", Physical: meta.Group, Children: s.typed.Schema.NumFields(), FieldID: -1}}
	for _, field := range s.typed.Schema.Fields() {
		column, err := s.planField(field, []string{field.Name}, levels{}, 0)
		if err != nil {
			return err
		}
		s.columns = append(s.columns, column)
	}
	return nil
}

// contents looks through the types that only wrap or encode other values.
func contents(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return contents(t.ValueType)
	case *arrow.RunEndEncodedType:
		return contents(t.Encoded())
	case arrow.ExtensionType:
		if _, readBack := parquetType(t); readBack == nil {
			return contents(t.StorageType())
		}
	}
	return t
}

// planField adds the elements of a field, whose name in the file ends path.
func (s *sink) planField(field arrow.Field, path []string, at levels, depth int) (*node, error) {
	refuse := func(format string, args ...any) (*node, error) {
		return nil, fault.At(fault.Place{}, path[0], format, args...)
	}
	if depth > flow.MaxDepth {
		return refuse("it nests deeper than the limit of %d; use select --cast COL=text or --drop", flow.MaxDepth)
	}
	if !utf8.ValidString(field.Name) {
		return refuse("Parquet needs names in UTF-8; change it with select --rename")
	}
	t := contents(field.Type)
	field.Nullable = field.Nullable || t.ID() == arrow.NULL
	if field.Nullable {
		at = at.optional()
	}
	under := func(names ...string) []string { return slices.Concat(path, names) }
	add := func(e meta.Element) meta.Element {
		s.file.schema = append(s.file.schema, describe(e, field, path[len(path)-1]))
		return s.file.schema[len(s.file.schema)-1]
	}
	collection := func(meaning meta.Meaning, name string, children int) {
		add(meta.Element{Physical: meta.Group, Children: 1, Logical: meta.Logical{Meaning: meaning}})
		s.file.schema = append(s.file.schema, meta.Element{Name: name, Physical: meta.Group, Repetition: meta.Repeated, Children: children, FieldID: -1})
	}
	switch t := t.(type) {
	case *arrow.MapType:
		collection(meta.Map, "key_value", 2)
		key, value := t.KeyField(), t.ItemField()
		key.Name, key.Nullable, value.Name = "key", false, "value"
		pairs, err := s.planStruct(t.ElemField(), []arrow.Field{key, value}, under("key_value"), at.repeated(), depth)
		if err != nil {
			return nil, err
		}
		return parentOf(field, at, pairs), nil
	case arrow.ListLikeType:
		collection(meta.List, "list", 1)
		item, err := s.planField(t.ElemField(), under("list", "element"), at.repeated(), depth+1)
		if err != nil {
			return nil, err
		}
		return parentOf(field, at, item), nil
	case *arrow.StructType:
		if t.NumFields() > 0 {
			add(meta.Element{Physical: meta.Group, Children: t.NumFields()})
			return s.planStruct(field, t.Fields(), path, at, depth)
		}
	}
	e, readBack := parquetType(t)
	if readBack == nil {
		return refuse("Parquet has no type for %s; write Arrow instead, or use select --cast COL=text or --drop", t)
	}
	n := &node{field: field, first: len(s.leaves), leaves: 1, levels: at}
	s.leaves = append(s.leaves, newLeafWriter(s.file, leaf{Element: add(e), node: n, column: path[0]}, path, t))
	return n, nil
}

func (s *sink) planStruct(field arrow.Field, fields []arrow.Field, path []string, at levels, depth int) (*node, error) {
	children := make([]*node, len(fields))
	for i, child := range fields {
		var err error
		if children[i], err = s.planField(child, slices.Concat(path, []string{child.Name}), at, depth+1); err != nil {
			return nil, err
		}
	}
	return parentOf(field, at, children...), nil
}

// describe completes the element of a field.
func describe(e meta.Element, field arrow.Field, name string) meta.Element {
	e.Name, e.FieldID = name, -1
	if field.Nullable {
		e.Repetition = meta.Optional
	}
	text, _ := field.Metadata.GetValue(fieldIDKey)
	if id, err := strconv.ParseInt(text, 10, 32); err == nil {
		e.FieldID = int(id)
	}
	switch field.Type.(type) {
	case *extensions.JSONType:
		return withMeaning(e, meaningNames[meta.JSON])
	case *extensions.VariantType:
		return withMeaning(e, meaningNames[meta.Variant])
	}
	if text, ok := field.Metadata.GetValue(meaningKey); ok {
		return withMeaning(e, text)
	}
	return e
}

func without(metadata arrow.Metadata, key string) (keys, values []string) {
	for i, other := range metadata.Keys() {
		if other != key {
			keys, values = append(keys, other), append(values, metadata.Values()[i])
		}
	}
	return keys, values
}

func (s *sink) writeFooter() error {
	keys, values := without(s.typed.Schema.Metadata(), storedSchemaKey)
	metadata := arrow.NewMetadata(keys, values)
	stored, err := encodeSchema(arrow.NewSchema(s.storedFields(s.columns), &metadata))
	if err != nil {
		return err
	}
	return s.file.close(append(keys, storedSchemaKey), append(values, stored))
}

// storedFields returns nodes as Arrow readers should give them back.
func (s *sink) storedFields(nodes []*node) []arrow.Field {
	fields := fieldsOf(nodes)
	for i, n := range nodes {
		fields[i].Type, fields[i].Metadata = s.storedType(n, n.field.Type), arrow.NewMetadata(without(n.field.Metadata, meaningKey))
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
