package flow

import (
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Counter tells a streaming step how many rows came before a batch. Make one
// in Bind and share it among the workers.
type Counter struct{ rows int64 }

// Before counts the rows of b, and returns the number counted earlier. It
// waits until the earlier morsels have no more rows for it.
func (c *Counter) Before(b *Batch) (int64, error) {
	w, p := b.worker, b.worker.pass
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpUntil(w, func() bool {
		return p.overtaken(w) != nil || !slices.ContainsFunc(p.morsels[:w.morsel.number-p.first], func(m *morselState) bool {
			return !m.done && !slices.Contains(m.passed, c)
		})
	})
	before := c.rows
	c.rows += int64(b.Rows)
	if b.Last {
		w.morsel.passed = append(w.morsel.passed, c)
		p.changed.Broadcast()
	}
	return before, p.overtaken(w)
}

// enough is ErrEnough with the place of the last row that was needed.
type enough struct{ last fault.Place }

func (enough) Error() string { return ErrEnough.Error() }
func (enough) Unwrap() error { return ErrEnough }

func lastPlace(b *Batch, taken int64) fault.Place {
	if taken <= 0 {
		return fault.Place{}
	}
	return b.Place(int(taken - 1))
}

// StoppedAt reports whether err, from an Emit, says that no more input is needed,
// and the place of the last row that was.
func StoppedAt(err error) (last fault.Place, stopped bool) {
	stop, stopped := errors.AsType[enough](err)
	return stop.last, stopped
}

// Limit returns a step that passes on the first rows rows. If stop is set, it
// then ends the pass with ErrEnough. All the workers share it.
func Limit(rows int64, stop bool) func(*Batch, Emit) error {
	counter := new(Counter)
	return func(b *Batch, emit Emit) error {
		before, err := counter.Before(b)
		left := rows - before
		if err == nil && left > 0 {
			if left < int64(b.Rows) {
				b = b.Take(vec.Sequence(b.Arena, 0, int(left)))
			}
			err = emit(b)
		}
		if err == nil && stop && left <= int64(b.Rows) {
			return enough{lastPlace(b, left)}
		}
		return err
	}
}
