package cast

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// The most digits that always fit an int64, a decimal128 and a decimal256.
const (
	Digits64  = 18
	Digits128 = 38
	Digits256 = 76
)

// Common returns the narrowest type for values of all the types, never a
// dictionary. Null fits any type. Floats beside 64-bit integers or decimals
// give float64, and times give the finest unit; Exact then checks each value.
// Text, numbers, booleans, and timestamps with and without a zone do not mix.
func Common(types ...arrow.DataType) (arrow.DataType, bool) {
	var distinct []arrow.DataType
	for _, t := range types {
		t = vec.ValueType(t)
		if t.ID() != arrow.NULL && !slices.ContainsFunc(distinct, func(seen arrow.DataType) bool { return arrow.TypeEqual(seen, t) }) {
			distinct = append(distinct, t)
		}
	}
	if len(distinct) == 0 {
		return arrow.Null, true
	}
	kind := familyOf(distinct[0])
	var common arrow.DataType
	switch {
	case len(distinct) == 1:
		common = distinct[0]
	case kind == other || slices.ContainsFunc(distinct, func(t arrow.DataType) bool { return familyOf(t) != kind || t.ID() == arrow.BOOL }):
	case kind == numbers:
		common = commonNumber(distinct)
	case kind == byteStrings:
		common = commonBytes(distinct)
	case kind == instants:
		common = commonInstant(distinct)
	case kind == clocks || kind == durations:
		common = finest(distinct)
	default:
		common = commonNested(distinct)
	}
	return common, common != nil
}

func has(types []arrow.DataType, ids ...arrow.Type) bool {
	return slices.ContainsFunc(types, func(t arrow.DataType) bool { return slices.Contains(ids, t.ID()) })
}

// wholeDigits is the most digits before the point in a bool, an integer or a decimal.
func wholeDigits(t arrow.DataType) int {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return int(decimal.GetPrecision() - decimal.GetScale())
	}
	if t.ID() == arrow.INT64 {
		return 19
	}
	return (5*vec.Width(t) + 1) / 2
}

func commonNumber(types []arrow.DataType) arrow.DataType {
	var floatWidth, signedWidth, unsignedWidth, whole, scale int
	decimals := false
	for _, t := range types {
		switch id, width := t.ID(), vec.Width(t); {
		case arrow.IsFloating(id):
			floatWidth = max(floatWidth, width)
			continue
		case arrow.IsSignedInteger(id):
			signedWidth = max(signedWidth, width)
		case arrow.IsUnsignedInteger(id):
			unsignedWidth = max(unsignedWidth, width)
		default:
			decimals = true
		}
		whole, scale = max(whole, wholeDigits(t)), max(scale, Scale(t))
	}
	primitive := arrow.PrimitiveTypes
	switch width := max(signedWidth, 2*unsignedWidth); {
	case floatWidth > 0 && floatWidth <= 4 && !decimals && max(signedWidth, unsignedWidth) <= 2:
		return primitive.Float32
	case floatWidth > 0:
		return primitive.Float64
	case decimals || signedWidth > 0 && width > 8:
		if whole+scale <= Digits256 {
			return Decimal(whole+scale, scale)
		}
		return nil
	case signedWidth == 0:
		return map[int]arrow.DataType{2: primitive.Uint16, 4: primitive.Uint32, 8: primitive.Uint64}[unsignedWidth]
	default:
		return map[int]arrow.DataType{2: primitive.Int16, 4: primitive.Int32, 8: primitive.Int64}[width]
	}
}

// Decimal returns a type with precision digits, as far as any has. It is never decimal32 or decimal64, which few readers know.
func Decimal(precision, scale int) arrow.DataType {
	if precision > Digits128 {
		return &arrow.Decimal256Type{Precision: int32(min(precision, Digits256)), Scale: int32(scale)}
	}
	return &arrow.Decimal128Type{Precision: int32(max(precision, 1)), Scale: int32(scale)}
}

func commonBytes(types []arrow.DataType) arrow.DataType {
	if slices.ContainsFunc(types, func(t arrow.DataType) bool { return !vec.IsString(t) }) {
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

func finest(types []arrow.DataType) arrow.DataType {
	return slices.MinFunc(types, func(a, b arrow.DataType) int { return cmp.Compare(tick(a), tick(b)) })
}

func commonInstant(types []arrow.DataType) arrow.DataType {
	if !has(types, arrow.TIMESTAMP) {
		return arrow.FixedWidthTypes.Date64
	}
	common := &arrow.TimestampType{Unit: arrow.Second, TimeZone: Zone(types[0])}
	for _, t := range types {
		if (Zone(t) == "") != (common.TimeZone == "") {
			return nil
		}
		if Zone(t) != common.TimeZone {
			common.TimeZone = "UTC"
		}
		if timestamp, ok := t.(*arrow.TimestampType); ok {
			common.Unit = max(common.Unit, timestamp.Unit)
		}
	}
	return common
}

func commonNested(types []arrow.DataType) arrow.DataType {
	fields := slices.Clone(children(types[0]))
	candidates := make([][]arrow.DataType, len(fields))
	for _, t := range types {
		positions, ok := matchChildren(t, types[0])
		if !ok {
			return nil
		}
		have := children(t)
		for i, position := range positions {
			candidates[i] = append(candidates[i], have[position].Type)
			fields[i].Nullable = fields[i].Nullable || have[position].Nullable
		}
	}
	for i := range fields {
		var ok bool
		fields[i].Type, ok = Common(candidates[i]...)
		if !ok {
			return nil
		}
	}
	switch {
	case has(types, arrow.STRUCT):
		return arrow.StructOf(fields...)
	case has(types, arrow.MAP):
		return arrow.MapOf(fields[0].Type, fields[1].Type)
	}
	return arrow.ListOfField(fields[0])
}
