package format

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func draw[T any](n int, next func(r *rand.Rand) T) []T {
	r, values := rand.New(rand.NewPCG(1, uint64(n))), make([]T, n)
	for i := range values {
		values[i] = next(r)
	}
	return values
}

// anySize gives every length of number the same chance.
func anySize(r *rand.Rand) int64 { return int64(r.Uint64()) >> r.IntN(64) }

func agree[T any](t *testing.T, dataType arrow.DataType, values []T, model func(T) string) {
	t.Helper()
	text := Text(nil, vec.Of(dataType, values, nil))
	for i, value := range values {
		if got, want := string(text.Text(i)), model(value); got != want {
			t.Fatalf("%s %v: got %s, want %s", dataType, value, got, want)
		}
	}
}

func integersAgree[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](t *testing.T, dataType arrow.DataType) {
	values := draw(20_000, func(r *rand.Rand) T { return T(anySize(r)) })
	for i := range 64 {
		power := T(powersOf10[i%len(powersOf10)])
		values = append(values, T(1)<<i, T(1)<<i-1, power, power-1, -power)
	}
	agree(t, dataType, values, func(n T) string { return fmt.Sprint(n) })
}

func TestIntegers(t *testing.T) {
	types := arrow.PrimitiveTypes
	integersAgree[int8](t, types.Int8)
	integersAgree[int16](t, types.Int16)
	integersAgree[int32](t, types.Int32)
	integersAgree[int64](t, types.Int64)
	integersAgree[uint8](t, types.Uint8)
	integersAgree[uint16](t, types.Uint16)
	integersAgree[uint32](t, types.Uint32)
	integersAgree[uint64](t, types.Uint64)
}

func floatModel(x float64, bitSize int) string {
	if magnitude := math.Abs(x); x != 0 && (magnitude < leastPlain || magnitude >= leastHuge) || math.IsNaN(x) {
		return strings.TrimPrefix(strconv.FormatFloat(x, 'e', -1, bitSize), "+")
	}
	return strconv.FormatFloat(x, 'f', -1, bitSize)
}

func floatsAgree(t *testing.T, values []float64) {
	singles := make([]float32, len(values))
	for i, x := range values {
		singles[i] = float32(x)
	}
	agree(t, arrow.PrimitiveTypes.Float64, values, func(x float64) string { return floatModel(x, 64) })
	agree(t, arrow.PrimitiveTypes.Float32, singles, func(x float32) string { return floatModel(float64(x), 32) })
}

func TestFloats(t *testing.T) {
	for name, next := range map[string]func(r *rand.Rand) float64{
		"any bits":       func(r *rand.Rand) float64 { return math.Float64frombits(r.Uint64()) },
		"ordinary sizes": func(r *rand.Rand) float64 { return math.Ldexp(r.Float64()-0.5, r.IntN(100)-26) },
		"short decimals": func(r *rand.Rand) float64 { return float64(anySize(r)) / math.Pow10(r.IntN(23)) },
		"ties":           func(r *rand.Rand) float64 { return math.Ldexp(float64(anySize(r)), -r.IntN(70)) },
		"beside short decimals": func(r *rand.Rand) float64 {
			return math.Nextafter(float64(anySize(r))/math.Pow10(r.IntN(23)), float64(anySize(r)))
		},
	} {
		t.Run(name, func(t *testing.T) { floatsAgree(t, draw(200_000, next)) })
	}
}

func FuzzFloats(f *testing.F) {
	for _, x := range []float64{1e-7, 0.1, 99999999.99999999, 1e8, 1<<52 - 0.5, 1e21, math.SmallestNonzeroFloat64} {
		f.Add(x)
	}
	f.Fuzz(func(t *testing.T, x float64) { floatsAgree(t, []float64{x, -x}) })
}

func TestDecimals(t *testing.T) {
	for scale := int32(-widestScale); scale <= widestScale; scale++ {
		model := func(n decimal256.Num) string {
			power, _ := new(big.Rat).SetString(fmt.Sprint("1e", -scale))
			return power.Mul(power, new(big.Rat).SetInt(n.BigInt())).FloatString(int(scale))
		}
		small := draw(200, anySize)
		agree(t, &arrow.Decimal64Type{Scale: scale}, small, func(n int64) string { return model(decimal256.FromI64(n)) })
		agree(t, &arrow.Decimal32Type{Scale: scale}, mem.Cast[int32](small), func(n int32) string { return model(decimal256.FromI64(int64(n))) })
		agree(t, &arrow.Decimal128Type{Scale: scale}, mem.Cast[[2]int64](small), func(n [2]int64) string {
			return model(decimal256.New(uint64(n[1]>>63), uint64(n[1]>>63), uint64(n[1]), uint64(n[0])))
		})
		agree(t, &arrow.Decimal256Type{Scale: scale}, mem.Cast[decimal256.Num](small), model)
	}
}

// isoModel gives a year past 9999 the sign that ISO 8601 asks for.
func isoModel(moment time.Time, layout string) string {
	if moment.Year() > 9999 {
		return "+" + moment.Format(layout)
	}
	return moment.Format(layout)
}

func TestDates(t *testing.T) {
	days := append(vec.Sequence(nil, -100_000, 100_000), math.MinInt32, math.MaxInt32)
	days = append(days, draw(50_000, func(r *rand.Rand) int32 { return int32(anySize(r)) })...)
	agree(t, arrow.FixedWidthTypes.Date32, days, func(n int32) string {
		return isoModel(time.Unix(int64(n)*secondsPerDay, 0).UTC(), time.DateOnly)
	})
}

func TestTimes(t *testing.T) {
	agree(t, arrow.FixedWidthTypes.Time32s, vec.Sequence(nil, 0, 100*3600+100), func(n int32) string {
		return fmt.Sprintf("%02d:%02d:%02d", n/3600, n/60%60, n%60)
	})
	for _, unit := range arrow.TimeUnitValues {
		for _, name := range []string{"", "UTC", "America/St_Johns", "Europe/London"} {
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			perSecond := int64(time.Second / unit.Multiplier())
			values := draw(10_000, func(r *rand.Rand) int64 { return anySize(r) % (min(perSecond, 1<<15) << 47) })
			agree(t, &arrow.TimestampType{Unit: unit, TimeZone: name}, values, func(n int64) string {
				moment := time.Unix(n/perSecond, n%perSecond*int64(unit.Multiplier())).In(zone)
				if _, offset := moment.Zone(); offset%60 != 0 {
					moment = moment.UTC()
				}
				if name == "" {
					return strings.TrimSuffix(isoModel(moment, time.RFC3339Nano), "Z")
				}
				return isoModel(moment, time.RFC3339Nano)
			})
		}
	}
}

func benchmark[T any](b *testing.B, name string, t arrow.DataType, next func(r *rand.Rand) T) {
	b.Run(name, func(b *testing.B) {
		v, pool := vec.Of(t, draw(8192, next), nil), mem.NewPool()
		for b.Loop() {
			a := pool.NewArena()
			Text(a, v)
			a.Release()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*v.Size), "ns/value")
	})
}

func BenchmarkText(b *testing.B) {
	benchmark(b, "int", arrow.PrimitiveTypes.Int64, func(r *rand.Rand) int64 { return r.Int64N(3e6) })
	benchmark(b, "short float", arrow.PrimitiveTypes.Float64, func(r *rand.Rand) float64 { return float64(r.IntN(1e5)) / 100 })
	benchmark(b, "long float", arrow.PrimitiveTypes.Float64, func(r *rand.Rand) float64 { return 40 + r.Float64() })
	benchmark(b, "decimal", &arrow.Decimal128Type{Precision: 38, Scale: 2}, func(r *rand.Rand) [2]int64 { return [2]int64{r.Int64N(1e7)} })
	benchmark(b, "date", arrow.FixedWidthTypes.Date32, func(r *rand.Rand) int32 { return r.Int32N(20_000) })
	benchmark(b, "timestamp", &arrow.TimestampType{Unit: arrow.Microsecond}, func(r *rand.Rand) int64 { return r.Int64N(2e9) * 1e6 })
	benchmark(b, "bool", arrow.FixedWidthTypes.Boolean, func(r *rand.Rand) bool { return r.IntN(2) == 0 })
}
