package parquet

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A leafType says how the values of a leaf are stored, and what they mean.
type leafType struct {
	physical pq.Type
	logical  schema.LogicalType
	// length is that of a fixed-length byte array.
	length int
}

var noLogicalType = schema.NoLogicalType{}

func isLogical[T schema.LogicalType](t schema.LogicalType) bool {
	_, ok := t.(T)
	return ok
}

// width is the size of a plain value; 0 stands for byte arrays. Booleans have a
// byte each, except in a finished page.
func (t *leafType) width() int { return [...]int{1, 4, 8, 12, 4, 8, 0, t.length}[t.physical] }

func (t *leafType) isBytes() bool {
	return t.physical == pq.Types.ByteArray || t.physical == pq.Types.FixedLenByteArray
}

// exactTypes pairs Arrow types without parameters with the Parquet types that
// hold exactly their values. The first match is written.
var exactTypes = []struct {
	arrow    arrow.DataType
	physical pq.Type
	logical  schema.LogicalType
}{
	{arrow.PrimitiveTypes.Int64, pq.Types.Int64, noLogicalType},
	{arrow.PrimitiveTypes.Float64, pq.Types.Double, noLogicalType},
	{arrow.BinaryTypes.String, pq.Types.ByteArray, schema.StringLogicalType{}},
	{arrow.BinaryTypes.Binary, pq.Types.ByteArray, noLogicalType},
	{arrow.FixedWidthTypes.Boolean, pq.Types.Boolean, noLogicalType},
	{arrow.PrimitiveTypes.Float32, pq.Types.Float, noLogicalType},
	{arrow.PrimitiveTypes.Int32, pq.Types.Int32, noLogicalType},
	{arrow.PrimitiveTypes.Int8, pq.Types.Int32, schema.NewIntLogicalType(8, true)},
	{arrow.PrimitiveTypes.Int16, pq.Types.Int32, schema.NewIntLogicalType(16, true)},
	{arrow.PrimitiveTypes.Int32, pq.Types.Int32, schema.NewIntLogicalType(32, true)},
	{arrow.PrimitiveTypes.Int64, pq.Types.Int64, schema.NewIntLogicalType(64, true)},
	{arrow.PrimitiveTypes.Uint8, pq.Types.Int32, schema.NewIntLogicalType(8, false)},
	{arrow.PrimitiveTypes.Uint16, pq.Types.Int32, schema.NewIntLogicalType(16, false)},
	{arrow.PrimitiveTypes.Uint32, pq.Types.Int32, schema.NewIntLogicalType(32, false)},
	{arrow.PrimitiveTypes.Uint64, pq.Types.Int64, schema.NewIntLogicalType(64, false)},
	{arrow.FixedWidthTypes.Date32, pq.Types.Int32, schema.DateLogicalType{}},
	{arrow.FixedWidthTypes.Time32ms, pq.Types.Int32, schema.NewTimeLogicalType(false, schema.TimeUnitMillis)},
	{arrow.FixedWidthTypes.Time64us, pq.Types.Int64, schema.NewTimeLogicalType(false, schema.TimeUnitMicros)},
	{arrow.FixedWidthTypes.Time64ns, pq.Types.Int64, schema.NewTimeLogicalType(false, schema.TimeUnitNanos)},
	{arrow.FixedWidthTypes.Float16, pq.Types.FixedLenByteArray, schema.Float16LogicalType{}},
	{extensions.NewUUIDType(), pq.Types.FixedLenByteArray, schema.UUIDLogicalType{}},
	{arrow.Null, pq.Types.Int32, schema.NullLogicalType{}},
}

const (
	maxDecimal128 = 38
	maxDecimal256 = 76
	// An INTERVAL is months, days and milliseconds, each an unsigned 32-bit integer.
	intervalBytes = 12
)

// arrowType returns the type of a leaf's values, or nil if it makes no sense.
func arrowType(stored leafType, spark bool) arrow.DataType {
	logical, _ := splitLogical(stored.logical)
	switch logical := logical.(type) {
	case schema.NullLogicalType:
		return arrow.Null
	case schema.IntervalLogicalType:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case schema.DecimalLogicalType:
		return decimalType(logical.Precision(), logical.Scale())
	case schema.TimestampLogicalType:
		t := &arrow.TimestampType{Unit: arrow.Millisecond + arrow.TimeUnit(logical.TimeUnit()-schema.TimeUnitMillis)}
		if logical.IsAdjustedToUTC() {
			t.TimeZone = "UTC"
		}
		return t
	}
	switch {
	case stored.physical == pq.Types.Int96 && spark:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case stored.physical == pq.Types.Int96:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	case stored.physical == pq.Types.FixedLenByteArray && logical.IsNone():
		return &arrow.FixedSizeBinaryType{ByteWidth: stored.length}
	}
	for _, exact := range exactTypes {
		if exact.physical == stored.physical && exact.logical.Equals(logical) {
			return exact.arrow
		}
	}
	return nil
}

func decimalType(precision, scale int32) arrow.DataType {
	switch {
	case precision < 1 || precision > maxDecimal256 || scale < 0 || scale > maxDecimal256:
		return nil
	case precision > maxDecimal128:
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// parquetType returns how values of type t are stored, and the type that they
// are read back with. That is nil if Parquet has no form for them.
func parquetType(t arrow.DataType) (stored leafType, readBack arrow.DataType) {
	switch t.ID() {
	case arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		// Arrow readers give the bytes of an INTERVAL, and the stored schema must agree with them.
		return leafType{pq.Types.FixedLenByteArray, schema.IntervalLogicalType{}, intervalBytes}, &arrow.FixedSizeBinaryType{ByteWidth: intervalBytes}
	}
	for _, exact := range exactTypes {
		if arrow.TypeEqual(exact.arrow, t) {
			return leafType{exact.physical, exact.logical, vec.Width(t)}, t
		}
	}
	switch t := t.(type) {
	case *arrow.LargeStringType:
		return leafType{physical: pq.Types.ByteArray, logical: schema.StringLogicalType{}}, t
	case *arrow.LargeBinaryType:
		return leafType{physical: pq.Types.ByteArray, logical: noLogicalType}, t
	case *arrow.StringViewType:
		return parquetType(arrow.BinaryTypes.String)
	case *arrow.BinaryViewType:
		return parquetType(arrow.BinaryTypes.Binary)
	case *arrow.Date64Type:
		return parquetType(arrow.FixedWidthTypes.Date32)
	case *arrow.Time32Type:
		return parquetType(arrow.FixedWidthTypes.Time32ms)
	case *arrow.DurationType:
		return leafType{physical: pq.Types.Int64, logical: noLogicalType}, t
	case *arrow.TimestampType:
		t = &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: t.TimeZone}
		unit := schema.TimeUnitMillis + schema.TimeUnitType(t.Unit-arrow.Millisecond)
		// The format asks that local timestamps get the converted types of those in UTC.
		return leafType{physical: pq.Types.Int64, logical: schema.NewTimestampLogicalTypeForce(t.TimeZone != "", unit)}, t
	case *arrow.FixedSizeBinaryType:
		if t.ByteWidth > 0 {
			return leafType{pq.Types.FixedLenByteArray, noLogicalType, t.ByteWidth}, t
		}
	case arrow.DecimalType:
		return parquetDecimal(t)
	}
	return leafType{}, nil
}

func powerOfTen(digits int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
}

// parquetDecimal picks the least storage. Parquet's scales run from 0 to the
// precision, so other decimals get more digits.
func parquetDecimal(t arrow.DecimalType) (stored leafType, readBack arrow.DataType) {
	scale := max(t.GetScale(), 0)
	precision := max(t.GetPrecision()+scale-t.GetScale(), scale)
	switch {
	case precision < 1 || precision > maxDecimal256:
		return stored, nil
	case precision <= 9:
		stored.physical = pq.Types.Int32
	case precision <= 18:
		stored.physical = pq.Types.Int64
	default:
		stored.physical, stored.length = pq.Types.FixedLenByteArray, powerOfTen(precision).BitLen()/8+1
	}
	stored.logical = schema.NewDecimalLogicalType(precision, scale)
	if precision == t.GetPrecision() && scale == t.GetScale() {
		return stored, t
	}
	return stored, decimalType(precision, scale)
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

// logicalTypeKey is the field metadata that carries a logical type which Arrow
// lacks from the reader to the writer.
const logicalTypeKey = "PARQUET:logical_type"

// splitLogical returns the part of t that an Arrow type can say, and a tag for the rest, or "".
func splitLogical(t schema.LogicalType) (plain schema.LogicalType, tag string) {
	switch t := t.(type) {
	case schema.EnumLogicalType, schema.JSONLogicalType:
		return schema.StringLogicalType{}, strings.ToLower(t.String())
	case schema.BSONLogicalType, schema.VariantLogicalType:
		return noLogicalType, strings.ToLower(t.String())
	case schema.GeometryLogicalType, schema.GeographyLogicalType:
		text, _ := json.Marshal(t) // It holds only strings.
		return noLogicalType, string(text)
	case schema.TimeLogicalType:
		if t.IsAdjustedToUTC() {
			return schema.NewTimeLogicalType(false, t.TimeUnit()), "utc_time"
		}
	}
	return t, ""
}

// joinLogical undoes splitLogical. It returns plain if the tag no longer fits it.
func joinLogical(plain schema.LogicalType, tag string) schema.LogicalType {
	var spatial struct {
		CRS       string
		Algorithm schema.GeographyEdgeInterpolationAlgorithm
	}
	_ = json.Unmarshal([]byte(tag), &spatial) // Other tags leave it empty.
	candidates := []schema.LogicalType{
		schema.EnumLogicalType{}, schema.JSONLogicalType{}, schema.BSONLogicalType{}, schema.VariantLogicalType{},
		schema.GeometryLogicalType{Crs: spatial.CRS}, schema.GeographyLogicalType{Crs: spatial.CRS, Algorithm: spatial.Algorithm},
	}
	if t, ok := plain.(schema.TimeLogicalType); ok {
		candidates = append(candidates, schema.NewTimeLogicalType(true, t.TimeUnit()))
	}
	for _, t := range candidates {
		if itsPlain, itsTag := splitLogical(t); itsTag == tag && itsPlain.Equals(plain) {
			return t
		}
	}
	return plain
}
