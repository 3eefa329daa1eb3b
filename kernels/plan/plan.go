// Package plan binds steps to a source and runs them.
package plan

import (
	"errors"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Source is a table that can be scanned.
type Source interface {
	Schema() Schema
	// Scan starts a pass over the table. There is a second one only if the
	// schema has untyped columns and the first had Request.Again set.
	Scan(env *flow.Env, request Request) (flow.Scan, error)
}

// A Request tells a source what a scan is for.
type Request struct {
	// Used marks the columns that are read; batches may have nil for the others.
	Used []bool
	// Again says that another scan may follow, so a pipe has to be spooled.
	Again bool
}

// A Sampler is a source of untyped columns that can show some of its rows
// cheaply. Without it, they are scanned once for their types and then again.
type Sampler interface {
	// Sample emits batches of all columns. If exact is set they are the first
	// rows of the table. Otherwise they come from all over it and may be misread.
	Sample(w *flow.Worker, exact bool, emit flow.Emit) error
}

// A Step is an operation that has not yet seen its input.
type Step interface {
	// Bind checks the step against its input, and declares through the Use
	// methods of Column what it reads. It may be called several times, and its
	// result dropped, so it changes nothing outside env and writes nothing.
	Bind(env *flow.Env, in Schema) (Operator, error)
}

// StepFunc makes a Step of its Bind method.
type StepFunc func(env *flow.Env, in Schema) (Operator, error)

// Bind calls f.
func (f StepFunc) Bind(env *flow.Env, in Schema) (Operator, error) { return f(env, in) }

// An Operator is a bound step, of one of four kinds.
type Operator struct {
	// Transform makes a streaming step. Each worker calls it once for a function
	// that turns a batch into any number of batches of Schema.
	Transform func() func(b *flow.Batch, emit flow.Emit) error
	Schema    Schema

	// Sink alone makes an output; the steps after it get the same rows.
	Sink flow.Sink
	// Result with Sink makes a blocking step. It is called after Sink.Close, and
	// is the source of the steps that follow.
	Result func() (Source, error)

	// Steps, if not nil, are bound in the step's place.
	Steps []Step
}

// Branch returns a step that sends its input through steps, which end in an
// output, and passes the same input on.
func Branch(steps ...Step) Step { return branch(steps) }

type branch []Step

// Bind is never called: the planner binds the steps of a branch itself.
func (branch) Bind(*flow.Env, Schema) (Operator, error) { return Operator{}, errPlannerStep }

// Head returns a step that passes on the first rows rows. Reading stops there,
// unless an earlier output needs the rest.
func Head(rows int64) Step { return head(rows) }

type head int64

var errPlannerStep = errors.New("this step can only be given to Run or Chain")

// Bind is never called: only the planner knows whether reading may stop.
func (head) Bind(*flow.Env, Schema) (Operator, error) { return Operator{}, errPlannerStep }

func (h head) operator(in Schema, mayStop bool) Operator {
	limit := flow.Limit(int64(h), mayStop)
	return Operator{Schema: in, Transform: func() func(*flow.Batch, flow.Emit) error { return limit }}
}
