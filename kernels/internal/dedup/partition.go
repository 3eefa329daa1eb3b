package dedup

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A partition judges the rows of some keys, which it sees in input order.
type partition struct {
	*table
	level  int
	memory *mem.Budget
	ids    keys.Table
	// state has for each id the number of its last row if Last is set, and otherwise the
	// count of its rows. Keeping just the first row needs none.
	state mem.Slab[int64]
	// overflow, once it is set, takes the keys that ids does not have.
	overflow *spool.HashStreams
}

func (t *table) newPartition(level int) *partition {
	memory := t.env.Budget.Part()
	return &partition{table: t, level: level, memory: memory, ids: keys.Table{Budget: memory}}
}

func (p *partition) hasRoomFor(keys int) bool {
	return !p.memory.Exceeded(p.env.Threads, p.ids.Growth(keys))
}

// judge gives a verdict to the row of each key; verdicts come as dropped. The rows' numbers are seldom needed.
func (p *partition) judge(a *mem.Arena, e keys.Encoded, numbers func() []int64, verdicts []verdict) error {
	if len(e.Keys) == 0 {
		return nil
	}
	if p.overflow == nil && p.ids.Len() > 0 && p.level <= spool.MaxLevel && !p.hasRoomFor(len(e.Keys)) {
		p.overflow = spool.NewHashStreams(p.env, p.level)
	}
	var ids, fresh []int32
	if p.overflow == nil {
		ids, fresh = p.ids.Intern(a, e)
	} else {
		ids = p.ids.Find(a, e)
	}
	if p.Last || p.Rows > 1 {
		p.update(ids, numbers, verdicts)
	} else {
		for _, i := range fresh {
			verdicts[i] = kept
		}
	}
	if p.overflow == nil {
		return nil
	}
	unknown := mem.Make[int32](a, len(ids))[:0]
	for i, id := range ids {
		if id < 0 {
			verdicts[i], unknown = undecided, append(unknown, int32(i))
		}
	}
	e = e.Take(a, unknown)
	rows := vec.Of(arrow.PrimitiveTypes.Int64, vec.Gather(a, numbers(), unknown), nil)
	return p.overflow.Add(a, e, spool.Chunk{Entries: []*vec.Vector{e.Pack(a), rows}})
}

func (p *partition) update(ids []int32, numbers func() []int64, verdicts []verdict) {
	p.state.Grow(p.memory, p.ids.Len())
	state := p.state.Items
	if p.Last {
		for i, number := range numbers() {
			if id := ids[i]; id >= 0 {
				state[id], verdicts[i] = max(state[id], number), undecided
			}
		}
		return
	}
	for i, id := range ids {
		if id >= 0 && state[id] < p.Rows {
			state[id]++
			verdicts[i] = kept
		}
	}
}

// finish marks the last rows, if those are wanted, and frees all but the overflow.
func (p *partition) finish() error {
	if p.Last {
		for _, number := range p.state.Items {
			p.markWon(number)
		}
	}
	p.memory.Close()
	if p.overflow == nil {
		return nil
	}
	return p.overflow.Flush()
}

// replay decides the rows of one stream of the overflow of from.
func (t *table) replay(a *mem.Arena, from *partition, stream int) error {
	p := t.newPartition(from.level + 1)
	err := from.overflow.Replay(a, stream, func(a *mem.Arena, c spool.Chunk) error {
		numbers := vec.Values[int64](c.Entries[1])
		verdicts := mem.Zeroed[verdict](a, len(numbers))
		err := p.judge(a, keys.Unpack(a, c.Entries[0]), func() []int64 { return numbers }, verdicts)
		for i, v := range verdicts {
			if v == kept {
				t.markWon(numbers[i])
			}
		}
		return err
	})
	if err == nil {
		err = p.finish()
	}
	if err != nil || p.overflow == nil {
		return err
	}
	defer p.overflow.Close()
	for i := 0; i < p.overflow.Len() && err == nil; i++ {
		err = t.replay(a, p, i)
	}
	return err
}
