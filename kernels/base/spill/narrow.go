package spill

import "github.com/swivel-etl/swivel/kernels/base/mem"

type word interface{ int32 | int64 }

// integers adds values as their least and, in as few bytes as hold it, each one's
// distance from that. Positions, ids and most keys shrink to a half or less.
func integers[T word](e *encoder, values []T) {
	var least, greatest T
	if len(values) > 0 {
		least, greatest = values[0], values[0]
	}
	for _, value := range values {
		least, greatest = min(least, value), max(greatest, value)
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
		distances[uint64](e, values, least)
	}
}

type distance interface {
	uint8 | uint16 | uint32 | uint64
}

func distances[D distance, T word](e *encoder, values []T, least T) {
	narrow := mem.Make[D](e.arena, len(values))[:len(values)]
	for i, value := range values {
		narrow[i] = D(value - least)
	}
	e.bytes(mem.Cast[byte](narrow))
}

// readIntegers returns the n values that integers added.
func readIntegers[T word](d *decoder, n int) []T {
	values, least := mem.Make[T](d.arena, n), T(d.numbers[0])
	d.numbers = d.numbers[1:]
	switch narrow := d.bytes(); len(narrow) {
	case n:
		widen(values, narrow, least)
	case 2 * n:
		widen(values, mem.Cast[uint16](narrow), least)
	case 4 * n:
		widen(values, mem.Cast[uint32](narrow), least)
	default:
		widen(values, mem.Cast[uint64](narrow), least)
	}
	return values
}

func widen[T word, D distance](values []T, narrow []D, least T) {
	for i, step := range narrow[:len(values)] {
		values[i] = least + T(step)
	}
}
