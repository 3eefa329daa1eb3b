package cells

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// The lengths of 2024-01-31 and 2024-01-31T09:30:00.
const dateBytes, stampBytes = 10, 19

// knownMonths remember the months of cells in those two spellings. A column has
// few, so most cells need only their day and time read, and prove nothing new.
type knownMonths [1 << monthBits]knownMonth

const monthBits = 7

type knownMonth struct {
	// text is the first eight bytes of a cell, and length that of all of it.
	text         uint64
	length, days int32
	first        moment
}

func (k *knownMonths) placeOf(text uint64) *knownMonth {
	return &k[text*0x9e3779b97f4a7c15>>(64-monthBits)]
}

// learn takes in a cell that parseISO has read as m.
func (k *knownMonths) learn(cell []byte, m moment) {
	text := mem.RawOf(cell).Word(0)
	_, month, day, _ := digitPairs(mem.RawOf(cell).Word(2), '-')
	if seconds, ok := clockOf(mem.RawOf(cell), 0, len(cell)); ok {
		m.seconds -= int64(day-1)*secondsPerDay + int64(seconds)
		const leastDays = 28 // A leap day takes the long way.
		days := int32(daysInMonth[month])
		if month == 2 {
			days = leastDays
		}
		*k.placeOf(text) = knownMonth{text, int32(len(cell)), days, m}
	}
}

// clockOf returns the time of day of a cell of n bytes, if it has one of the two spellings.
func clockOf(text mem.Raw, at, n int) (seconds int, ok bool) {
	if n != stampBytes {
		return 0, n == dateBytes
	}
	hour, minute, second, ok := digitPairs(text.Word(at+dateBytes+1), ':')
	mark := text.Byte(at + dateBytes)
	return 3600*hour + 60*minute + second, ok && hour < 24 && minute < 60 && second < 60 && (mark == 'T' || mark == ' ')
}

// parse reads the rows from the given one while they are in known months, and returns where it stopped.
func (k *knownMonths) parse(moments []moment, text *vec.Vector, row int) int {
	raw, starts, ends := mem.RawOf(text.Data), text.Starts[:len(moments)], text.Ends[:len(moments)]
	for ; uint(row) < uint(len(moments)); row++ {
		at, n := int(starts[row]), ends[row]-starts[row]
		month := k.placeOf(raw.Word(at))
		tens, units := int32(raw.Byte(at+8)-'0'), int32(raw.Byte(at+9)-'0')
		day := 10*tens + units - 1
		if month.text != raw.Word(at) || month.length != n || units > 9 || uint32(day) >= uint32(month.days) {
			break
		}
		m := month.first
		m.seconds += int64(day) * secondsPerDay
		if n != dateBytes {
			seconds, ok := clockOf(raw, at, stampBytes)
			m.seconds += int64(seconds)
			if !ok {
				break
			}
		}
		moments[row] = m
	}
	return row
}
