package plan

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Node is one operation of a plan.
type Node struct {
	// Name and Details say what it does, for Explain.
	Name, Details string
	// Inputs is empty for a scan. The rows of the first stream through the node;
	// the others are read whole before that starts.
	Inputs []*Node
	// Schema describes the rows that the node gives. For a blocking node it is
	// what can be told before the run.
	Schema Schema
	// Needs are the columns of its inputs that the node reads. A column that it
	// only passes on needs no entry, and is nil in batches if no node reads it.
	Needs []Need
	// Conditions, on the columns of the first input, are met by every row that goes on.
	Conditions []Condition
	// Limit, if not nil, is the number of rows that go on.
	Limit *int64

	// RowWise says that the node treats each row by itself, so that a row which
	// a later node drops need not reach it.
	RowWise bool
	// SameRows says that the node gives one row for each that it gets, in order, and
	// looks at no later one. A limit after it then holds for its input too.
	SameRows bool
	// Holds says that no row goes on before the input has ended, as in a sort.
	Holds bool
	// Mixes says that the node puts cells of several batches in one, though it streams.
	Mixes bool
	// Blocking says that later steps read Operator.Result, in a stage of their own.
	Blocking bool
	// Aggregates says that a row which is not data would falsify the result.
	Aggregates bool
	// Irrevocable says that the node's output cannot be taken back, so the types
	// that it depends on must be known and not guessed.
	Irrevocable bool

	// Open starts the node's work, for one scan of its inputs. If it is nil, rows pass unchanged.
	Open func(env *flow.Env) (Operator, error)
	// OpenLimited, if not nil, is called in place of Open where only the node's first rows are read.
	OpenLimited func(env *flow.Env, rows int64) (Operator, error)

	graph *graph
	// id is the node's position in its graph, which is the same in every attempt.
	id     int
	sealed bool
	// next are the steps that read the result of a blocking node.
	next []Step
	// declared checks the node's own columns against the types that the user gave them.
	declared []Need
	// narrowSums are those for which IsWide was false.
	narrowSums []string

	// source and request belong to a scan.
	source  Source
	request Request
	// stops is set if reading ends when Limit is reached.
	stops bool
	// parsed are the columns of a parse node.
	parsed []parsedColumn
}

// An Operator is a node at work. It sets the fields that it needs.
type Operator struct {
	// Transform is called by each worker, for a function that turns a batch into
	// any number of batches of the node's schema. Without it no rows stream on.
	Transform func() func(b *flow.Batch, emit flow.Emit) error
	// Sink takes the batches of the first input, before Transform does.
	Sink flow.Sink
	// Others has a sink for each further input. They are closed before the first input is read.
	Others []flow.Sink
	// Rest is called when the input has ended and Sink is closed, for the rows that
	// have not gone on yet. It may return nil.
	Rest func() (flow.Scan, error)
	// Result is called on a blocking node after Sink is closed.
	Result func() (Source, error)
}

// Then adds a node that reads n, and others. It starts with the schema of n.
func (n *Node) Then(name string, others ...*Node) *Node {
	inputs := append([]*Node{n}, others...)
	for _, in := range inputs {
		in.seal()
	}
	return n.graph.add(&Node{Name: name, Inputs: inputs, Schema: n.Schema})
}

// Scan adds a scan of another source to the plan of n.
func (n *Node) Scan(source Source) *Node { return n.graph.scan(source) }

// Stream makes n a step with no state, whose rows have schema.
func (n *Node) Stream(schema Schema, apply func(*flow.Batch, flow.Emit) error) *Node {
	n.Schema = schema
	n.Open = func(*flow.Env) (Operator, error) { return Streaming(apply), nil }
	return n
}

// Streaming returns the operator whose workers all call apply.
func Streaming(apply func(*flow.Batch, flow.Emit) error) Operator {
	return Operator{Transform: func() func(*flow.Batch, flow.Emit) error { return apply }}
}

// seal makes n the origin of the columns that first appear in it. Only those
// that are scanned or untyped need one.
func (n *Node) seal() {
	if n.sealed {
		return
	}
	n.sealed = true
	for i := range n.Schema.Columns {
		if c := &n.Schema.Columns[i]; n.source != nil || c.Untyped != nil && c.from == nil {
			c.from = []columnID{{n.id, i}}
		}
	}
}

// ancestors returns n and the nodes whose rows stream into it, the scan last.
func (n *Node) ancestors() []*Node {
	chain := []*Node{n}
	for len(n.Inputs) > 0 {
		n = n.Inputs[0]
		chain = append(chain, n)
	}
	return chain
}

// firstScan returns the scan whose rows stream into n.
func (n *Node) firstScan() *Node {
	above := n.ancestors()
	return above[len(above)-1]
}

// MayStopEarly reports, once the plan is complete, whether the rows of n stream on to a limit.
func (n *Node) MayStopEarly() bool {
	return slices.ContainsFunc(n.graph.nodes, func(limit *Node) bool {
		above := limit.ancestors()
		between := above[:slices.Index(above, n)+1]
		return limit.Limit != nil && len(between) > 0 && !slices.ContainsFunc(between, func(n *Node) bool { return n.Holds })
	})
}
