package order

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Keys are normalised sort keys: columns with no Index, each of int64 or of bytes,
// that ascend with nulls last. A later column breaks the ties of the earlier ones.
type Keys []*vec.Vector

// A Direction says how a column sorts. Nulls are last in any.
type Direction struct {
	Descending bool
	// Natural orders strings as package natural does, and not by their bytes.
	Natural bool
}

// Append adds the keys that put the rows of v in order; its type must have one.
// The two zeros of floats tie, and NaN is above every number.
func (k Keys) Append(a *mem.Arena, v *vec.Vector, d Direction) Keys {
	if classOf(v.Type) == lexical {
		key, _ := v.Map(a, func(v *vec.Vector) (*vec.Vector, error) { return textKey(a, v, d), nil })
		return append(k, key.Flat(a))
	}
	v = v.Flat(a)
	for _, ranks := range integerKeys(a, v) {
		if d.Descending {
			inverted := mem.Make[int64](a, len(ranks))[:len(ranks)]
			for i, rank := range ranks {
				inverted[i] = ^rank
			}
			ranks = inverted
		}
		k = append(k, vec.Of(arrow.PrimitiveTypes.Int64, ranks, v.Null))
	}
	return k
}

// integerKeys returns the ranks of v or, for a wide decimal, each of its words from the highest.
func integerKeys(a *mem.Arena, v *vec.Vector) [][]int64 {
	if HasRanks(v.Type) {
		const minusZero = -1
		ranks := Ranks(a, v)
		if classOf(v.Type) == float {
			for i, rank := range ranks {
				if rank == minusZero {
					ranks[i] = 0
				}
			}
		}
		return [][]int64{ranks}
	}
	words, keys := mem.Cast[int64](v.Data), make([][]int64, vec.Width(v.Type)/8)
	for k := range keys {
		key, sign := mem.Make[int64](a, v.Size), int64(min(k, 1))*math.MinInt64 // Only the highest is signed.
		for row := range key {
			key[row] = words[(row+1)*len(keys)-1-k] ^ sign
		}
		keys[k] = key
	}
	return keys
}

func textKey(a *mem.Arena, v *vec.Vector, d Direction) *vec.Vector {
	if v.Layout() == vec.Fixed {
		v = rewrite(a, v, 1, func(to, value []byte) []byte { return append(to, value...) })
	} else if d.Natural && vec.IsString(v.Type) {
		v = rewrite(a, v, 5, appendNatural)
	}
	if d.Descending {
		v = rewrite(a, v, 2, appendInverted)
	}
	return v.WithType(arrow.BinaryTypes.Binary)
}

// rewrite returns what add makes of each value, in at most growth times its bytes and two more.
func rewrite(a *mem.Arena, v *vec.Vector, growth int, add func(to, value []byte) []byte) *vec.Vector {
	b := vec.NewBuilder(a, v.Size, v.TextSize()+2*v.Size)
	for i := range v.Size {
		if v.At(i) < 0 {
			b.AppendNull()
			continue
		}
		value := v.Bytes(i)
		b.End(add(b.Room(growth*len(value)+2), value))
	}
	return b.Vector(arrow.BinaryTypes.Binary)
}

// appendInverted adds bytes that sort the other way. Their end sorts after any
// byte, so that a prefix comes after the longer values.
func appendInverted(to, value []byte) []byte {
	for _, c := range value {
		to = append(to, ^c)
		if c == 0 {
			to = append(to, 0)
		}
	}
	return append(to, 0xff, 0xff)
}

// appendNatural adds bytes that sort as natural.Compare orders text: each run of digits
// gets its length in front, and the text itself follows to tell 01 from 1.
func appendNatural(to, text []byte) []byte {
	for at := 0; at < len(text); {
		end := at
		for end < len(text) && text[end]-'0' <= 9 {
			end++
		}
		if end == at {
			to = append(to, text[at])
			if text[at] == 0 {
				to = append(to, 1)
			}
			at++
			continue
		}
		digits := bytes.TrimLeft(text[at:end], "0")
		to = append(to, '0', byte(min(len(digits), 0xff)))
		if len(digits) >= 0xff {
			to = binary.BigEndian.AppendUint32(to, uint32(len(digits)))
		}
		to, at = append(to, digits...), end
	}
	return append(append(to, 0, 0), text...)
}

// Compare orders row i of k and row j of other.
func (k Keys) Compare(i int, other Keys, j int) int {
	for n, x := range k {
		y, order := other[n], 0
		switch xIsNull, yIsNull := x.Null != nil && x.Null[i], y.Null != nil && y.Null[j]; {
		case xIsNull && yIsNull:
		case xIsNull:
			return 1
		case yIsNull:
			return -1
		case x.Starts != nil:
			order = bytes.Compare(x.Text(i), y.Text(j))
		default:
			order = cmp.Compare(int64(mem.RawOf(x.Data).Word(8*i)), int64(mem.RawOf(y.Data).Word(8*j)))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// Before returns the rows of k that come before the first row of bound.
func (k Keys) Before(a *mem.Arena, bound Keys) []int32 {
	rows := mem.Make[int32](a, k[0].Size)[:0]
	var firsts []int64
	greatest := int64(math.MaxInt64)
	if k[0].Starts == nil && bound[0].At(0) == 0 {
		firsts, greatest = vec.Values[int64](k[0]), vec.Values[int64](bound[0])[0]
	}
	for row := range k[0].Size {
		if (firsts == nil || firsts[row] <= greatest) && k.Compare(row, bound, 0) < 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
