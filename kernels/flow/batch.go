package flow

import (
	"errors"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// BatchRows is the number of rows that sources and steps aim for in a batch
	// of a few columns: enough to hide the cost of a call, few enough for cache.
	BatchRows = 8192
	// BatchBytes bounds the text that a step lets a batch of several rows expand to.
	BatchBytes = 4 << 20
)

// RowsPerBatch is BatchRows, or fewer for a table of many columns.
func RowsPerBatch(columns int) int { return min(BatchRows, max(64, 128*BatchRows/max(columns, 1))) }

// An Arena owns the buffers of a batch.
type Arena = mem.Arena

// A DataError is something wrong in the input, with its place.
type DataError = fault.Data

// A UsageError is something wrong in options or arguments.
type UsageError = fault.Usage

// A Batch is some rows of a table, at least one.
type Batch struct {
	Rows int
	// Cols has a vector for each column of the schema, or nil if no step uses it.
	Cols  []*vec.Vector
	Arena *Arena
	// Origin, which may be nil, tells where a row was in the input. It is called
	// rarely, from any goroutine, while the batch is alive.
	Origin func(row int) fault.Place
	// Last may be set on the last batch of a morsel, which lets the next morsel
	// past steps that count rows.
	Last bool
	// File numbers the file that the rows came from, where a table has several.
	File int
	// NotData is set on a batch of rows that may only look like data, such as a
	// row of totals. It is the error of an aggregate that they reach.
	NotData error

	worker *Worker
}

// A Worker is one of the threads of a run.
type Worker struct {
	// ID counts from 0 up to Env.Threads; sources can keep scratch space by it.
	ID     int
	pool   *mem.Pool
	pass   *pass
	morsel *morselState
	emit   Emit
	// deferred are the calls for the end of its morsel.
	deferred []func() error
	// scratch is the empty arena for its next job or lane.
	scratch *Arena
	// enough is set, under pass.mu, while it sleeps. It tells when its wait is over.
	enough func() bool
	woken  sync.Cond
}

func (w *Worker) withScratch(job func(scratch *Arena) error) error {
	if w.scratch == nil {
		w.scratch = w.NewArena()
	}
	err := Guard(func() error { return job(w.scratch) })
	w.scratch = w.scratch.Renew()
	return err
}

// NewArena returns an arena from the worker's recycled memory.
func (w *Worker) NewArena() *Arena { return w.pool.NewArena() }

// NewBatch returns a batch with no rows yet, in an arena of its own.
func (w *Worker) NewBatch(columns int) *Batch {
	return &Batch{Cols: make([]*vec.Vector, columns), Arena: w.NewArena(), worker: w}
}

// Release gives up a batch from NewBatch or Piece.
func (b *Batch) Release() { b.Arena.Release() }

// With returns the same rows with other columns. It needs no Release.
func (b *Batch) With(cols []*vec.Vector) *Batch {
	with := *b
	with.Cols = cols
	return &with
}

// Piece returns b in an arena of its own, for steps that make many batches of
// one: the memory of each can then be reused before the next is made.
func (b *Batch) Piece(last bool) *Batch {
	piece := *b
	piece.Arena, piece.Last = b.Arena.Child(), b.Last && last
	return &piece
}

// Take returns the chosen rows of every column. It needs no Release.
func (b *Batch) Take(rows []int32) *Batch {
	taken := b.With(make([]*vec.Vector, len(b.Cols)))
	for i, v := range b.Cols {
		if v != nil {
			taken.Cols[i] = v.Take(b.Arena, rows, false)
		}
	}
	taken.Rows, taken.Origin = len(rows), func(row int) fault.Place { return b.Place(int(rows[row])) }
	return taken
}

// Place tells where a row was in the input, as far as that is known.
func (b *Batch) Place(row int) fault.Place {
	if b.Origin == nil {
		return fault.Place{}
	}
	return b.Origin(row)
}

// Morsel is the position in the input of the morsel that b came from.
func (b *Batch) Morsel() int {
	if b.worker.morsel == nil {
		return 0
	}
	return b.worker.morsel.number
}

// Defer has flush called on the worker of b when its morsel has given every batch, or has
// failed, for a step that holds batches back. It reports false for a sample, which has no such end.
func (b *Batch) Defer(flush func() error) bool {
	w := b.worker
	if w.pass != nil {
		w.deferred = append(w.deferred, flush)
	}
	return w.pass != nil
}

// Explain gives a fault.Cell error its place and column; others pass unchanged.
func (b *Batch) Explain(column string, err error) error {
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		return &fault.Data{Place: b.Place(cell.Row), Column: column, Problem: cell.Problem}
	}
	return err
}
