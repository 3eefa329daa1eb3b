package plan_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// texts is a source with a morsel for each row. A name that ends in ? is untyped.
type texts struct {
	names []string
	rows  [][]string
	scans int
}

func textsOf(table string) *texts {
	lines := strings.Split(table, " / ")
	s := &texts{names: strings.Fields(lines[0])}
	for _, line := range lines[1:] {
		s.rows = append(s.rows, strings.Fields(line))
	}
	return s
}

func (s *texts) Schema() (schema plan.Schema) {
	for _, name := range s.names {
		name, untyped := strings.CutSuffix(name, "?")
		c := plan.NewColumn(name, arrow.BinaryTypes.String)
		if untyped {
			c.Untyped = new(cells.Rules)
		}
		schema.Columns = append(schema.Columns, c)
	}
	return schema
}

func (s *texts) morsel(row int) flow.Morsel {
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(s.names))
		defer b.Release()
		b.Rows, b.Last = 1, true
		for i, cell := range s.rows[row] {
			b.Cols[i] = vec.Strings(cell)
		}
		return emit(b)
	}
}

// Sample shows the first row alone.
func (s *texts) Sample(w *flow.Worker, _ bool, emit flow.Emit) error { return s.morsel(0)(w, emit) }

func (s *texts) Scan(*flow.Env, plan.Request) (flow.Scan, error) {
	s.scans++
	return &textScan{texts: s}, nil
}

type textScan struct {
	*texts
	next int
}

func (*textScan) Close() error { return nil }

func (s *textScan) Next() (flow.Morsel, error) {
	s.next++
	if s.next > len(s.rows) {
		return nil, nil
	}
	return s.morsel(s.next - 1), nil
}

// node is a step that passes its rows on, as set leaves its node.
func node(name string, set func(*plan.Node)) plan.Step {
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then(name)
		set(n)
		return n, nil
	})
}

func needing(column int, form plan.Form) plan.Step {
	return node("use", func(n *plan.Node) { _, _ = n.Need(column, form) })
}

func where(column int) plan.Step {
	return node("filter", func(n *plan.Node) {
		n.NeedText(column)
		n.Conditions, n.RowWise = []plan.Condition{{Column: column, Op: plan.Less, Values: vec.Strings("m")}}, true
	})
}

func TestPasses(t *testing.T) {
	reversed := node("reverse", func(n *plan.Node) {
		n.Schema.Columns, n.RowWise = slices.Clone(n.Schema.Columns), true
		slices.Reverse(n.Schema.Columns)
	})
	limited := node("sort", func(n *plan.Node) {
		n.OpenLimited = func(*flow.Env, int64) (plan.Operator, error) { return plan.Operator{}, nil }
	})
	for name, c := range map[string]struct {
		steps      []plan.Step
		has, lacks string
	}{
		"unused columns are skipped":       {[]plan.Step{reversed, needing(0, plan.AsText)}, "reads c / skips a, b", "parse"},
		"a type is checked after the scan": {[]plan.Step{reversed, needing(0, plan.Typed)}, "2. parse, from 1 / checks c as int64 / 3. reverse, from 2", "4. parse"},
		"a first head belongs to the scan": {[]plan.Step{plan.Head(3), needing(0, plan.AsText)}, "skips b, c / stops after 3 rows", "head"},
		"a later head stops the scan":      {[]plan.Step{reversed, plan.Head(3)}, "3. head, from 2 / stops after 3 rows", "keeps"},
		"unless a branch wants the rest":   {[]plan.Step{plan.Branch(reversed), plan.Head(3)}, "3. head, from 1 / keeps 3 rows", "stops"},
		"a node gets its reader's limit":   {[]plan.Step{limited, plan.Head(3)}, "2. sort for the first 3 rows, from 1 / 3. head", "keeps"},
		"also past the same rows":          {[]plan.Step{limited, node("select", func(n *plan.Node) { n.SameRows = true }), plan.Head(3)}, "2. sort for the first 3 rows", "keeps"},
		"unless it has another reader":     {[]plan.Step{limited, plan.Branch(reversed), plan.Head(3)}, "2. sort, from 1", "first"},
		"or a filter comes between":        {[]plan.Step{limited, where(0), plan.Head(3)}, "2. sort, from 1", "first"},
		"conditions follow their column":   {[]plan.Step{reversed, where(2)}, "may skip rows unless a < m", "unless c"},
		"but not past a head":              {[]plan.Step{reversed, plan.Head(3), where(2)}, "filter", "may skip"},
		"nor past a branch":                {[]plan.Step{plan.Branch(reversed), where(0)}, "filter", "may skip"},
		"nor past the check of a type":     {[]plan.Step{where(0), needing(2, plan.Typed)}, "parse", "may skip"},
		"nor on untyped text":              {[]plan.Step{where(2)}, "filter", "may skip"},
	} {
		source := textsOf("a b c? / x y 1")
		text, err := plan.Explain(t.Context(), source, c.steps...)
		text = strings.NewReplacer("\n   ", " / ", "\n", " / ").Replace(text)
		if err != nil || !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) || source.scans > 0 {
			t.Errorf("%s: got %v after %d scans, and\n%s", name, err, source.scans, text)
		}
	}
}

// printed is an output that keeps its rows, typed, as TYPE:VALUE.
type printed struct {
	irrevocable bool
	cells       []string
	opened      int
}

func (p *printed) Plan(in *plan.Node) (*plan.Node, error) {
	return plan.Output{Form: plan.Typed, Irrevocable: p.irrevocable, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		p.cells, p.opened = nil, p.opened+1
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error {
				for _, v := range b.Cols {
					p.cells = append(p.cells, fmt.Sprint(v.Type, ":", format.Value(v, 0)))
				}
				return nil
			}, nil
		}, func() error { return nil }), nil
	}}.Plan(in)
}

// kept is a sink that holds its batches, and a scan that gives them back.
type kept struct {
	rows [][]*vec.Vector
	next int
}

func (k *kept) sink() flow.Sink {
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		cols := make([]*vec.Vector, len(b.Cols))
		for i, v := range b.Cols {
			cols[i] = v.Clone(nil)
		}
		return func() error { k.rows = append(k.rows, cols); return nil }, nil
	}, func() error { return nil })
}

func (*kept) Close() error { return nil }

func (k *kept) Next() (flow.Morsel, error) {
	k.next++
	if k.next > len(k.rows) {
		return nil, nil
	}
	cols := k.rows[len(k.rows)-k.next]
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(0)
		defer b.Release()
		b.Rows, b.Cols = 1, cols
		return emit(b)
	}, nil
}

// backwards holds its rows, and gives them from the last.
var backwards = node("backwards", func(n *plan.Node) {
	n.Holds, n.Open = true, func(*flow.Env) (plan.Operator, error) {
		var k kept
		return plan.Operator{Sink: k.sink(), Rest: func() (flow.Scan, error) { return &k, nil }}, nil
	}
})

// besideLast adds the last row of other to every row.
func besideLast(other plan.Source) plan.Step {
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		right := in.Scan(other)
		n := in.Then("beside", right)
		n.Schema = in.Schema.With(slices.Concat(in.Schema.Columns, right.Schema.Columns))
		n.Open = func(*flow.Env) (plan.Operator, error) {
			var k kept
			op := plan.Streaming(func(b *flow.Batch, emit flow.Emit) error {
				return emit(b.With(slices.Concat(b.Cols, k.rows[len(k.rows)-1])))
			})
			op.Others = []flow.Sink{k.sink()}
			return op, nil
		}
		return n, nil
	})
}

func TestGuessesAreCheckedOnEveryInput(t *testing.T) {
	for name, c := range map[string]struct {
		table         string
		steps         []plan.Step
		irrevocable   bool
		want          string
		scans, opened int
	}{
		"a right guess":               {"n? / 1 / 2", nil, false, "int64:1 int64:2", 1, 1},
		"a wrong guess":               {"n? / 1 / 2.5", nil, false, "float64:1 float64:2.5", 2, 2},
		"no guess for a pipe":         {"n? / 1 / 2.5", nil, true, "float64:1 float64:2.5", 2, 1},
		"unless the rows are held":    {"n? / 1 / 2", []plan.Step{backwards}, true, "int64:2 int64:1", 1, 1},
		"a wrong guess on held rows":  {"n? / 1 / 2.5", []plan.Step{backwards}, true, "float64:2.5 float64:1", 2, 2},
		"a head after held rows":      {"n? / 1 / 2 / 3", []plan.Step{backwards, plan.Head(1)}, false, "int64:3", 1, 1},
		"a head before held rows":     {"n? / 1 / 2 / x", []plan.Step{plan.Head(2), backwards}, false, "int64:2 int64:1", 2, 1},
		"a wrong guess on the second": {"n? / 1", []plan.Step{besideLast(textsOf("m? / 1 / 2.5"))}, false, "int64:1 float64:2.5", 2, 2},
	} {
		eachWay(t, func(ctx context.Context) {
			source, out := textsOf(c.table), &printed{irrevocable: c.irrevocable}
			err := plan.Run(ctx, source, append(c.steps, out)...)
			if got := strings.Join(out.cells, " "); err != nil || got != c.want || source.scans != c.scans || out.opened != c.opened {
				t.Fatalf("%s: got %v and %s, after %d scans and %d openings", name, err, got, source.scans, out.opened)
			}
		})
	}
}

func TestALimitReachesTheOperator(t *testing.T) {
	var got int64
	limited := node("sort", func(n *plan.Node) {
		n.OpenLimited = func(_ *flow.Env, rows int64) (plan.Operator, error) {
			got = rows
			return plan.Operator{}, nil
		}
	})
	if err := plan.Run(t.Context(), textsOf("a / x"), limited, plan.Head(3)); err != nil || got != 3 {
		t.Errorf("got %v and the limit %d", err, got)
	}
}

func TestRowsThatAreNotDataStopOnlyAggregates(t *testing.T) {
	total := errors.New("a total")
	marking := node("mark", func(n *plan.Node) {
		n.Stream(n.Schema, func(b *flow.Batch, emit flow.Emit) error {
			b.NotData = total
			return emit(b)
		})
	})
	for _, aggregates := range []bool{false, true} {
		err := plan.Run(t.Context(), textsOf("a / x"), marking, node("sum", func(n *plan.Node) { n.Aggregates = aggregates }))
		if errors.Is(err, total) != aggregates {
			t.Errorf("with Aggregates %v, got %v", aggregates, err)
		}
	}
}
