package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashjoin"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// JoinOptions are the options of Join.
type JoinOptions struct {
	// On are the keys. Each names columns that both sides have, or is LEFT=RIGHT.
	On []string
	// Columns are the right columns to add; by default, all but the keys.
	Columns []string
	// How is left (the default), inner, full, semi or anti.
	How string
	// Many gives a row for each match. Without it, a second match is an error.
	Many bool
	// Prefix goes before the name of every added column.
	Prefix string
}

// Join adds to each left row the columns of the right row that has its key.
//
//	id    n       id  name                  id    n  name
//	2     5       1   Ann    -- on id ->    2     5  Bob
//	7     6       2   Bob                   7     6  null
//	null  8                                 null  8  null
//
// Rows keep the left order, and null keys match nothing. Two keys from CSV match
// as written, and others by value. The right side is read first, and is the one
// that is kept in memory or spilled. The caller releases all three readers.
func Join(ctx context.Context, left, right array.RecordReader, options JoinOptions) (array.RecordReader, error) {
	if _, err := options.StepWith(nil); err != nil {
		return nil, fault.Respell(ctx, err)
	}
	return plan.ChainWith(ctx, left, right, options.StepWith)
}

var joinKinds = map[string]hashjoin.Kind{
	"left": hashjoin.Left, "inner": hashjoin.Inner, "full": hashjoin.Full, "semi": hashjoin.Semi, "anti": hashjoin.Anti,
}

// StepWith checks the options, and returns the join with right as a step, for
// plan.Run. Right must be fit to be scanned more than once; see plan.SourceOf.
func (o JoinOptions) StepWith(right plan.Source) (plan.Step, error) {
	o.How = cmp.Or(o.How, "left")
	kind, known := joinKinds[o.How]
	switch {
	case len(o.On) == 0:
		return nil, fault.Usagef("join needs its keys: --on COLUMNS")
	case !known:
		return nil, fault.Usagef("--how cannot be %s; it takes left, inner, full, semi or anti", fault.Quote(o.How))
	case kind.Filters() && (len(o.Columns) > 0 || o.Prefix != ""):
		return nil, fault.Usagef("--how %s only chooses rows and adds no columns, so it takes neither -c nor --prefix", o.How)
	}
	return plan.StepFunc(func(left *plan.Node) (*plan.Node, error) { return o.plan(left, left.Scan(right), kind) }), nil
}

func (o JoinOptions) plan(left, right *plan.Node, kind hashjoin.Kind) (*plan.Node, error) {
	if text := right.Schema.Text; text != nil {
		if err := text.Check(nil); err != nil {
			return nil, fmt.Errorf("on the right side: %w", err)
		}
	}
	leftKeys, rightKeys, err := o.keys(left.Schema, right.Schema)
	if err != nil {
		return nil, err
	}
	config := hashjoin.Config{Kind: kind, Many: o.Many}
	if len(o.Columns) > 0 {
		if config.Added, err = resolve(right.Schema, "-c", o.Columns); err != nil {
			return nil, err
		}
	} else if !kind.Filters() {
		config.Added = otherData(right.Schema, rightKeys)
	}
	n := left.Then("join", right)
	n.Details, n.RowWise = o.How+" "+joined("on", o.On), kind.Filters()
	out := slices.Clone(left.Schema.Columns)
	for i := range leftKeys {
		key, err := bindJoinKey(n, leftKeys[i], rightKeys[i], kind == hashjoin.Full)
		if err != nil {
			return nil, err
		}
		config.Left.Keys, config.Right.Keys = append(config.Left.Keys, key.left), append(config.Right.Keys, key.right)
		if kind == hashjoin.Full {
			out[leftKeys[i]] = key.merged
		}
	}
	for i := range out {
		out[i].Nullable = out[i].Nullable || kind == hashjoin.Full
	}
	added, typed, err := o.addedColumns(n, config.Added)
	if err != nil {
		return nil, err
	}
	if !kind.Filters() {
		n.Schema = left.Schema.With(append(out, added...))
	}
	n.Schema.RowsDropped = n.Schema.RowsDropped || kind != hashjoin.Full
	config.Left.Schema, config.Right.Schema, config.Typed = left.Schema, right.Schema, typed
	n.Open = func(env *flow.Env) (plan.Operator, error) { return hashjoin.New(env, config), nil }
	return n, nil
}

// keys returns the positions of the keys on each side.
func (o JoinOptions) keys(left, right plan.Schema) (leftKeys, rightKeys []int, err error) {
	for _, item := range o.On {
		leftSpec, rightSpec := splitKey(item, left.Names())
		own, err := resolve(left, "--on, on the left side", []string{leftSpec})
		if err != nil {
			return nil, nil, err
		}
		specs := []string{rightSpec}
		if leftSpec == item {
			specs = columns.Pick(left.Names(), own)
		}
		other, err := resolve(right, "--on, on the right side", specs)
		if err != nil && leftSpec == item {
			return nil, nil, fmt.Errorf("%w; a key with two names is written LEFT=RIGHT", err)
		} else if err != nil {
			return nil, nil, err
		}
		if len(own) != len(other) || len(own) == 0 {
			return nil, nil, fault.Usagef("--on %s chooses %d columns on the left side and %d on the right", fault.Quote(item), len(own), len(other))
		}
		leftKeys, rightKeys = append(leftKeys, own...), append(rightKeys, other...)
	}
	return leftKeys, rightKeys, nil
}

// splitKey cuts LEFT=RIGHT. A name may have an = of its own.
func splitKey(item string, leftNames []string) (left, right string) {
	left, right = item, item
	for at := len(item) - 1; at >= 0 && !slices.Contains(leftNames, left); at-- {
		if item[at] == '=' {
			left, right = item[:at], item[at+1:]
		}
	}
	return left, right
}

// addedColumns returns the right columns at positions as the result has them, and those
// of them that have to be given their types at once.
func (o JoinOptions) addedColumns(n *plan.Node, positions []int) (added []plan.Column, typed map[int]plan.Arg, err error) {
	left, typed, taken := n.Inputs[0].Schema, map[int]plan.Arg{}, map[string]bool{}
	for _, c := range left.Columns {
		taken[c.Name] = true
	}
	for _, position := range positions {
		c := n.Inputs[1].Schema.Columns[position]
		// The type of text that a later step cut out would take a second scan of the left side.
		if c.Untyped != nil && left.Text == nil {
			if typed[position], err = n.NeedOf(c, position, plan.Typed); err != nil {
				return nil, nil, err
			}
			c = plan.Column{Field: typed[position].Field}
		}
		if c.Type.ID() == arrow.RUN_END_ENCODED {
			c.Type = vec.ValueType(c.Type)
		}
		c.Field = meaning.Derived(c.Field)
		c.Name, c.Nullable = o.Prefix+c.Name, true
		switch {
		case taken[c.Name] && o.Prefix == "":
			return nil, nil, fault.Usagef("both sides have a column %s; tell them apart with --prefix TEXT, choose others with -c, or add it to --on", fault.Quote(c.Name))
		case taken[c.Name]:
			return nil, nil, fault.Usagef("two columns would be named %s; choose another --prefix", fault.Quote(c.Name))
		}
		added = append(added, c)
	}
	return added, typed, nil
}
