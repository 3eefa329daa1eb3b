package expr

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A divisor divides by multiplying, which is several times faster.
type divisor struct {
	by     int64
	factor uint64
	shift  uint
}

// newDivisor takes a positive number.
func newDivisor(by int64) divisor {
	shift := uint(bits.Len64(uint64(by - 1)))
	factor, _ := bits.Div64(1<<shift>>1, 1<<63<<shift, uint64(by))
	return divisor{by, factor + 1, shift}
}

// floor is n divided, rounded down.
func (d divisor) floor(n int64) int64 {
	sign := n >> 63
	high, _ := bits.Mul64(uint64(n^sign)<<1, d.factor)
	return int64(high>>(d.shift&63)) ^ sign
}

// truncate is n divided, rounded towards zero.
func (d divisor) truncate(n int64) int64 { return d.floor(n + n>>63&(d.by-1)) }

// floors sets out[i] to the floor of x[i]. Inlined, its loop would keep d in memory.
//
//go:noinline
func (d divisor) floors(out, x []int64) {
	out = out[:len(x)]
	for i, n := range x {
		out[i] = d.floor(n)
	}
}

// truncations is floors for truncate.
//
//go:noinline
func (d divisor) truncations(out, x []int64) {
	out = out[:len(x)]
	for i, n := range x {
		out[i] = d.truncate(n)
	}
}

// loop gives the quotient or the remainder of each int64 by the second argument, which is d.
func (d divisor) loop(op arith.Op) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		done := arith.IntegersInTurns(op, out, x, vec.Values[int64](in.Args[1]))
		d.truncations(out[done:], x[done:])
		for i := done; op == arith.Remainder && i < len(x); i++ {
			out[i] = x[i] - out[i]*d.by
		}
		return vec.Of(intType, out, nil), nil
	}
}
