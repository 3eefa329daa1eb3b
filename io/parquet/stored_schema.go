package parquet

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// storedSchemaKey is the footer's metadata under which Arrow libraries keep the
// schema that they wrote, for what Parquet's types cannot say, such as zones.
const storedSchemaKey = "ARROW:schema"

func encodeSchema(schema *arrow.Schema) (string, error) {
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close(); err != nil {
		return "", err
	}
	const endOfStream = 8
	return base64.StdEncoding.EncodeToString(stream.Bytes()[:stream.Len()-endOfStream]), nil
}

// restoreSchema adds what the stored schema says to the columns. It ignores one
// that cannot be read, as the values do not depend on it.
func (s *source) restoreSchema(text string) {
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return
	}
	// A map is two fields deep.
	stored, unknown, err := flatguard.DecodeSchema(message, flatguard.Limits{Fields: flow.MaxColumns, Depth: 2*flow.MaxDepth + 1})
	if err != nil || stored.NumFields() != len(s.columns) {
		return
	}
	for _, field := range unknown {
		if l := s.leafAt(field.Path); l != nil && (field.Type == flatguard.Int128 || field.Type == flatguard.Uint128) &&
			arrow.TypeEqual(l.field.Type, &arrow.FixedSizeBinaryType{ByteWidth: 16}) {
			l.field.Type, l.int128 = decimalType(maxDecimal128, 0), field.Type
		}
	}
	for i, column := range s.columns {
		s.restore(column, stored.Field(i))
	}
}

// leafAt returns the leaf at a path of child positions, or nil.
func (s *source) leafAt(path []int) (l *sourceLeaf) {
	nodes := s.columns
	for _, i := range path {
		if i >= len(nodes) {
			return nil
		}
		l, nodes = s.leaves[nodes[i].first], nodes[i].children
	}
	if len(nodes) > 0 {
		return nil
	}
	return l
}

// restore gives n what the stored field adds to it, wherever the two agree.
func (s *source) restore(n *node, stored arrow.Field) {
	for i, key := range stored.Metadata.Keys() {
		if n.field.Metadata.FindKey(key) < 0 {
			n.field.Metadata = arrow.NewMetadata(append(slices.Clone(n.field.Metadata.Keys()), key),
				append(slices.Clone(n.field.Metadata.Values()), stored.Metadata.Values()[i]))
		}
	}
	s.restoreType(n, stored.Type)
}

func (s *source) restoreType(n *node, stored arrow.DataType) {
	switch stored := stored.(type) {
	case arrow.ExtensionType:
		s.restoreType(n, stored.StorageType())
		if arrow.TypeEqual(n.field.Type, stored.StorageType()) {
			n.field.Type = stored
		}
	case *arrow.DictionaryType:
		s.restoreType(n, stored.ValueType)
		if _, isText := n.field.Type.(arrow.BinaryDataType); isText && arrow.IsInteger(stored.IndexType.ID()) {
			t := &arrow.DictionaryType{IndexType: stored.IndexType, ValueType: n.field.Type, Ordered: stored.Ordered}
			if slices.ContainsFunc(s.groups, func(g meta.RowGroup) bool { return n.first >= len(g.Chunks) || !g.Chunks[n.first].Dictionary }) {
				t.IndexType = arrow.PrimitiveTypes.Int32
			}
			n.field.Type = t
		}
	case arrow.NestedType:
		s.restoreNested(n, stored)
	default:
		if refines(stored, n.field.Type) {
			n.field.Type = stored
		} else if t, ok := n.field.Type.(*arrow.TimestampType); ok && stored.ID() == arrow.TIMESTAMP {
			if zone := stored.(*arrow.TimestampType).TimeZone; zone != "" && (t.TimeZone != "" || s.leaves[n.first].physical == pq.Types.Int96) {
				n.field.Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: zone}
			}
		}
	}
}

// refines reports whether stored is another name for the values of type read.
func refines(stored, read arrow.DataType) bool {
	switch stored := stored.(type) {
	case *arrow.DurationType:
		return read.ID() == arrow.INT64
	case *arrow.LargeStringType:
		return read.ID() == arrow.STRING
	case *arrow.LargeBinaryType:
		return read.ID() == arrow.BINARY
	case arrow.DecimalType:
		d, ok := read.(arrow.DecimalType)
		return ok && d.GetPrecision() == stored.GetPrecision() && d.GetScale() == stored.GetScale()
	}
	return false
}

func (s *source) restoreNested(n *node, stored arrow.NestedType) {
	_, storedList := stored.(arrow.ListLikeType)
	if _, isList := n.field.Type.(arrow.ListLikeType); isList != storedList || stored.NumFields() != len(n.children) || len(n.children) == 0 {
		return
	}
	for i, field := range stored.Fields() {
		s.restore(n.children[i], field)
	}
	item := n.children[0]
	switch fixed, isFixed := stored.(*arrow.FixedSizeListType); {
	case n.field.Type.ID() == arrow.MAP:
		n.field.Type = mapOf(item)
	case !storedList:
		n.field.Type = arrow.StructOf(fieldsOf(n.children)...)
	case isFixed:
		n.field.Type = arrow.FixedSizeListOfField(fixed.Len(), item.field)
	case stored.ID() == arrow.LARGE_LIST:
		n.field.Type = arrow.LargeListOfField(item.field)
	default:
		n.field.Type = arrow.ListOfField(item.field)
	}
}
