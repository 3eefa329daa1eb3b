package hashjoin

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A rightSide takes in the right rows. It stores of each its key, the added columns
// that some step reads and, for a full join, its number.
type rightSide struct {
	join  *join
	table *table
	added []addedColumn
	// version counts the dictionaries that have been given up. Stored rows are tagged with it.
	version int
	// rows were read, and kept of them stored.
	rows, kept int64
	// The added columns have bytes in all, and at most widest in one row.
	bytes  int64
	widest int
}

// An addedColumn says how a column of the right side is stored.
type addedColumn struct {
	// t is the type of its vectors. It is nil if no step reads them.
	t arrow.DataType
	// dictionary has coded the rows of every version below codedUntil.
	dictionary *store.Dictionary
	codedUntil int
	// values is the finished dictionary, if it was never given up.
	values *vec.Vector
}

func newRightSide(j *join) *rightSide {
	// Dictionaries of this size stay in cache, and all of them take a few megabytes.
	const mostCodes, allCodes = 16 << 10, 128 << 10
	r := &rightSide{join: j, added: make([]addedColumn, len(j.Added))}
	for i, position := range j.Added {
		t := j.Right.Schema.Columns[position].Type
		if arg, ok := j.Typed[position]; ok {
			t = arg.Type
		}
		r.added[i].t = vec.ValueType(t)
		r.added[i].dictionary = store.NewDictionary(j.budget, t, min(mostCodes, allCodes/len(j.Added)))
		if !r.added[i].dictionary.Overflowed() {
			r.added[i].codedUntil = math.MaxInt
		}
	}
	r.table = newTable(r, 0)
	return r
}

// prepare does the work on a batch that needs no order, and returns the rest.
func (r *rightSide) prepare(b *flow.Batch) (func() error, error) {
	j, a := r.join, b.Arena
	key, err := j.Right.keyOf(b)
	if err != nil {
		return nil, err
	}
	cols := []*vec.Vector{key}
	for _, position := range j.Added {
		v := b.Cols[position]
		if arg, ok := j.Typed[position]; ok {
			if v, err = arg.Of(b); err != nil {
				return nil, err
			}
		}
		cols = append(cols, v)
	}
	var recording spool.Recording
	if j.rightOuter != nil {
		if recording, err = j.rightOuter.record(b, cols[1:]); err != nil {
			return nil, err
		}
	}
	rows := r.rowsThatMatter(a, key)
	if rows != nil {
		cols = spool.Take(a, cols, rows)
	}
	cols[0] = cols[0].Flat(a)
	bytes, widest := measure(a, cols[1:])
	return func() error {
		scratch := a.Sibling()
		defer scratch.Release()
		if j.rightOuter != nil {
			j.rightOuter.batches = append(j.rightOuter.batches, recording)
			cols = append(cols, numbered(scratch, r.rows, rows, b.Rows))
		}
		r.rows, r.kept = r.rows+int64(b.Rows), r.kept+int64(cols[0].Size)
		r.bytes, r.widest = r.bytes+bytes, max(r.widest, widest)
		return r.add(scratch, cols)
	}, nil
}

// rowsThatMatter leaves out null keys, and repeats of a key that can change no result. It returns nil for all rows.
func (r *rightSide) rowsThatMatter(a *mem.Arena, key *vec.Vector) []int32 {
	drop := key.Null
	if !r.join.Many {
		enough := uint8(2) // to tell that the key repeats
		if r.join.Kind.Filters() {
			enough = 1
		}
		present := *key
		present.Null = nil
		if e := new(keys.Compactor).Compact(a, key.Size, []*vec.Vector{&present}, false); e.Of != nil {
			seen := mem.Zeroed[uint8](a, len(e.First))
			drop = mem.Zeroed[bool](a, key.Size)
			copy(drop, key.Null)
			for row, entry := range e.Of {
				drop[row] = drop[row] || seen[entry] == enough
				if !drop[row] {
					seen[entry]++
				}
			}
		}
	}
	if !vec.Any(drop) {
		return nil
	}
	return vec.Where(a, drop, false)
}

// measure returns about how many bytes the rows of cols have, and the most that one has.
func measure(a *mem.Arena, cols []*vec.Vector) (bytes int64, widest int) {
	for _, v := range cols {
		switch {
		case v == nil || v.Size == 0:
		case v.Layout() == vec.Text:
			flat := v.Flat(a)
			sum, longest := bulk.Lengths(flat.Starts, flat.Ends)
			bytes, widest = bytes+int64(sum+4*flat.Size), widest+int(longest)
		default:
			width := vec.Width(v.Type)
			if v.Layout() == vec.Nested {
				width = int(v.Nested.Data().SizeInBytes()) / v.Size
			}
			bytes, widest = bytes+int64(width*v.Rows()), widest+width
		}
	}
	return bytes, widest
}

// numbered returns first plus each of rows, or of all n rows if that is nil.
func numbered(a *mem.Arena, first int64, rows []int32, n int) *vec.Vector {
	if rows == nil {
		rows = vec.Sequence(a, 0, n)
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, spool.Numbers(a, first, rows), nil)
}

// add codes the columns that can be, and stores the rows.
func (r *rightSide) add(a *mem.Arena, cols []*vec.Vector) error {
	for i := range r.added {
		c, v := &r.added[i], cols[1+i]
		if v == nil {
			*c = addedColumn{}
			continue
		}
		c.t = v.Type
		if c.codedUntil <= r.version || v.Rows() == 0 {
			continue
		}
		if v.Index != nil && !c.dictionary.IsType && !v.Repeats() && (v.Shared == 0 || v.Size > c.dictionary.MostValues) {
			v = v.Flat(a) // Values that no row uses would fill the dictionary.
		}
		if codes := c.dictionary.Encode(a, v, keys.Encoded{}); codes != nil {
			cols[1+i] = vec.Of(arrow.PrimitiveTypes.Int32, vec.PerRow(a, v, codes, -1), nil)
			continue
		}
		if err := r.table.decode(a, 1+i, c.dictionary, r.version); err != nil {
			return err
		}
		r.version++
		c.codedUntil = r.version
	}
	if cols[0].Size == 0 {
		return nil
	}
	return r.table.add(a, cols, r.version)
}

// upgrade decodes those columns of stored rows whose dictionaries have since been given up.
func (r *rightSide) upgrade(a *mem.Arena, c spool.Chunk) []*vec.Vector {
	for i, added := range r.added {
		if c.Tag < added.codedUntil && added.codedUntil <= r.version {
			c.Entries[1+i] = added.dictionary.Decode(a, c.Entries[1+i])
		}
	}
	return c.Entries
}

// meanBytes is the size of a row of the added columns.
func (r *rightSide) meanBytes() int { return 1 + int(r.bytes/max(r.kept, 1)) }

// mostRows is how many rows a batch may have, so that the text added to it stays in bounds.
func (r *rightSide) mostRows() int {
	return max(1, min(flow.BatchBytes/r.meanBytes(), 16*flow.BatchBytes/(1+r.widest)))
}

func (r *rightSide) finish() error {
	for i := range r.added {
		if c := &r.added[i]; c.codedUntil > r.version && r.kept > 0 {
			c.dictionary.Seal()
			c.values = c.dictionary.Values
		}
	}
	j := r.join
	if j.rightOuter != nil {
		j.rightOuter.matched.Grow(j.budget, int(r.rows/64+1))
	}
	if r.table.streams != nil {
		j.spilled = newSpilled(j)
		return r.table.streams.Flush()
	}
	return r.table.buildIndex(j.env.Cores, j.env.Parallel)
}
