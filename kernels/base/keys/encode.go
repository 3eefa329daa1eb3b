// Package keys turns the values of any columns into dense ids.
//
// A row's key is first encoded into 16 bytes. Up to 12 bytes of it lie in
// there, so that most keys are found with one cache miss and compared in two
// words; a longer key is a hash and a span, and is always compared in full.
// Ids count from 0 in first-seen order, so the hash, which is seeded anew in
// each process, never reaches a result.
package keys

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Key is one encoded row.
//
//	short: low = bytes 0 to 7      high = bytes 8 to 10, length + 1
//	full:  low = bytes 0 to 7      high = bytes 8 to 11
//	long:  low = start, length     high = hash, with longBit
//
// The top byte of high tells them apart, so a key of 12 bytes is full only if its last
// lies from leastFull to 127, as that of most text does. It is never 0, which marks an empty slot.
type Key struct {
	low  uint64
	high uint32
	hash uint32
}

const (
	shortBytes, fullBytes, mediumBytes = 11, 12, 32
	leastFull                          = 16
	// wordHigh is that of the empty text, and of a key that is all in low.
	wordHigh, nullHigh, longBit = 1 << 24, (fullBytes + 1) << 24, 1 << 31
	// lengthBits holds the length of any value that a vector can hold.
	lengthBits = 31
	// maxHeap is the most bytes of long keys that the other bits of a span can reach.
	maxHeap = 1 << (64 - lengthBits)
)

// Hash is the same for equal keys, within one process.
func (k Key) Hash() uint32 { return k.hash }

// Partition returns which of n partitions k belongs to. Each salt cuts anew,
// so the keys of one partition spread over those made with another.
func (k Key) Partition(salt, n int) int {
	mixed := (uint64(k.hash) + uint64(salt)<<32) * 0xd6e8feb86659fd93
	mixed = (mixed ^ mixed>>32) * 0xd6e8feb86659fd93
	return int(mixed >> 32 * uint64(n) >> 32)
}

// Lane is a quicker Partition, with no salt. It goes by high bits of the hash,
// and a table by the low ones.
func (k Key) Lane(n int) int { return int(uint64(k.hash<<1) * uint64(n) >> 32) }

// Encoded is the keys of some rows.
type Encoded struct {
	Keys []Key
	// data holds the long keys.
	data []byte
}

// Take returns the chosen keys.
func (e Encoded) Take(a *mem.Arena, rows []int32) Encoded {
	return Encoded{vec.Gather(a, e.Keys, rows), e.data}
}

// Slice returns the keys from, up to but without to.
func (e Encoded) Slice(from, to int) Encoded { return Encoded{e.Keys[from:to], e.data} }

// packedBytes is the size of a packed key that is not long. A long one gets a byte to be longer.
const packedBytes = fullBytes

// Pack returns the keys as Binary values that need nothing else, for Unpack.
func (e Encoded) Pack(a *mem.Arena) *vec.Vector {
	b := vec.NewBuilder(a, len(e.Keys), packedBytes*len(e.Keys))
	for _, key := range e.Keys {
		if key.high >= longBit {
			text := span(e.data, key.low)
			b.End(append(append(b.Room(len(text)+1), text...), 0))
		} else {
			b.End(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(b.Room(packedBytes), key.low), key.high))
		}
	}
	return b.Vector(arrow.BinaryTypes.Binary)
}

// Unpack returns the keys that Pack made v of; v has no Index.
func Unpack(a *mem.Arena, v *vec.Vector) Encoded {
	long := *v
	long.Ends = mem.Make[int32](a, v.Size)
	for i, end := range v.Ends {
		long.Ends[i] = end - 1
	}
	e, raw := encodeText(a, &long), mem.RawOf(v.Data)
	for i, start := range v.Starts {
		if v.Ends[i]-start == packedBytes {
			e.Keys[i] = Key{low: raw.Word(int(start)), high: uint32(raw.Word(int(start) + 8))}
		}
	}
	hashed(e.Keys)
	return e
}

// Encode returns the key of each row of one or more columns, none Nested. Null
// is a key like any other. All NaNs are one key and so are both zeros; to tell
// them apart, pass floats with an integer type.
func Encode(a *mem.Arena, cols ...*vec.Vector) Encoded {
	if isJoined(cols[0].Type, len(cols)) {
		return encodeText(a, Join(a, cols...))
	}
	v := Canonical(a, cols[0].Flat(a))
	if v.Layout() == vec.Text {
		return encodeText(a, v)
	}
	var e Encoded
	switch vec.Width(v.Type) {
	case 1:
		e = encodeWords(a, vec.Values[uint8](v))
	case 2:
		e = encodeWords(a, vec.Values[uint16](v))
	case 4:
		e = encodeWords(a, vec.Values[uint32](v))
	default:
		e = encodeWords(a, vec.Values[uint64](v))
	}
	e.setNulls(v.Null)
	return e
}

// isJoined reports whether the keys of some columns, the first of type t, are made by Join.
func isJoined(t arrow.DataType, columns int) bool {
	return columns > 1 || vec.LayoutOf(t) == vec.Fixed && !slices.Contains([]int{1, 2, 4, 8}, vec.Width(t))
}

// Pairs returns the keys of pairs of ids.
func Pairs(a *mem.Arena, first, second []int32) Encoded {
	keys := mem.Make[Key](a, len(first))
	for row := range keys {
		keys[row] = Key{low: uint64(first[row])<<32 | uint64(second[row]), high: wordHigh}
	}
	return Encoded{Keys: hashed(keys)}
}

func (e Encoded) setNulls(null []bool) {
	if null == nil {
		return
	}
	key := hashed([]Key{{high: nullHigh}})[0]
	for row, isNull := range null {
		if isNull {
			e.Keys[row] = key
		}
	}
}

func encodeWords[T uint8 | uint16 | uint32 | uint64](a *mem.Arena, words []T) Encoded {
	keys := mem.Make[Key](a, len(words))[:len(words)]
	for row, word := range words {
		keys[row] = Key{low: uint64(word), high: wordHigh}
	}
	return Encoded{Keys: hashed(keys)}
}

func encodeText(a *mem.Arena, v *vec.Vector) Encoded {
	e := Encoded{textKeys(a, v), v.Data}
	e.setNulls(v.Null)
	return e
}

// Canonical gives floats that are one key the same bits; v has no Index.
func Canonical(a *mem.Arena, v *vec.Vector) *vec.Vector {
	switch vec.StorageType(v.Type).ID() {
	case arrow.FLOAT16:
		return canonicalFloats[uint16](a, v, 0x7c00)
	case arrow.FLOAT32:
		return canonicalFloats[uint32](a, v, 0x7f800000)
	case arrow.FLOAT64:
		return canonicalFloats[uint64](a, v, 0x7ff0000000000000)
	}
	return v
}

func canonicalFloats[Bits uint16 | uint32 | uint64](a *mem.Arena, v *vec.Vector, infinity Bits) *vec.Vector {
	floats := mem.Clone(a, vec.Values[Bits](v))
	for i, f := range floats {
		if magnitude := f << 1 >> 1; magnitude > infinity {
			floats[i] = infinity + 1
		} else if magnitude == 0 {
			floats[i] = 0
		}
	}
	return vec.Of(v.Type, floats, v.Null)
}
