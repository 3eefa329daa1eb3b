// Package flow is the scheduler: it runs a scan through steps, in parallel and in order.
//
//	source -> numbered morsels -> workers: decode, step, step -> lanes -> commit
//	                              (any order, in cache)          (in order, side by side)
//
// A worker takes a morsel as far as it can while it is in cache. Whatever
// needs order is a lane of a sink: a hash partition, a Parquet column, the
// bytes of a CSV file. Morsels depend on the data alone, so the number of
// threads never changes a result, and the earliest error in input order wins.
//
// Most programs need only Settings and the error types. The rest is for writing
// a source or a step, with package plan; it uses the vectors of kernels/base,
// which may change between releases.
package flow

// A Scan cuts a table into morsels, at places that depend on the data alone.
type Scan interface {
	// Next returns the next morsel, or nil at the end. Calls never overlap, so
	// it should leave the work to the morsel. A pass cannot end during a call:
	// one that waits for input must give up when Env.Scanning is done.
	Next() (Morsel, error)
	// Close is called once, when no morsel is running and no batch is alive.
	Close() error
}

// A Morsel decodes a stretch of a table and emits it, as any number of
// batches, returning emit's first error. Every morsel from Next is run, so one
// may wait for an earlier one, provided that one signals even when it fails.
type Morsel func(w *Worker, emit Emit) error

// Emit passes a batch on. The caller still releases it afterwards.
type Emit func(b *Batch) error

// A Sink takes in rows: first on any worker, then in order on each of its lanes.
type Sink interface {
	// Lanes is the number of lanes.
	Lanes() int
	// Worker is called once by each worker that gets rows, for a function that does all the
	// work on a batch that needs no order. That may return a nil Part. Calls of Worker
	// never overlap, but other workers and the lanes may be running.
	Worker() func(b *Batch) (Part, error)
	// Close is called when every part has been through every lane, and not at
	// all if the run fails.
	Close() error
}

// A Part is a prepared batch. It is called once for each lane. A lane gets its
// parts one at a time, in input order, while other lanes run beside it. The
// batch stays alive until the last call, but its arena must not be allocated
// from: scratch is an empty one, freed after the call unless it is retained.
type Part func(lane int, scratch *Arena) error

// A Transaction is an effect that must happen wholly or not at all.
type Transaction interface {
	// Commit is called when every sink of the run has closed without an error.
	Commit() error
	// Abort is called instead of Commit, or after a Commit that failed.
	Abort()
}
