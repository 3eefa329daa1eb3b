package flow

import (
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Turn puts one piece of a streaming step's work in input order. The step does
// what needs no order, then the rest in Do, and then emits on its own worker:
//
//	hashed := hash(b)                        // side by side
//	err := turn.Do(b, func() error { ... })  // one at a time, in order
//	return emit(b.Take(fresh))               // side by side
//
// The zero value is ready. All the workers share it, and it may serve several
// passes that run one after another. It must not be copied after use.
type Turn struct {
	_ byte // Turns are told apart by address, so they need a size.
}

// Do runs work once every earlier batch has had its turn, and never beside
// another batch's work. It waits only until the earlier morsels have sent their
// Last batch through this Turn, or ended; not for what they do downstream.
// Work must not emit. If an earlier morsel ends the pass, work is not run, and
// the step returns Do's error.
func (t *Turn) Do(b *Batch, work func() error) error {
	w, p := b.worker, b.worker.pass
	if p == nil {
		return work() // A sample is read by one worker.
	}
	if err := p.awaitTurn(w, t); err != nil {
		return err
	}
	section := trace.Enter(trace.OpAwaitTurn, t)
	if err := work(); err != nil || !b.Last {
		section.Leave(trace.OpNone)
		return err
	}
	section.Leave(trace.OpLeaveTurn)
	p.mu.Lock()
	defer p.mu.Unlock()
	w.morsel.passed = append(w.morsel.passed, t)
	p.wake()
	return nil
}

func (p *pass) awaitTurn(w *Worker, t *Turn) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpUntil(w, false, func() bool {
		return p.overtaken(w) != nil || !slices.ContainsFunc(p.morsels[:w.morsel.number-p.first], func(m *morselState) bool {
			return !m.done && !slices.Contains(m.passed, t)
		})
	})
	p.wake()
	return p.overtaken(w)
}

// A Counter tells a streaming step how many rows came before a batch. The zero
// value is ready, and all the workers share it.
type Counter struct {
	turn Turn
	rows int64
}

// Before counts the rows of b, and returns the number counted earlier, in this
// pass and in those before it. It waits as Turn.Do does.
func (c *Counter) Before(b *Batch) (before int64, err error) {
	err = c.turn.Do(b, func() error {
		before = c.rows
		c.rows += int64(b.Rows)
		return nil
	})
	return before, err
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
