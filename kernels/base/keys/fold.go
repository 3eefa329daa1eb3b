package keys

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Fold finds the repeated rows of cols that can be found with no hashing: those
// of small dictionaries, and runs. It returns first and of as in Entries, or nils
// if that would spare few rows. Unlike those of a Compactor, the entries and
// their order depend on the vectors alone. Two of them may have one key.
func Fold(a *mem.Arena, cols []*vec.Vector) (first, of []int32) {
	if codes, size := smallCodes(a, cols[0].Rows()/2, cols); codes != nil {
		of, first = Number(a, codes, size)
		return first, of
	}
	return runs(a, cols)
}

// runs is Fold for equal neighbours, such as a sorted table has.
func runs(a *mem.Arena, cols []*vec.Vector) (first, of []int32) {
	const trialRows = 128
	rows := cols[0].Rows()
	var starts []bool
	for _, n := range []int{min(rows, trialRows), rows} {
		starts = runStarts(a, cols, n)
		if vec.Count(starts) > n/2 {
			return nil, nil
		}
	}
	of = mem.Make[int32](a, rows)[:len(starts)]
	run := int32(-1)
	for row, isStart := range mem.Cast[uint8](starts) {
		run += int32(isStart)
		of[row] = run
	}
	return vec.Where(a, starts, true), of
}

// runStarts marks those of the first rows rows that may differ from the one before.
func runStarts(a *mem.Arena, cols []*vec.Vector, rows int) []bool {
	starts := mem.Zeroed[bool](a, rows)
	starts[0] = true
	for _, col := range cols {
		if col.Repeats() {
			markChanges(starts, col.Index)
			continue
		}
		v := col.Slice(a, 0, rows).Flat(a)
		if v.Null != nil {
			markChanges(starts, v.Null)
		}
		// The bytes of a null are arbitrary, and must have no effect.
		switch fixed := v.Layout() == vec.Fixed && v.Null == nil; {
		case v.Layout() == vec.Text:
			markTextChanges(starts, v)
		case fixed && vec.Width(v.Type) == 8:
			markChanges(starts, vec.Values[uint64](v))
		case fixed && vec.Width(v.Type) == 4:
			markChanges(starts, vec.Values[uint32](v))
		default:
			for row := 1; row < rows; row++ {
				starts[row] = starts[row] || v.At(row) >= 0 && string(v.Bytes(row)) != string(v.Bytes(row-1))
			}
		}
	}
	return starts
}

// markTextChanges compares lengths and first bytes with no branch, as the ends of runs are hard to predict.
func markTextChanges(starts []bool, v *vec.Vector) {
	marks, text, ends := mem.Cast[uint8](starts), mem.RawOf(v.Data), v.Ends[:len(starts)]
	var lastLength, lastLow, lastHigh uint64
	for row, start := range v.Starts[:len(marks)] {
		length := uint64(ends[row] - start)
		keep := &lengthMasks[min(length, twoWords)].keep
		low, high := text.Word(int(start))&keep[0], text.Word(int(start)+8)&keep[1]
		difference := (length ^ lastLength) | (low ^ lastLow) | (high ^ lastHigh)
		if length > twoWords && difference == 0 && string(v.Text(row)) != string(v.Text(row-1)) {
			difference = 1
		}
		marks[row] |= uint8((difference | -difference) >> 63)
		lastLength, lastLow, lastHigh = length, low, high
	}
}

func markChanges[T bool | int32 | uint32 | uint64](starts []bool, values []T) {
	marks, before := mem.Cast[uint8](starts), values[0]
	for row, value := range values[:len(marks)] {
		var changed uint8
		if value != before {
			changed = 1
		}
		marks[row], before = marks[row]|changed, value
	}
}
