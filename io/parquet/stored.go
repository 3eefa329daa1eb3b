package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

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

// decodeSchema returns nil for a schema that it cannot read. The values do not
// depend on it.
func decodeSchema(text string) (schema *arrow.Schema) {
	defer func() {
		if recover() != nil { // Flatbuffers panic on offsets that lead nowhere.
			schema = nil
		}
	}()
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return nil
	}
	framed := bytes.TrimPrefix(message, []byte{0xff, 0xff, 0xff, 0xff})
	if !modestSchema(framed[4:][:binary.LittleEndian.Uint32(framed)]) {
		return nil
	}
	reader, err := ipc.NewReader(bytes.NewReader(message), ipc.WithBodySizeLimit(int64(len(message))))
	if err != nil {
		return nil
	}
	defer reader.Release()
	return reader.Schema()
}

// modestSchema reports whether the vectors of a schema message fit in its bytes.
// Arrow's decoder allocates whatever lengths they claim, and follows cycles.
func modestSchema(message []byte) bool {
	// These are the slots of Arrow's Message.fbs and Schema.fbs.
	const header, schemaFields, schemaMetadata, fieldKind, fieldChildren, fieldMetadata = 8, 6, 8, 8, 14, 16
	const union = 14
	room := len(message) / 4
	vector := func(t flatbuffers.Table, slot flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, n int) {
		if at := flatbuffers.UOffsetT(t.Offset(slot)); at != 0 {
			start, n = t.Vector(at), t.VectorLen(at)
		}
		room -= n
		return start, n
	}
	var walk func(t flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int) bool
	walk = func(t flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int) bool {
		vector(t, metadata)
		start, n := vector(t, children)
		ok := room >= 0 && depth <= 2*flow.MaxDepth+1
		for i := 0; ok && i < n; i++ {
			field := flatbuffers.Table{Bytes: message, Pos: t.Indirect(start + flatbuffers.UOffsetT(4*i))}
			ok = field.GetByteSlot(fieldKind, 0) != union && walk(field, fieldChildren, fieldMetadata, depth+1)
		}
		return ok
	}
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	var schema flatbuffers.Table
	root.Union(&schema, flatbuffers.UOffsetT(root.Offset(header)))
	return walk(schema, schemaFields, schemaMetadata, 0)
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
			if zone := stored.(*arrow.TimestampType).TimeZone; zone != "" && (t.TimeZone != "" || s.leaves[n.first].Physical == meta.Int96) {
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
