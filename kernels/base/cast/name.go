package cast

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// plainTypes lists the types that need no arguments, each under its own name and then its aliases.
var plainTypes = []struct {
	t     arrow.DataType
	names string
}{
	{arrow.BinaryTypes.String, "text string str utf8 varchar"},
	{arrow.FixedWidthTypes.Boolean, "bool boolean"},
	{arrow.PrimitiveTypes.Int8, "int8 tinyint"},
	{arrow.PrimitiveTypes.Int16, "int16 smallint"},
	{arrow.PrimitiveTypes.Int32, "int32"},
	{arrow.PrimitiveTypes.Int64, "int64 int integer bigint long"},
	{arrow.PrimitiveTypes.Uint8, "uint8"},
	{arrow.PrimitiveTypes.Uint16, "uint16"},
	{arrow.PrimitiveTypes.Uint32, "uint32"},
	{arrow.PrimitiveTypes.Uint64, "uint64 uint"},
	{arrow.FixedWidthTypes.Float16, "float16"},
	{arrow.PrimitiveTypes.Float32, "float32 real"},
	{arrow.PrimitiveTypes.Float64, "float64 float double"},
	{arrow.FixedWidthTypes.Date32, "date date32"},
	{arrow.FixedWidthTypes.Date64, "date64"},
	{arrow.FixedWidthTypes.Time64us, "time"},
	{arrow.BinaryTypes.Binary, "binary bytes blob"},
	{arrow.BinaryTypes.LargeString, "large_text large_string"},
	{arrow.BinaryTypes.LargeBinary, "large_binary"},
	{arrow.BinaryTypes.StringView, "text_view string_view"},
	{arrow.BinaryTypes.BinaryView, "binary_view"},
	{arrow.FixedWidthTypes.MonthInterval, "month_interval"},
	{arrow.FixedWidthTypes.DayTimeInterval, "day_time_interval"},
	{arrow.FixedWidthTypes.MonthDayNanoInterval, "interval"},
	{arrow.Null, "null"},
}

// TypeName returns the name of the values of type t. ParseType reads it back,
// unless the type is nested or an extension.
func TypeName(t arrow.DataType) string {
	t = vec.ValueType(t)
	for _, plain := range plainTypes {
		if arrow.TypeEqual(t, plain.t) {
			name, _, _ := strings.Cut(plain.names, " ")
			return name
		}
	}
	switch t := t.(type) {
	case arrow.DecimalType:
		name := "decimal"
		if t.ID() != Decimal(int(t.GetPrecision()), 0).ID() {
			name += strconv.Itoa(t.BitWidth())
		}
		return fmt.Sprintf("%s(%d,%d)", name, t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		return fmt.Sprintf("timestamp[%s]", strings.TrimSuffix(t.Unit.String()+","+t.TimeZone, ","))
	case *arrow.DurationType:
		return fmt.Sprintf("duration[%s]", t.Unit)
	case arrow.TemporalWithUnit:
		return fmt.Sprintf("time[%s]", t.TimeUnit())
	case *arrow.FixedSizeBinaryType:
		return fmt.Sprintf("binary(%d)", t.ByteWidth)
	case arrow.ExtensionType:
		return strings.TrimPrefix(t.ExtensionName(), "arrow.")
	case arrow.NestedType:
		var parts []string
		for _, field := range children(t) {
			parts = append(parts, TypeName(field.Type))
			if t.ID() == arrow.STRUCT {
				parts[len(parts)-1] = field.Name + ": " + parts[len(parts)-1]
			}
		}
		return fmt.Sprintf("%s<%s>", t.Name(), strings.Join(parts, ", "))
	}
	return t.String()
}

// ParseType returns the type of a name, in any letter case, or a fault.Usage
// error. Arguments go in round or square brackets; times are in microseconds by default.
func ParseType(name string) (arrow.DataType, error) {
	base, arguments := splitName(name)
	for _, plain := range plainTypes {
		if arguments == nil && slices.Contains(strings.Fields(plain.names), base) {
			return plain.t, nil
		}
	}
	var t arrow.DataType
	hint := "the types are text, bool, int8 to int64, uint8 to uint64, float32, float64, decimal(18,2), " +
		"date, time, timestamp[us], timestamp[us,UTC], duration[us] and binary"
	switch base {
	case "decimal", "numeric", "decimal32", "decimal64", "decimal128", "decimal256":
		t, hint = parseDecimal(base, arguments), "write decimal(DIGITS,SCALE), as in decimal(18,2), with at most 76 digits and a scale no larger"
	case "timestamp", "datetime", "timestamptz", "time", "duration":
		t, hint = parseTemporal(base, arguments), "the unit is s, ms, us or ns, and a timestamp may add a zone, as in timestamp[us,Europe/Paris]"
	case "binary":
		if width, err := strconv.ParseInt(strings.Join(arguments, ","), 10, 24); err == nil && width > 0 {
			t = &arrow.FixedSizeBinaryType{ByteWidth: int(width)}
		}
	}
	if t == nil {
		return nil, fault.Usagef("%s is not a type; %s", fault.Quote(name), hint)
	}
	return t, nil
}

func splitName(name string) (base string, arguments []string) {
	base = strings.TrimSpace(name)
	for _, brackets := range []string{"()", "[]"} {
		inner, closed := strings.CutSuffix(base, brackets[1:])
		if before, list, opened := strings.Cut(inner, brackets[:1]); opened && closed {
			base, arguments = strings.TrimSpace(before), strings.Split(list, ",")
			break
		}
	}
	for i, argument := range arguments {
		arguments[i] = strings.TrimSpace(argument)
	}
	return strings.ToLower(base), arguments
}

func parseDecimal(base string, arguments []string) arrow.DataType {
	if len(arguments) == 1 {
		arguments = append(arguments, "0")
	}
	if len(arguments) != 2 {
		return nil
	}
	precision, _ := strconv.Atoi(arguments[0])
	scale, err := strconv.Atoi(arguments[1])
	if err != nil || precision < 1 || precision > Digits256 || scale > precision || scale < -Digits256 {
		return nil
	}
	switch p, s := int32(precision), int32(scale); {
	case base == "decimal" || base == "numeric" || base == "decimal128" && p <= Digits128:
		return Decimal(precision, scale)
	case base == "decimal32" && p <= 9:
		return &arrow.Decimal32Type{Precision: p, Scale: s}
	case base == "decimal64" && p <= Digits64:
		return &arrow.Decimal64Type{Precision: p, Scale: s}
	case base == "decimal256":
		return &arrow.Decimal256Type{Precision: p, Scale: s}
	}
	return nil
}

func parseTemporal(base string, arguments []string) arrow.DataType {
	if arguments == nil {
		arguments = []string{"us"}
	}
	position := slices.IndexFunc(arrow.TimeUnitValues, func(unit arrow.TimeUnit) bool { return strings.EqualFold(unit.String(), arguments[0]) })
	if position < 0 || len(arguments) > 2 || len(arguments) == 2 && (base == "time" || base == "duration") {
		return nil
	}
	unit := arrow.TimeUnitValues[position]
	switch {
	case base == "duration":
		return &arrow.DurationType{Unit: unit}
	case base == "time" && unit <= arrow.Millisecond:
		return &arrow.Time32Type{Unit: unit}
	case base == "time":
		return &arrow.Time64Type{Unit: unit}
	}
	timestamp := &arrow.TimestampType{Unit: unit}
	if len(arguments) == 2 {
		timestamp.TimeZone = strings.TrimPrefix(arguments[1], "tz=")
	}
	if base == "timestamptz" && timestamp.TimeZone == "" || strings.EqualFold(timestamp.TimeZone, "UTC") {
		timestamp.TimeZone = "UTC"
	}
	if _, err := timestamp.GetZone(); err != nil {
		return nil
	}
	return timestamp
}
