package cast

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func rational(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(text)
	return n
}

func randomNumber(r *rand.Rand, t arrow.DataType) *vec.Vector {
	n := int64(r.Uint64()) >> r.IntN(64)
	if r.IntN(3) == 0 {
		n = (int64(r.IntN(3))-1)<<r.IntN(64) - int64(r.IntN(2))
	}
	x := float64(n) / math.Pow10(r.IntN(3))
	switch t.ID() {
	case arrow.FLOAT32:
		return vec.Of(t, []float32{float32(x)}, nil)
	case arrow.FLOAT64:
		return vec.Of(t, []float64{x}, nil)
	}
	words := [4]int64{n, n >> 63, n >> 63, n >> 63}
	if r.IntN(4) == 0 {
		words[0], words[1] = int64(r.Uint64()), n>>2
	}
	return &vec.Vector{Type: t, Size: 1, Data: mem.Cast[byte](words[:])[:vec.Width(t)]}
}

// fits is the model of a cast between numbers that are not both floats.
func fits(v *vec.Vector, to arrow.DataType) bool {
	n, bitSize := rational(format.Value(v, 0)), 8*vec.Width(to)
	decimal, toDecimal := to.(arrow.DecimalType)
	switch {
	case toDecimal:
		n.Mul(n, rational("1e"+strconv.Itoa(int(decimal.GetScale()))))
		return n.IsInt() && n.Abs(n).Cmp(rational("1e"+strconv.Itoa(int(decimal.GetPrecision())))) < 0
	case arrow.IsFloating(to.ID()):
		x, _ := strconv.ParseFloat(format.Value(v, 0), bitSize)
		return !math.IsInf(x, 0) && rational(strconv.FormatFloat(x, 'e', -1, bitSize)).Cmp(n) == 0 &&
			(arrow.IsDecimal(v.Type.ID()) || new(big.Rat).SetFloat64(x).Cmp(n) == 0)
	case arrow.IsFloating(v.Type.ID()) && new(big.Rat).SetFloat64(loadFloat(v.Data, 0, vec.Width(v.Type))).Cmp(n) != 0:
		return false
	}
	_, err := strconv.ParseInt(n.RatString(), 10, bitSize)
	if arrow.IsUnsignedInteger(to.ID()) {
		_, err = strconv.ParseUint(n.RatString(), 10, bitSize)
	}
	return err == nil
}

func TestNumbersAgainstRationals(t *testing.T) {
	names := strings.Fields(`int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64
		decimal32(9,2) decimal64(18,0) decimal(10,1) decimal(19,0) decimal(38,18) decimal(38,20) decimal(20,-1) decimal(76,3)`)
	r := rand.New(rand.NewPCG(1, 2))
	for _, fromName := range names {
		for _, toName := range names {
			from, to := named(fromName), named(toName)
			if fromName == toName || arrow.IsFloating(from.ID()) && arrow.IsFloating(to.ID()) {
				continue
			}
			for range 400 {
				v := randomNumber(r, from)
				got, err := Exact(nil, v, to)
				if (err == nil) != fits(v, to) {
					t.Fatalf("%s %s to %s: %v", from, format.Value(v, 0), to, err)
				}
				if err == nil && rational(format.Value(got, 0)).Cmp(rational(format.Value(v, 0))) != 0 {
					t.Fatalf("%s %s to %s gave %s", from, format.Value(v, 0), to, format.Value(got, 0))
				}
			}
		}
	}
}

func BenchmarkExact(b *testing.B) {
	pool := mem.NewPool()
	for _, pair := range [][2]string{{"int64", "float64"}, {"decimal(30,2)", "decimal(38,5)"}, {"decimal(30,2)", "float64"}} {
		v, err := Exact(nil, vec.Of(named("int32"), vec.Sequence(nil, 0, 8192), nil), named(pair[0]))
		b.Run(pair[0]+" to "+pair[1], func(b *testing.B) {
			for to := named(pair[1]); b.Loop() && err == nil; {
				a := pool.NewArena()
				_, err = Exact(a, v, to)
				a.Release()
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*v.Size), "ns/value")
		})
	}
}

func TestOrNullMarksOnlyWhatExactRefuses(t *testing.T) {
	decimal := func(precision, scale int32) arrow.DataType {
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	}
	counts := []int64{0, 1, -1, 10, 127, 128, -129, 250, 256, 99999, 100000, 86400000, 1 << 31, 1<<53 + 1, math.MaxInt64, math.MinInt64}
	p, times := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	numberTypes := []arrow.DataType{times.Boolean, p.Int8, p.Uint8, p.Int32, p.Int64, p.Uint64, decimal(5, 2), decimal(38, 4), decimal(20, 0)}
	for v, targets := range map[*vec.Vector][]arrow.DataType{
		vec.Of(p.Int64, counts, nil):                                                                    numberTypes,
		vec.Of(decimal(30, 1), arith.Widen(nil, counts), nil):                                           numberTypes,
		vec.Of(p.Float64, []float64{0, 2.5, -1, 0.125, 300, 1e19, 1e300, math.NaN(), math.Inf(1)}, nil): numberTypes,
		vec.Of(&arrow.TimestampType{Unit: arrow.Millisecond}, counts, nil):                              {times.Date32, times.Date64, &arrow.TimestampType{Unit: arrow.Nanosecond}},
	} {
		for _, to := range targets {
			for row := range v.Size {
				one := v.Slice(nil, row, row+1)
				want, refused := Exact(nil, one, to)
				got, err := OrNull(nil, one, to)
				if refused == nil && (err != nil || format.Value(got, 0) != format.Value(want, 0)) || refused != nil && err == nil && got.At(0) >= 0 {
					t.Errorf("%s as %s is %v (%v)", format.Value(one, 0), to, got, err)
				}
			}
		}
	}
}
