package spill

import (
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

type word interface{ int32 | int64 }

// integers adds values as their least and, in as few bytes as hold it, each one's
// distance from that. Positions, ids and most keys shrink to a half or less.
func integers[T word](e *encoder, values []T) {
	var least, greatest T
	if len(values) > 0 {
		least, greatest = bulk.Extremes(values)
	}
	e.numbers = append(e.numbers, int64(least))
	switch spread := uint64(int64(greatest) - int64(least)); {
	case spread < 1<<8:
		distances[uint8](e, values, least)
	case spread < 1<<16:
		distances[uint16](e, values, least)
	case spread < 1<<32:
		distances[uint32](e, values, least)
	default:
		e.bytes(mem.Cast[byte](values))
	}
}

type distance interface {
	uint8 | uint16 | uint32
}

func distances[D distance, T word](e *encoder, values []T, least T) {
	narrow := mem.Make[D](e.arena, len(values))[:len(values)]
	at := 0
	for ; at+8 <= len(values); at += 8 {
		to, from := mem.Eight(narrow, at), mem.Eight(values, at)
		to[0], to[1], to[2], to[3] = D(from[0]-least), D(from[1]-least), D(from[2]-least), D(from[3]-least)
		to[4], to[5], to[6], to[7] = D(from[4]-least), D(from[5]-least), D(from[6]-least), D(from[7]-least)
	}
	for ; at < len(values); at++ {
		narrow[at] = D(values[at] - least)
	}
	e.bytes(mem.Cast[byte](narrow))
}

// readIntegers fills values with those that integers added, and returns it.
func readIntegers[T word](d *decoder, values []T) []T {
	n, least := len(values), T(d.numbers[0])
	d.numbers = d.numbers[1:]
	switch narrow := d.bytes(); len(narrow) {
	case n:
		widen(values, narrow, least)
	case 2 * n:
		widen(values, mem.Cast[uint16](narrow), least)
	case 4 * n:
		widen(values, mem.Cast[uint32](narrow), least)
	default:
		copy(values, mem.Cast[T](narrow))
	}
	return values
}

func widen[T word, D distance](values []T, narrow []D, least T) {
	narrow, at := narrow[:len(values)], 0
	for ; at+8 <= len(values); at += 8 {
		to, from := mem.Eight(values, at), mem.Eight(narrow, at)
		to[0], to[1], to[2], to[3] = least+T(from[0]), least+T(from[1]), least+T(from[2]), least+T(from[3])
		to[4], to[5], to[6], to[7] = least+T(from[4]), least+T(from[5]), least+T(from[6]), least+T(from[7])
	}
	for ; at < len(values); at++ {
		values[at] = least + T(narrow[at])
	}
}
