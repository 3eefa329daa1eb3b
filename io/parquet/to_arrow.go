package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/segmentio/asm/utf8"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A sourceLeaf is a leaf with the conversion of its physical values to Arrow's.
type sourceLeaf struct {
	leaf
	// plainType is the type of values as they are stored. If toArrow is not nil, it
	// checks them and turns them into the leaf's type; its errors are fault.Cell.
	plainType arrow.DataType
	toArrow   func(a *mem.Arena, values plainValues) (*vec.Vector, error)
	// capacity is the most values that a dictionary may have.
	capacity int
	allNull  bool
	// typeOrdered is set if the footer says that bounds follow the order of the type.
	typeOrdered bool
	// rebased is set if values may be moved from Spark's old calendar.
	rebased bool
	// int128 is flatguard.Int128 or Uint128 if the stored schema gives the leaf that type.
	int128 string
}

// prepare is called when the leaf's type is final.
func (l *sourceLeaf) prepare(spark *sparkFile) {
	l.capacity = math.MaxInt32
	if dictionary := l.dictionaryType(); dictionary != nil {
		l.capacity = dictionaryCapacity(dictionary)
	}
	t := vec.ValueType(l.field.Type)
	if vec.LayoutOf(t) == vec.Nested { // an extension of a dictionary
		l.field.Type = storageOf(t)
		t = vec.ValueType(l.field.Type)
	}
	var convert func(a *mem.Arena, stored *vec.Vector) ([]byte, error)
	switch storage := vec.StorageType(t).(type) {
	case *arrow.Int8Type:
		convert = narrow[int8]
	case *arrow.Uint8Type:
		convert = narrow[uint8]
	case *arrow.Int16Type:
		convert = narrow[int16]
	case *arrow.Uint16Type:
		convert = narrow[uint16]
	case arrow.DecimalType:
		convert = func(a *mem.Arena, stored *vec.Vector) ([]byte, error) { return l.decimals(a, stored, vec.Width(t)) }
		if l.int128 != "" {
			convert = l.checkInt128
		}
	case *arrow.MonthDayNanoIntervalType:
		convert = fromIntervals
	case *arrow.Date32Type:
		l.rebased = spark.legacy
		if spark.legacy {
			convert = rebaseDates
		}
	case *arrow.TimestampType:
		convert = l.timestampConverter(storage, spark)
		l.rebased = convert != nil
	case *arrow.NullType:
		convert = func(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
			if stored.Size > 0 {
				return nil, fault.InRow(0, "a column of the null type holds a value; the file is damaged")
			}
			return mem.Make[byte](a, 0), nil
		}
	}
	l.plainType = t
	if vec.IsString(t) {
		l.toArrow = checkUTF8
	}
	if convert != nil {
		l.plainType = l.storedType()
		l.toArrow = func(a *mem.Arena, values plainValues) (*vec.Vector, error) {
			data, err := convert(a, values.Vector)
			return &vec.Vector{Type: t, Size: values.Size, Data: data}, err
		}
	}
}

// timestampConverter returns nil if timestamps are read as they are stored.
func (l *sourceLeaf) timestampConverter(t *arrow.TimestampType, spark *sparkFile) func(*mem.Arena, *vec.Vector) ([]byte, error) {
	switch {
	case l.physical == pq.Types.Int96:
		return func(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
			values, err := fromInt96(a, stored, t.Unit)
			if err == nil && spark.legacyInt96 {
				err = spark.rebaseTimestamps(values, t.Unit)
			}
			return mem.Cast[byte](values), err
		}
	case spark.legacy && t.TimeZone != "" && t.Unit != arrow.Nanosecond: // Spark rebases no others.
		return func(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
			values := mem.Clone(a, vec.Values[int64](stored))
			return mem.Cast[byte](values), spark.rebaseTimestamps(values, t.Unit)
		}
	}
	return nil
}

// checkInt128 makes sure that Polars' integers fit the decimal whose layout they have.
func (l *sourceLeaf) checkInt128(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
	data := mem.Clone(a, stored.Data) // In a page they are not aligned.
	limit := decimal128.GetScaleMultiplier(maxDecimal128)
	for i, value := range mem.Cast[decimal128.Num](data)[:stored.Size] {
		if !value.Less(limit) || !value.Greater(limit.Negate()) || l.int128 == flatguard.Uint128 && value.Sign() < 0 {
			return nil, fault.InRow(i, "a 128-bit integer has more than the 38 digits of a decimal; have the column written as text, or leave it out with --select")
		}
	}
	return data, nil
}

func fromIntervals(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
	values := mem.Make[arrow.MonthDayNanoInterval](a, stored.Size)
	for i := range values {
		part := func(k int) uint32 { return binary.LittleEndian.Uint32(stored.Data[i*intervalBytes+4*k:]) }
		if max(part(0), part(1)) > math.MaxInt32 {
			return nil, fault.InRow(i, "an interval of %d months and %d days is more than Arrow can hold; leave the column out with --select", part(0), part(1))
		}
		values[i] = arrow.MonthDayNanoInterval{Months: int32(part(0)), Days: int32(part(1)), Nanoseconds: int64(part(2)) * int64(time.Millisecond)}
	}
	return mem.Cast[byte](values), nil
}

// storageOf looks through an extension type, but not through a dictionary.
func storageOf(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

func checkUTF8(_ *mem.Arena, values plainValues) (*vec.Vector, error) {
	// Short lengths are ASCII bytes, which no character can span: so one pass over
	// the page checks every value.
	if values.longest < 0x80 && utf8.Valid(values.Data) {
		return values.Vector, nil
	}
	for i := range values.Size {
		if !utf8.Valid(values.Text(i)) {
			return nil, fault.InRow(i, "%s is not valid UTF-8; have the file written again with this column as binary, or as UTF-8", fault.Quote(values.Text(i)))
		}
	}
	return values.Vector, nil
}

func narrow[T int8 | uint8 | int16 | uint16](a *mem.Arena, stored *vec.Vector) ([]byte, error) {
	values := mem.Make[T](a, stored.Size)
	for i, value := range vec.Values[int32](stored) {
		values[i] = T(value)
		if int32(T(value)) != value {
			return nil, fault.InRow(i, "%d is out of range for %T; the file is damaged", value, T(0))
		}
	}
	return mem.Cast[byte](values), nil
}

// decimals returns stored values as little-endian integers of width bytes.
func (l *sourceLeaf) decimals(a *mem.Arena, stored *vec.Vector, width int) ([]byte, error) {
	switch {
	case !l.isBytes() && width == 16:
		digits, _ := cast.Unscaled(a, stored)
		return mem.Cast[byte](arith.Widen(a, digits)), nil
	case l.physical == pq.Types.FixedLenByteArray && width == 16 && l.length <= 16:
		return fromBigEndian(a, stored, l.length), nil
	}
	data := mem.Make[byte](a, stored.Size*width)
	for i := range stored.Size {
		if !resize(data[i*width:][:width], stored.Bytes(i), false, l.isBytes()) {
			return nil, fault.InRow(i, "a decimal has more than the %d digits of its type; the file is damaged", l.logical.(schema.DecimalLogicalType).Precision())
		}
	}
	return data, nil
}

// fromBigEndian widens integers of up to 16 bytes. It loads 16 and shifts the rest out.
func fromBigEndian(a *mem.Arena, stored *vec.Vector, length int) []byte {
	wide, from, spare := mem.Make[[2]int64](a, stored.Size), mem.RawOf(stored.Data), uint(128-8*length)
	for i := range wide {
		high, low := int64(bits.ReverseBytes64(from.Word(i*length))), bits.ReverseBytes64(from.Word(i*length+8))
		if spare >= 64 {
			wide[i] = [2]int64{high >> (spare - 64), high >> 63}
		} else {
			wide[i] = [2]int64{int64(low>>spare) | high<<(64-spare), high >> spare}
		}
	}
	return mem.Cast[byte](wide)
}

// resize copies a signed integer between lengths and byte orders, and reports
// whether it fits.
func resize(to, from []byte, toBig, fromBig bool) bool {
	place := func(b []byte, big bool, i int) *byte {
		if big {
			return &b[len(b)-1-i]
		}
		return &b[i]
	}
	if len(from) == 0 {
		return false
	}
	sign := byte(int8(*place(from, fromBig, len(from)-1)) >> 7)
	for i := range max(len(to), len(from)) {
		digit := sign
		if i < len(from) {
			digit = *place(from, fromBig, i)
		}
		if i < len(to) {
			*place(to, toBig, i) = digit
		} else if digit != sign {
			return false
		}
	}
	return *place(to, toBig, len(to)-1)>>7 == sign>>7
}

// fromInt96 reads nanoseconds of a day, each followed by its Julian day.
func fromInt96(a *mem.Arena, stored *vec.Vector, unit arrow.TimeUnit) ([]int64, error) {
	const julianEpoch, nanosPerDay = 2_440_588, 86_400_000_000_000
	values := mem.Make[int64](a, stored.Size)
	for i := range values {
		nanos := int64(binary.LittleEndian.Uint64(stored.Data[12*i:]))
		days := int64(int32(binary.LittleEndian.Uint32(stored.Data[12*i+8:]))) - julianEpoch
		if unit == arrow.Microsecond {
			// This wraps exactly where Spark's own sum did, and so undoes that.
			values[i] = days*(nanosPerDay/1000) + nanos/1000
			if nanos%1000 != 0 {
				return nil, fault.InRow(i, "a timestamp from Spark has nanoseconds, which Spark does not write; have it written as a 64-bit timestamp")
			}
			continue
		}
		values[i] = days*nanosPerDay + nanos
		if rough := float64(days)*nanosPerDay + float64(nanos); math.Abs(rough-float64(values[i])) > 1<<62 {
			return nil, fault.InRow(i, "a 96-bit timestamp %d days from 1970 is outside the years 1677 to 2262, which nanoseconds can hold; have it written as a 64-bit timestamp", days)
		}
	}
	return values, nil
}
