package format

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Objects prints rows as JSON objects. Any number of goroutines may use it.
type Objects struct {
	// gaps has the text before each value, and then that after the last. A quote ends each.
	gaps *vec.Vector
}

// NewObjects returns a printer for columns of these names, which puts before and after around each object.
func NewObjects(names []string, before, after string) *Objects {
	keys, gaps, open := vec.Strings(names...), make([]string, len(names)+1), before+"{"
	for i := range names {
		gaps[i], open = open+string(appendQuoted(nil, keys.Text(i)))+`:"`, ","
	}
	gaps[len(names)] = "}" + after + `"`
	if len(names) == 0 {
		gaps[0] = open + gaps[0]
	}
	return &Objects{vec.Strings(gaps...)}
}

// Text returns the objects of some rows, at least one, one after another.
func (o *Objects) Text(a *mem.Arena, rows int, cols []*vec.Vector) []byte {
	// The members are freed at once, so that only the text stays.
	scratch := a.Child()
	defer scratch.Release()
	members, size := o.members(scratch, rows, cols)
	text := mem.Make[byte](a, size)
	return text[:putObjects(mem.RawOf(text), 0, members, 0, rows)]
}

// A member is a column with the text that comes before each of its values. The last of an object has only that text.
type member struct {
	gap, data mem.Raw
	// gapBytes counts the quote if there are quotes.
	gapBytes, quotes int
	starts, ends     []int32
	null             []bool
}

// members also returns at least the size of the objects.
func (o *Objects) members(a *mem.Arena, rows int, cols []*vec.Vector) (members []member, size int) {
	members, size = make([]member, o.gaps.Size), rows*len(o.gaps.Data)
	for i := range members {
		var values jsonValues
		if i < len(cols) {
			values = jsonOf(a, cols[i])
			size += values.size()
		}
		gap := o.gaps.Text(i)
		members[i] = member{mem.RawOf(gap), mem.RawOf(values.Data), len(gap) - 1 + values.quotes, values.quotes, values.Starts, values.Ends, values.Null}
	}
	return members, size
}

// putObjectsPortable writes the rows from, up to but without to.
func putObjectsPortable(out mem.Raw, at int, members []member, from, to int) int {
	for row := from; row < to; row++ {
		for i := range members {
			m := &members[i]
			out.Copy(at, m.gap, 0, m.gapBytes)
			at += m.gapBytes
			switch {
			case i == len(members)-1:
			case len(m.null) > 0 && m.null[row]:
				out.SetWord(at-m.quotes, nullWord)
				at += len("null") - m.quotes
			default:
				n := int(m.ends[row] - m.starts[row])
				out.Copy(at, m.data, int(m.starts[row]), n)
				out.SetByte(at+n, '"')
				at += n + m.quotes
			}
		}
	}
	return at
}
