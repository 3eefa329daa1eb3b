package parquet

import (
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A converter turns values, with no Index and no null, into the Data that is
// stored for them. If one would change, it returns its position; otherwise -1.
type converter func(a *mem.Arena, v *vec.Vector) (data []byte, bad int)

// toPhysical returns v, which has no Index and no null, as it is stored.
func (l *leafWriter) toPhysical(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
	stored := v.WithType(l.stored)
	if l.convert != nil {
		var bad int
		stored.Data, bad = l.convert(a, v)
		if bad >= 0 {
			return nil, fault.InRow(bad, "Parquet cannot hold %s as %s without changing it; write Arrow instead, or use select --cast COL=text",
				fault.Quote(format.Value(v, bad)), v.Type)
		}
	}
	return stored, nil
}

// converterFor returns nil if values of type t are stored as they are.
func converterFor(t arrow.DataType, l *leaf) converter {
	const millisPerDay = 86_400_000
	switch t := t.(type) {
	case *arrow.Int8Type:
		return extend[int8]
	case *arrow.Uint8Type:
		return extend[uint8]
	case *arrow.Int16Type:
		return extend[int16]
	case *arrow.Uint16Type:
		return extend[uint16]
	case *arrow.Date64Type:
		return rescale[int64, int32](1, millisPerDay)
	case *arrow.Time32Type:
		if t.Unit == arrow.Second {
			return rescale[int32, int32](1000, 1)
		}
	case *arrow.TimestampType:
		if t.Unit == arrow.Second {
			return rescale[int64, int64](1000, 1)
		}
	case *arrow.MonthIntervalType:
		return toIntervals(func(n arrow.MonthInterval) (int32, int32, int64) { return int32(n), 0, 0 })
	case *arrow.DayTimeIntervalType:
		return toIntervals(func(n arrow.DayTimeInterval) (int32, int32, int64) {
			return 0, n.Days, int64(n.Milliseconds) * int64(time.Millisecond)
		})
	case *arrow.MonthDayNanoIntervalType:
		return toIntervals(func(n arrow.MonthDayNanoInterval) (int32, int32, int64) { return n.Months, n.Days, n.Nanoseconds })
	case arrow.DecimalType:
		return decimalConverter(t, l)
	}
	return nil
}

func extend[T int8 | uint8 | int16 | uint16](a *mem.Arena, v *vec.Vector) ([]byte, int) {
	wide := mem.Make[int32](a, v.Size)
	for i, value := range vec.Values[T](v) {
		wide[i] = int32(value)
	}
	return mem.Cast[byte](wide), -1
}

func toIntervals[T any](parts func(T) (months, days int32, nanos int64)) converter {
	return func(a *mem.Arena, v *vec.Vector) ([]byte, int) {
		stored := mem.Make[[3]uint32](a, v.Size)
		for i, value := range vec.Values[T](v) {
			months, days, nanos := parts(value)
			stored[i] = [3]uint32{uint32(months), uint32(days), uint32(nanos / int64(time.Millisecond))}
			if min(months, days) < 0 || int64(stored[i][2])*int64(time.Millisecond) != nanos {
				return nil, i
			}
		}
		return mem.Cast[byte](stored), -1
	}
}

func rescale[From, To int32 | int64](times, over int64) converter {
	return func(a *mem.Arena, v *vec.Vector) ([]byte, int) {
		scaled := mem.Make[To](a, v.Size)
		for i, value := range vec.Values[From](v) {
			scaled[i] = To(int64(value) * times / over)
			if int64(scaled[i])*over/times != int64(value) {
				return nil, i
			}
		}
		return mem.Cast[byte](scaled), -1
	}
}

// decimalConverter also checks the precision, on which other readers rely.
func decimalConverter(t arrow.DecimalType, l *leaf) converter {
	width, limit := vec.Width(t), powerOfTen(t.GetPrecision())
	switch {
	case t.GetScale() < 0 || width != 16:
	case l.physical == pq.Types.Int32:
		return shorten[int32](limit.Int64())
	case l.physical == pq.Types.Int64:
		return shorten[int64](limit.Int64())
	case l.length <= 16:
		words := decimal256.FromBigInt(limit).Array()
		return toBigEndian(l.length, words[1], words[0])
	}
	most, factor := decimal256.FromBigInt(limit), decimal256.FromBigInt(powerOfTen(max(-t.GetScale(), 0)))
	return func(a *mem.Arena, v *vec.Vector) ([]byte, int) {
		data, wide := mem.Make[byte](a, v.Size*l.width()), mem.Make[decimal256.Num](a, 1)
		for i := range v.Size {
			resize(mem.Cast[byte](wide), v.Data[i*width:][:width], false, false)
			if !wide[0].Less(most) || !wide[0].Greater(most.Negate()) {
				return nil, i
			}
			if t.GetScale() < 0 {
				wide[0] = wide[0].Mul(factor)
			}
			resize(data[i*l.width():][:l.width()], mem.Cast[byte](wide), l.physical == pq.Types.FixedLenByteArray, false)
		}
		return data, -1
	}
}

func shorten[T int32 | int64](limit int64) converter {
	return func(a *mem.Arena, v *vec.Vector) ([]byte, int) {
		short := mem.Make[T](a, v.Size)
		for i, value := range vec.Values[[2]int64](v) {
			short[i] = T(value[0])
			if value[1] != value[0]>>63 || value[0] >= limit || value[0] <= -limit {
				return nil, i
			}
		}
		return mem.Cast[byte](short), -1
	}
}

// toBigEndian writes 16 bytes for each value, and lets the next overwrite the spare ones.
func toBigEndian(length int, limitHigh, limitLow uint64) converter {
	spare := uint(128 - 8*length) // under 64, since shorter decimals are stored as integers
	return func(a *mem.Arena, v *vec.Vector) ([]byte, int) {
		data := mem.Make[byte](a, v.Size*length)
		to := mem.RawOf(data)
		for i, value := range vec.Values[[2]uint64](v) {
			sign := uint64(int64(value[1]) >> 63)
			low, borrow := bits.Sub64(value[0]^sign, sign, 0)
			if high, _ := bits.Sub64(value[1]^sign, sign, borrow); high > limitHigh || high == limitHigh && low >= limitLow {
				return nil, i
			}
			to.SetWord(i*length, bits.ReverseBytes64(value[1]<<spare|value[0]>>(64-spare)))
			to.SetWord(i*length+8, bits.ReverseBytes64(value[0]<<spare))
		}
		return data, -1
	}
}
