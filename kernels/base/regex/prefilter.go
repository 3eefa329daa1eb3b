package regex

import (
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const windowBytes = 4

// A prefilter describes windows of bytes, one of which starts inside every match.
type prefilter struct {
	buckets buckets
	// before has the bytes that a match may have before its window. It is nil if most are.
	before *[256]bool
}

// buckets sorts windows into eight buckets, as in the Teddy algorithm. For each byte
// of a window, and for its low and its high four bits, a table has a bit for each.
type buckets [windowBytes][2][16]uint8

// Candidates lists the values of text, which has no Index, that may have a match.
// For each it gives the position in the value from which to search.
func (m *Matcher) Candidates(a *mem.Arena, text *vec.Vector) (rows, from []int32) {
	const sampleSize, sampleEvery = 128, 1 << 16
	rows, from = mem.Make[int32](a, text.Size), mem.Make[int32](a, text.Size)
	if hasPrefilter() && m.untilSample <= 0 && text.Size >= sampleSize {
		m.choosePrefilter(rows[:sampleSize], from[:sampleSize], text)
		m.untilSample = sampleEvery
	}
	m.untilSample -= text.Size
	n := m.prefilter.apply(rows, from, text)
	if m.re.tail >= 0 {
		for i, row := range rows[:n] {
			value := text.Text(int(row))
			from[i] = int32(runeStart(value, max(int(from[i]), len(value)-m.re.tail)))
		}
	}
	return rows[:n], from[:n]
}

// choosePrefilter takes the one that leaves least to do in the first values of text,
// or none. The choice changes no answer.
func (m *Matcher) choosePrefilter(rows, from []int32, text *vec.Vector) {
	const searchCost = 16 // in bytes
	cost := func(p *prefilter) (bytes int) {
		for i, row := range rows[:p.apply(rows, from, text)] {
			bytes += searchCost + int(text.Ends[row]-text.Starts[row]-from[i])
		}
		return bytes
	}
	m.prefilter = nil
	least, prefilters := cost(nil)*3/4, m.re.prefilters()
	for i := range prefilters {
		if bytes := cost(&prefilters[i]); bytes < least {
			m.prefilter, least = &prefilters[i], bytes
		}
	}
}

// apply lists the candidates among the first len(rows) values, and returns their
// number. A nil prefilter lets all through.
func (p *prefilter) apply(rows, from []int32, text *vec.Vector) (n int) {
	if p == nil {
		for row := range rows {
			rows[row], from[row] = int32(row), 0
		}
		return len(rows)
	}
	n = findWindows(rows, from, text.Data, text.Starts, text.Ends, &p.buckets)
	if p.before == nil {
		clear(from[:n])
		return n
	}
	for i, row := range rows[:n] {
		value, at := text.Text(int(row)), int(from[i]-text.Starts[row])
		for at > 0 && p.before[value[at-1]] {
			at--
		}
		from[i] = int32(runeStart(value, at))
	}
	return n
}

// runeStart moves a position back until it is not inside a rune.
func runeStart(text []byte, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// findWindowsPortable lists those of the first len(rows) spans of data in which a window
// starts, with the position of the first, and returns their number. Data has mem.Slack.
func findWindowsPortable(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int) {
	raw := mem.RawOf(data)
	for row := range rows {
		for at := int(starts[row]); at < int(ends[row]); at++ {
			set := uint8(0xff)
			for i := range b {
				set &= b[i][0][raw.Byte(at+i)&15] & b[i][1][raw.Byte(at+i)>>4]
			}
			if set != 0 {
				rows[n], positions[n] = int32(row), int32(at)
				n++
				break
			}
		}
	}
	return n
}
