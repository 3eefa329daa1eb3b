package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Explain returns the plan as text, a numbered node at a time, with what each
// reads and skips. It reads only samples, so the types of text are guesses.
func Explain(ctx context.Context, source Source, steps ...Step) (string, error) {
	var e explainer
	err := dryRun(ctx, newStage(source, steps), nil, func(g *graph, err error) error {
		if err != nil {
			return err
		}
		e.stage(g, 0)
		return g.checkTextOptions()
	})
	return e.String(), err
}

// Reads marks the columns of source that steps read, if all their result is used. It runs nothing.
func Reads(ctx context.Context, source Source, steps ...Step) (used []bool, err error) {
	err = dryRun(ctx, newStage(source, steps), Output{Form: AsText}, func(g *graph, err error) error {
		if err == nil {
			used = g.rewrite()[0].request.Used
		}
		return err
	})
	return used, err
}

type explainer struct {
	strings.Builder
	count int
}

// stage describes a graph. If it reads the result of an earlier node, that has the number from.
func (e *explainer) stage(g *graph, from int) {
	p, numbers := g.rewrite(), map[*Node]int{}
	for _, n := range p {
		if n.id == 0 && from > 0 && n.Limit == nil {
			numbers[n] = from
			continue
		}
		e.count++
		numbers[n] = e.count
		var inputs []string
		for _, in := range n.Inputs {
			inputs = append(inputs, strconv.Itoa(numbers[in]))
		}
		if n.id == 0 && from > 0 {
			n.Name, n.source, inputs = "head", nil, []string{strconv.Itoa(from)}
		}
		e.node(n, inputs)
	}
	for _, n := range p {
		if !n.Blocking || len(n.next) == 0 {
			continue
		}
		if next, err := g.after(n, expected{n.Schema}).build(g.env, nil); err == nil {
			e.stage(next, numbers[n])
		} else {
			fmt.Fprintf(&e.Builder, "the steps after %d are planned when its result is known\n", numbers[n])
		}
	}
}

func (e *explainer) node(n *Node, inputs []string) {
	title := strings.TrimSpace(n.Name + " " + n.Details)
	if named, ok := n.source.(fmt.Stringer); ok {
		title += " " + named.String()
	}
	if len(inputs) > 0 {
		title += ", from " + strings.Join(inputs, " and ")
	}
	fmt.Fprintf(&e.Builder, "%d. %s\n", e.count, title)
	if n.source != nil {
		e.request(n)
	}
	if n.Limit != nil {
		verb := "keeps"
		if n.stops {
			verb = "stops after"
		}
		fmt.Fprintf(&e.Builder, "   %s %d rows\n", verb, *n.Limit)
	}
	var needs, guesses []string
	for _, need := range n.Needs {
		if need.guess != nil {
			needs = append(needs, fmt.Sprintf("%s (%s)", shownName(need.Name), need.Form))
		} else {
			needs = append(needs, shownName(need.Name))
		}
	}
	for _, c := range n.parsed {
		guesses = append(guesses, c.describe(n.Schema))
	}
	e.list("needs", slices.Compact(needs))
	e.list("checks", guesses)
}

// request describes what a scan asks of its source.
func (e *explainer) request(n *Node) {
	var read, skipped, conditions []string
	for i, c := range n.Schema.Columns {
		if fields := n.request.Fields[i]; fields != nil {
			for _, path := range fields {
				read = append(read, shownName(c.Name+"."+strings.Join(path, ".")))
			}
		} else if n.request.Used[i] {
			read = append(read, shownName(c.Name))
		} else {
			skipped = append(skipped, shownName(c.Name))
		}
	}
	for _, c := range n.request.Conditions {
		conditions = append(conditions, c.describe(n.Schema))
	}
	e.list("reads", read)
	e.list("skips", skipped)
	e.list("may skip rows unless", conditions)
}

func (e *explainer) list(label string, items []string) {
	const shown = 12
	if len(items) > shown {
		items = append(items[:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	if len(items) > 0 {
		fmt.Fprintf(&e.Builder, "   %s %s\n", label, strings.Join(items, ", "))
	}
}

// shownName quotes a name unless it is one plain word.
func shownName(name string) string {
	if quoted := fault.Quote(name); name == "" || quoted != `"`+name+`"` || strings.ContainsAny(name, " ,") {
		return quoted
	}
	return name
}

func (c parsedColumn) describe(schema Schema) string {
	made := c.guesses[len(c.guesses)-1]
	kind := cast.TypeName(made.plan.Type)
	if made.form == Numbers && !made.plan.IsDeclared() {
		kind = "numbers"
	} else if made.blind && !made.certain {
		kind = "the type of its values"
	}
	return shownName(schema.Columns[c.id.position].Name) + " as " + kind
}

func (c Condition) describe(schema Schema) string {
	words := []string{shownName(schema.Columns[c.Column].Name), string(c.Op)}
	for row := 0; c.Values != nil && row < c.Values.Rows(); row++ {
		words = append(words, shownName(format.Value(c.Values, row)))
	}
	return strings.Join(words, " ")
}

// expected stands for the result of a blocking node that has not run.
type expected struct{ schema Schema }

func (e expected) Schema() Schema { return e.schema }

func (expected) Scan(*flow.Env, Request) (flow.Scan, error) {
	return nil, errors.New("a plan that is only explained has no rows")
}
