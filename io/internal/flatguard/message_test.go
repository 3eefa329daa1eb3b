package flatguard

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

var roomy = Limits{Fields: 10, Depth: 10}

// sample returns a framed schema message, and the tables of its columns.
func sample(t testing.TB) ([]byte, []Table) {
	var stream bytes.Buffer
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "at", Type: &arrow.TimestampType{TimeZone: "Asia/Tokyo"}},
		{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64)},
		{Name: "count", Type: arrow.PrimitiveTypes.Uint64},
		{Name: "text", Type: arrow.BinaryTypes.StringView},
	}, nil)
	if err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes(), Root(stream.Bytes()[8:]).Child(MessageHeader).Children(schemaFields)
}

func widen(field Table) {
	integer := field.Child(fieldType)
	integer.MutateInt32Slot(vtableOffset(intBits), 128)
}

func TestUnknownTypesLeaveTheRestOfTheSchema(t *testing.T) {
	framed, columns := sample(t)
	widen(columns[1].Children(fieldChildren)[0])
	widen(columns[2])
	columns[3].MutateByteSlot(vtableOffset(fieldTag), 99)
	before := slices.Clone(framed)
	schema, unknown, err := DecodeSchema(framed, roomy)
	if err != nil || !bytes.Equal(framed, before) {
		t.Fatalf("failed, or changed its input: %v", err)
	}
	decimal := &arrow.Decimal128Type{Precision: 38}
	for i, want := range []arrow.DataType{&arrow.TimestampType{TimeZone: "Asia/Tokyo"}, arrow.ListOf(decimal), decimal, arrow.Null} {
		if got := schema.Field(i).Type; !arrow.TypeEqual(got, want) {
			t.Errorf("column %d is %v, want %v", i, got, want)
		}
	}
	want := []UnknownField{{Path: []int{1, 0}, Column: "list", Type: Int128}, {Path: []int{2}, Column: "count", Type: Uint128}, {Path: []int{3}, Column: "text", Type: "Arrow type number 99"}}
	if !slices.EqualFunc(unknown, want, func(a, b UnknownField) bool {
		return slices.Equal(a.Path, b.Path) && a.Column == b.Column && a.Type == b.Type
	}) {
		t.Errorf("got %v, want %v", unknown, want)
	}
}

func TestLimits(t *testing.T) {
	framed, _ := sample(t)
	for limits, want := range map[Limits]error{{4, 2}: nil, {3, 2}: TooWide(4), {4, 1}: TooDeep("list")} {
		if _, _, err := DecodeSchema(framed, limits); !errors.Is(err, want) {
			t.Errorf("%v: got %v, want %v", limits, err, want)
		}
	}
}

func TestFieldsThatShareTheirChildrenAreRefused(t *testing.T) {
	b := flatbuffers.NewBuilder(0)
	b.StartObject(0)
	dataType, children := b.EndObject(), flatbuffers.UOffsetT(0)
	for range 60 {
		b.StartObject(fieldMetadata)
		b.PrependUOffsetTSlot(fieldType, dataType, 0)
		b.PrependUOffsetTSlot(fieldChildren, children, 0)
		field := b.EndObject()
		children = b.CreateVectorOfTables([]flatbuffers.UOffsetT{field, field})
	}
	b.StartObject(schemaMetadata)
	b.PrependUOffsetTSlot(schemaFields, children, 0)
	schema := b.EndObject()
	b.StartObject(MessageMetadata)
	b.PrependByteSlot(MessageKind, byte(ipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(MessageHeader, schema, 0)
	b.Finish(b.EndObject())
	if _, err := Check(b.FinishedBytes(), Limits{Fields: 2, Depth: 64}); err == nil || err.Error() != "a header describes more than it holds" {
		t.Errorf("2^60 fields: got %v", err)
	}
}

func FuzzDecodeSchema(f *testing.F) {
	framed, columns := sample(f)
	widen(columns[2])
	f.Add(framed)
	f.Fuzz(func(t *testing.T, framed []byte) {
		if schema, _, err := DecodeSchema(framed, roomy); err == nil && schema.NumFields() > roomy.Fields {
			t.Errorf("%d columns", schema.NumFields())
		}
	})
}
