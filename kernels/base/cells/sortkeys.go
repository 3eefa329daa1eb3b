package cells

import (
	"cmp"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// SortKeys returns values that put the cells of a whole column in their order:
// numbers, quantities and times by value, and dates, months and weekdays by the
// calendar. Dates that could be in several orders keep the one that they came in.
// Other cells are returned as they are.
func SortKeys(text *vec.Vector, rules *Rules) *vec.Vector {
	e := Observed(text, rules)
	if p := e.OrderPlan(); !p.IsText() {
		if typed, err := p.Convert(nil, text, nil); err == nil {
			return typed.Flat(nil)
		}
	}
	if rules.Declared != nil {
		return text
	}
	// Cells that a calendar cannot place, such as Total, go last. The calendars that place the most count.
	var best []*vec.Vector
	most := 0
	for _, place := range calendars(e) {
		keys, null, placed := make([]int64, text.Size), make([]bool, text.Size), 0
		for row := range keys {
			var ok bool
			keys[row], ok = place(trim(text.Text(row)))
			null[row], placed = !ok, placed+int(when(ok, 1))
		}
		if placed > most {
			best, most = nil, placed
		}
		if placed == most {
			best = append(best, vec.Of(arrow.PrimitiveTypes.Int64, keys, null))
		}
	}
	switch values := text.Size - vec.Count(MarkNulls(nil, text).Null); {
	case 2*most <= values && !e.onlyDates():
		return text
	case most < values && e.onlyDates(), !sameOrder(best):
		return firstSeen(text)
	}
	return best[0]
}

func (e *Evidence) onlyDates() bool {
	return e.has(someMoment|someLookalike) && !e.has(someWord|someNumber)
}

// calendars returns the ways to place a cell in time.
func calendars(e *Evidence) []func(text []byte) (int64, bool) {
	formats := slices.Clone(e.formats)
	// A year first is tried only where nothing else fits, as 1/2/20 would otherwise always be in doubt.
	for _, pattern := range slices.Concat(lookalikes[:], yearless) {
		if !isYearFirst(pattern) || slices.Equal(e.lookalikes(), []string{pattern}) {
			formats = append(formats, DateFormat{patterns: []string{pattern}})
		}
	}
	all := []func([]byte) (int64, bool){weekday}
	for _, format := range formats {
		all = append(all, func(text []byte) (int64, bool) {
			m, ok := format.parse(text)
			return m.seconds, ok
		})
	}
	return all
}

// weekday counts from Monday, as ISO 8601 does. It takes a name or its first three letters or more.
func weekday(text []byte) (int64, bool) {
	for day := time.Sunday; day <= time.Saturday && len(text) >= 3; day++ {
		if name := day.String(); equalFold(text, name[:min(len(text), len(name))]) {
			return int64(day+6) % 7, true
		}
	}
	return 0, false
}

// sameOrder reports whether all the keys put the rows in one order.
func sameOrder(all []*vec.Vector) bool {
	var first []int32
	for _, keys := range all {
		values, rows := vec.Values[int64](keys), slices.Clone(vec.Sequence(nil, 0, keys.Size))
		slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(values[i], values[j]) })
		if first != nil && !slices.Equal(first, rows) {
			return false
		}
		first = rows
	}
	return true
}

func firstSeen(text *vec.Vector) *vec.Vector {
	keys, ids := make([]int64, text.Size), map[string]int64{}
	for row := range keys {
		id, ok := ids[string(text.Text(row))]
		if !ok {
			id = int64(row)
			ids[string(text.Text(row))] = id
		}
		keys[row] = id
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, keys, text.Null)
}
