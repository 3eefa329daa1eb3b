package parquet

import (
	"encoding/hex"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A pairing is an Arrow type and the Parquet type that holds exactly its values.
type pairing struct {
	arrow    arrow.DataType
	physical meta.Physical
	logical  meta.Logical
}

func integer(bits int, signed bool) meta.Logical {
	return meta.Logical{Meaning: meta.Integer, Bits: bits, Signed: signed}
}

func clock(unit meta.Unit) meta.Logical { return meta.Logical{Meaning: meta.Time, Unit: unit} }

// pairings lists the types without parameters. The first match is written.
var pairings = []pairing{
	{arrow.PrimitiveTypes.Int64, meta.Int64, meta.Logical{}},
	{arrow.PrimitiveTypes.Float64, meta.Double, meta.Logical{}},
	{arrow.BinaryTypes.String, meta.ByteArray, meta.Logical{Meaning: meta.String}},
	{arrow.BinaryTypes.Binary, meta.ByteArray, meta.Logical{}},
	{arrow.FixedWidthTypes.Boolean, meta.Boolean, meta.Logical{}},
	{arrow.PrimitiveTypes.Float32, meta.Float, meta.Logical{}},
	{arrow.PrimitiveTypes.Int32, meta.Int32, meta.Logical{}},
	{arrow.PrimitiveTypes.Int8, meta.Int32, integer(8, true)},
	{arrow.PrimitiveTypes.Int16, meta.Int32, integer(16, true)},
	{arrow.PrimitiveTypes.Int32, meta.Int32, integer(32, true)},
	{arrow.PrimitiveTypes.Int64, meta.Int64, integer(64, true)},
	{arrow.PrimitiveTypes.Uint8, meta.Int32, integer(8, false)},
	{arrow.PrimitiveTypes.Uint16, meta.Int32, integer(16, false)},
	{arrow.PrimitiveTypes.Uint32, meta.Int32, integer(32, false)},
	{arrow.PrimitiveTypes.Uint64, meta.Int64, integer(64, false)},
	{arrow.FixedWidthTypes.Date32, meta.Int32, meta.Logical{Meaning: meta.Date}},
	{arrow.FixedWidthTypes.Time32ms, meta.Int32, clock(meta.Millis)},
	{arrow.FixedWidthTypes.Time64us, meta.Int64, clock(meta.Micros)},
	{arrow.FixedWidthTypes.Time64ns, meta.Int64, clock(meta.Nanos)},
	{arrow.FixedWidthTypes.Float16, meta.FixedBytes, meta.Logical{Meaning: meta.Float16}},
	{extensions.NewUUIDType(), meta.FixedBytes, meta.Logical{Meaning: meta.UUID}},
	{arrow.Null, meta.Int32, meta.Logical{Meaning: meta.Null}},
}

const (
	maxDecimal128 = 38
	maxDecimal256 = 76
)

// arrowType returns the type of a leaf's values, or nil if e makes no sense.
func arrowType(e meta.Element, spark bool) arrow.DataType {
	switch l := plainMeaning(e.Logical); {
	case l.Meaning == meta.Null:
		return arrow.Null
	case l.Meaning == meta.Decimal:
		return decimalType(e)
	case e.Physical == meta.Int96 && spark:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case e.Physical == meta.Int96:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	case l.Meaning == meta.Timestamp && e.Physical == meta.Int64 && l.Unit >= meta.Millis && l.Unit <= meta.Nanos:
		t := &arrow.TimestampType{Unit: arrow.TimeUnit(l.Unit)} // Both count from seconds as 0.
		if l.UTC {
			t.TimeZone = "UTC"
		}
		return t
	case l.Meaning == meta.Bare && e.Physical == meta.FixedBytes:
		return &arrow.FixedSizeBinaryType{ByteWidth: e.Length}
	default:
		for _, p := range pairings {
			if p.physical == e.Physical && p.logical == l && (e.Physical != meta.FixedBytes || e.Length == vec.Width(p.arrow)) {
				return p.arrow
			}
		}
	}
	return nil
}

func decimalType(e meta.Element) arrow.DataType {
	precision, scale := int32(e.Logical.Precision), int32(e.Logical.Scale)
	switch {
	case precision < 1 || precision > maxDecimal256 || scale < 0 || scale > maxDecimal256:
		return nil
	case e.Physical != meta.Int32 && e.Physical != meta.Int64 && e.Physical != meta.ByteArray && e.Physical != meta.FixedBytes:
		return nil
	case precision > maxDecimal128:
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// parquetType returns the element for values of type t, and the type that they
// are read back with. That is nil if Parquet has no form for them.
func parquetType(t arrow.DataType) (meta.Element, arrow.DataType) {
	for _, p := range pairings {
		if arrow.TypeEqual(p.arrow, t) {
			return meta.Element{Physical: p.physical, Logical: p.logical, Length: vec.Width(t)}, t
		}
	}
	switch t := t.(type) {
	case *arrow.LargeStringType:
		return meta.Element{Physical: meta.ByteArray, Logical: meta.Logical{Meaning: meta.String}}, t
	case *arrow.LargeBinaryType:
		return meta.Element{Physical: meta.ByteArray}, t
	case *arrow.StringViewType:
		return parquetType(arrow.BinaryTypes.String)
	case *arrow.BinaryViewType:
		return parquetType(arrow.BinaryTypes.Binary)
	case *arrow.Date64Type:
		return parquetType(arrow.FixedWidthTypes.Date32)
	case *arrow.Time32Type:
		return parquetType(arrow.FixedWidthTypes.Time32ms)
	case *arrow.DurationType:
		return meta.Element{Physical: meta.Int64}, t
	case *arrow.TimestampType:
		t = &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: t.TimeZone}
		return meta.Element{Physical: meta.Int64, Logical: meta.Logical{Meaning: meta.Timestamp, Unit: meta.Unit(t.Unit), UTC: t.TimeZone != ""}}, t
	case *arrow.FixedSizeBinaryType:
		if t.ByteWidth > 0 {
			return meta.Element{Physical: meta.FixedBytes, Length: t.ByteWidth}, t
		}
	case arrow.DecimalType:
		return decimalElement(t)
	}
	return meta.Element{}, nil
}

// decimalElement picks the least storage. Parquet's scales run from 0 to the
// precision, so other decimals get more digits.
func decimalElement(t arrow.DecimalType) (meta.Element, arrow.DataType) {
	scale := int(max(t.GetScale(), 0))
	precision := max(int(t.GetPrecision())+scale-int(t.GetScale()), scale)
	e := meta.Element{Physical: meta.FixedBytes, Logical: meta.Logical{Meaning: meta.Decimal, Precision: precision, Scale: scale}}
	switch {
	case precision < 1 || precision > maxDecimal256:
		return e, nil
	case precision <= 9:
		e.Physical = meta.Int32
	case precision <= 18:
		e.Physical = meta.Int64
	default:
		e.Length = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil).BitLen()/8 + 1
	}
	if precision == int(t.GetPrecision()) && scale == int(t.GetScale()) {
		return e, t
	}
	return e, decimalType(e)
}

// dictionaryCapacity is the number of values that the indices of t can tell apart.
func dictionaryCapacity(t *arrow.DictionaryType) int {
	bits := 8 * vec.Width(t.IndexType)
	if arrow.IsSignedInteger(t.IndexType.ID()) {
		bits--
	}
	if bits >= 31 {
		return math.MaxInt32
	}
	return 1 << bits
}

// meaningKey is the field metadata that carries a logical type which Arrow
// lacks from the reader to the writer.
const meaningKey = "PARQUET:logical_type"

var meaningNames = map[meta.Meaning]string{
	meta.Enum: "enum", meta.JSON: "json", meta.BSON: "bson", meta.Interval: "interval", meta.Time: "utc_time",
	meta.Variant: "variant", meta.Geometry: "geometry", meta.Geography: "geography",
}

// plainMeaning is the part of l that an Arrow type can say.
func plainMeaning(l meta.Logical) meta.Logical {
	switch l.Meaning {
	case meta.Enum, meta.JSON:
		return meta.Logical{Meaning: meta.String}
	case meta.BSON, meta.Interval, meta.Variant, meta.Geometry, meta.Geography:
		return meta.Logical{}
	case meta.Time:
		return clock(l.Unit)
	}
	return l
}

// meaningName is the rest of l, or "".
func meaningName(l meta.Logical) string {
	if plainMeaning(l) == l {
		return ""
	}
	return strings.TrimSuffix(meaningNames[l.Meaning]+":"+hex.EncodeToString([]byte(l.Details)), ":")
}

// withMeaning adds to e what meaningName said, if that still fits it.
func withMeaning(e meta.Element, text string) meta.Element {
	name, encoded, _ := strings.Cut(text, ":")
	l := meta.Logical{Unit: e.Logical.Unit}
	for meaning, known := range meaningNames {
		if name == known {
			l.Meaning, l.UTC = meaning, meaning == meta.Time
		}
	}
	fits := e.Physical == meta.ByteArray
	switch l.Meaning {
	case meta.Time:
		fits = true
	case meta.Interval:
		fits = e.Physical == meta.FixedBytes && e.Length == 12
	case meta.Variant:
		fits = e.Physical == meta.Group
	}
	if details, err := hex.DecodeString(encoded); l.Meaning >= meta.Variant && len(details) > 0 {
		r := thrift.NewReader(details)
		for range r.Struct() {
		}
		l.Details, fits = string(details), fits && err == nil && r.Err() == nil && r.Offset() == len(details)
	}
	if fits && plainMeaning(l) == e.Logical {
		e.Logical = l
	}
	return e
}
