package accum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// foldApart gives each batch to an accumulator of its own, merges their states, and returns the result.
func foldApart(t *testing.T, f Func, batches ...*vec.Vector) float64 {
	env := flow.NewEnv(t.Context(), flow.SettingsOf(t.Context()))
	defer env.Budget.Close()
	a := mem.NewPool().NewArena()
	defer a.Release()
	all := f.New(env, env.Budget)
	all.Grow(1)
	for _, v := range batches {
		part := f.New(env, env.Budget)
		part.Grow(1)
		if err := f.Fold(a, part, make([]int32, v.Size), v, false); err != nil {
			t.Fatal(err)
		}
		if err := part.Export(a, func(a *mem.Arena, cells []int32, state *vec.Vector) error { return f.Fold(a, all, cells, state, true) }); err != nil {
			t.Fatal(err)
		}
	}
	result, err := all.Result(a, []int32{0})
	if err != nil || result.At(0) < 0 {
		t.Fatalf("no result: %v", err)
	}
	return cast.Floats(a, result)[0]
}

func TestFloatSumsKeepSmallValuesBesideLargeOnes(t *testing.T) {
	floats := func(values ...float64) *vec.Vector { return vec.Of(arrow.PrimitiveTypes.Float64, values, nil) }
	for _, c := range []struct {
		batches []*vec.Vector
		want    float64
	}{
		{[]*vec.Vector{floats(1e30, 1e-10), floats(-1e30)}, 1e-10},
		{[]*vec.Vector{floats(1e300, 1e14), floats(0.5, -1e300)}, 1e14 + 0.5},
		{[]*vec.Vector{floats(1e30, -1e30)}, 0},
		{[]*vec.Vector{floats(math.Inf(1), 1e30), floats(1)}, math.Inf(1)},
		{[]*vec.Vector{floats(math.MaxFloat64, math.MaxFloat64)}, math.Inf(1)},
	} {
		if got := foldApart(t, sumFunc(false), c.batches...); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestStddevOfLargeNumbersIsThatOfTheirDifferences(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 2)), Stddev().Funcs[0]
	for range 200 {
		scale, base := int32(random.IntN(4)), random.Int64()>>(1+random.IntN(10))*int64(1-2*random.IntN(2))
		small, narrow, wide := make([]int64, 8), make([]int64, 4), make([]decimal128.Num, 4)
		for i := range narrow {
			small[i], small[4+i] = random.Int64N(1000), random.Int64N(1000)
			narrow[i], wide[i] = base+small[i], decimal128.FromBigInt(big.NewInt(base+small[4+i]))
		}
		narrowType := &arrow.Decimal64Type{Precision: 18, Scale: scale}
		want := foldApart(t, f, vec.Of(narrowType, small, nil))
		got := foldApart(t, f, vec.Of(narrowType, narrow, nil), vec.Of(&arrow.Decimal128Type{Precision: 38, Scale: scale}, wide, nil))
		if math.Abs(got-want) > 1e-12*want {
			t.Fatalf("near %d at scale %d: got %v, want %v", base, scale, got, want)
		}
	}
}
