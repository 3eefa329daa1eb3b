package arith

import "github.com/swivel-etl/swivel/kernels/base/mem"

// In these operations on flags, nil has none set. A result may be one of the operands.

// And is x and y.
func And(a *mem.Arena, x, y []bool) []bool {
	if x == nil || y == nil {
		return nil
	}
	return and(a, x, y, inverted{})
}

// Or is x or y.
func Or(a *mem.Arena, x, y []bool) []bool {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return and(a, x, y, inverted{x: true, y: true, result: true})
}

// AndNot is x and not y.
func AndNot(a *mem.Arena, x, y []bool) []bool {
	if x == nil || y == nil {
		return x
	}
	return and(a, x, y, inverted{y: true})
}

// Not takes flags that are not nil.
func Not(a *mem.Arena, x []bool) []bool { return and(a, x, x, inverted{result: true}) }

// inverted says which operands of and are negated, and whether its result is.
type inverted struct{ x, y, result bool }

// and returns x[i] && y[i] for each flag of x. Its flags are valid even where those of a null were arbitrary bytes.
func and(a *mem.Arena, x, y []bool, invert inverted) []bool {
	out, y := mem.Make[bool](a, len(x)), y[:len(x)]
	at := andVector(wholeTurns(len(x))&^(4*turn-1), invert, out, x, y)
	flips := mem.Cast[uint8]([]bool{invert.x, invert.y, invert.result})
	notX, notY, notResult := uint64(flips[0])*lowBits, uint64(flips[1])*lowBits, uint64(flips[2])*lowBits
	left, right, to := mem.RawOf(mem.Cast[byte](x)), mem.RawOf(mem.Cast[byte](y)), mem.RawOf(mem.Cast[byte](out))
	for ; at+turn <= len(x); at += turn {
		to.SetWord(at, ((left.Word(at)^notX)&(right.Word(at)^notY)^notResult)&lowBits)
	}
	for ; at < len(x); at++ {
		to.SetByte(at, ((left.Byte(at)^flips[0])&(right.Byte(at)^flips[1])^flips[2])&1)
	}
	return out
}
