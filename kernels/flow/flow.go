// Package flow runs a source through steps, in parallel and in order.
//
//	source -> numbered morsels -> workers: decode, step, step -> lanes -> commit
//	                              (any order, in cache)          (in order, side by side)
//
// A worker takes a morsel as far as it can while it is in cache. Whatever
// needs order is a lane of a sink: a hash partition, a Parquet column, the
// bytes of a CSV file. Morsels depend on the data alone, so the number of
// threads never changes a result, and the earliest error in input order wins.
//
// A plan is cut into stages at its blocking steps, and a stage is bound when
// its input's schema is final. Outputs are committed together, at the end.
//
// Text from CSV is loose: it has no type until a step asks for one. Its type is
// then guessed from samples and checked against every value. If the guess was
// wrong the attempt is dropped whole and made again.
//
// Most programs need only Settings, and the readers that packages kernels and
// table return. The rest is for writing a source or a step; it uses the
// vectors of kernels/base, which may change between releases.
package flow

// A Source is a table that can be scanned.
type Source interface {
	Schema() Schema
	// Scan starts a pass over the table. There is a second one only if the
	// schema has loose columns and the first had Request.Again set.
	Scan(env *Env, request Request) (Scan, error)
}

// A Request tells a source what a scan is for.
type Request struct {
	// Used marks the columns that are read; batches may have nil for the others.
	Used []bool
	// Again says that another scan may follow, so a pipe has to be spooled.
	Again bool
}

// A Scan cuts a table into morsels, at places that depend on the data alone.
type Scan interface {
	// Next returns the next morsel, or nil at the end. Calls never overlap, so
	// it should leave the work to the morsel.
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

// A Sampler is a source of loose columns that can show some of its rows
// cheaply. Without it, they are scanned once for their types and then again.
type Sampler interface {
	// Sample emits batches of all columns. If exact is set they are the first
	// rows of the table. Otherwise they come from all over it and may be misread.
	Sample(w *Worker, exact bool, emit Emit) error
}

// A Step is an operation that has not yet seen its input.
type Step interface {
	// Bind checks the step against its input, and declares through the Use
	// methods of Column what it reads. It may be called several times, and its
	// result dropped, so it changes nothing outside env and writes nothing.
	Bind(env *Env, in Schema) (Operator, error)
}

// StepFunc makes a Step of its Bind method.
type StepFunc func(env *Env, in Schema) (Operator, error)

// Bind calls f.
func (f StepFunc) Bind(env *Env, in Schema) (Operator, error) { return f(env, in) }

// An Operator is a bound step, of one of four kinds.
type Operator struct {
	// Transform makes a streaming step. Each worker calls it once for a function
	// that turns a batch into any number of batches of Schema.
	Transform func() func(b *Batch, emit Emit) error
	Schema    Schema

	// Sink alone makes an output; the steps after it get the same rows.
	Sink Sink
	// Result with Sink makes a blocking step. It is called after Sink.Close, and
	// is the source of the steps that follow.
	Result func() (Source, error)

	// Steps, if not nil, are bound in the step's place.
	Steps []Step
}

// A Sink takes in rows: first on any worker, then in order on each of its lanes.
type Sink interface {
	// Lanes is the number of lanes, a few dozen at most.
	Lanes() int
	// Worker is called once by each worker, for a function that does all the
	// work on a batch that needs no order. It may return a nil Part.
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

// Branch returns a step that sends its input through steps, which end in an
// output, and passes the same input on.
func Branch(steps ...Step) Step { return branch(steps) }

type branch []Step

// Bind is never called: the planner binds the steps of a branch itself.
func (branch) Bind(*Env, Schema) (Operator, error) { return Operator{}, errPlannerStep }
