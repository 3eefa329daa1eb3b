package plan

import (
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An Output is a step that gives every column to a sink, and passes its input on.
type Output struct {
	// Details and Irrevocable are those of its node.
	Details     string
	Irrevocable bool
	// Form is Typed, or AsText for a sink that prints.
	Form Form
	// Open returns a sink for batches of schema, which has no untyped column.
	Open func(env *flow.Env, schema Schema) (flow.Sink, error)
}

// Plan implements Step.
func (o Output) Plan(in *Node) (*Node, error) {
	_, err := o.node(in)
	return in, err
}

func (o Output) node(in *Node) (*Node, error) {
	n := in.Then("write")
	args, err := n.NeedEach(columns.Others(len(in.Schema.Columns)), o.Form)
	sameRows := in.id == 0 && in.graph.stage.first && in.Limit == nil
	n.Schema = SchemaOf(meaning.Gather(Schema{Columns: args.Columns()}.fields(), in.Schema.Metadata, sameRows))
	n.Details, n.Irrevocable, n.Schema.Headerless = o.Details, o.Irrevocable, in.Schema.Headerless
	n.Open = func(env *flow.Env) (Operator, error) {
		sink, err := o.Open(env, n.Schema)
		return Operator{Sink: argSink{sink, args}}, err
	}
	return n, err
}

// An argSink gives its sink the columns of args.
type argSink struct {
	flow.Sink
	args Args
}

func (s argSink) Worker() func(*flow.Batch) (flow.Part, error) {
	prepare := s.Sink.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		cols, err := s.args.Of(b)
		if err != nil {
			return nil, err
		}
		return prepare(b.With(cols))
	}
}

// Head returns a step that passes on the first rows rows. Reading stops there,
// unless an earlier output needs the rest.
func Head(rows int64) Step { return head(rows) }

type head int64

func (h head) Plan(in *Node) (*Node, error) {
	n := in.Then("head")
	n.Limit = new(int64(h))
	return n, nil
}
