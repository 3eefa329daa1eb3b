package kernels

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// SelectOptions are the options of Select. All name columns as the input does.
type SelectOptions struct {
	// Columns are kept, in this order; by default all are. Drop are then left out.
	Columns, Drop []string
	// Rename has each change as OLD=NEW.
	Rename []string
	// Cast has each change as COLUMNS=TYPE. A value that it would change is an error.
	Cast []string
}

// Select chooses, orders, renames and casts columns.
func Select(ctx context.Context, in array.RecordReader, options SelectOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o SelectOptions) Step() (plan.Step, error) {
	if len(o.Columns)+len(o.Drop)+len(o.Rename)+len(o.Cast) == 0 {
		return nil, fault.Usagef("select needs -c, --drop, --rename or --cast")
	}
	for _, change := range o.Rename {
		if !strings.Contains(change, "=") {
			return nil, fault.Usagef("--rename takes OLD=NEW, and not %s", fault.Quote(change))
		}
	}
	for _, change := range o.Cast {
		if _, _, err := parseCast(change); err != nil {
			return nil, err
		}
	}
	return plan.StepFunc(o.plan), nil
}

func parseCast(change string) (specs []string, t arrow.DataType, err error) {
	at := strings.LastIndexByte(change, '=')
	if at <= 0 {
		return nil, nil, fault.Usagef("--cast takes COLUMN=TYPE, and not %s", fault.Quote(change))
	}
	specs, badList := columns.Split(change[:at])
	t, err = cast.ParseType(change[at+1:])
	return specs, t, cmp.Or(badList, err)
}

func (o SelectOptions) plan(input *plan.Node) (*plan.Node, error) {
	n, in := input.Then("select"), input.Schema
	n.Details, n.RowWise = joined("", o.Columns)+joined("without", o.Drop)+joined("renaming", o.Rename)+joined("casting", o.Cast), true
	kept, badColumn := resolve(in, "-c", o.Columns)
	dropped, badDrop := resolve(in, "--drop", o.Drop)
	all := slices.Clone(in.Columns)
	n.SameRows = true
	if err := cmp.Or(badColumn, badDrop, o.rename(in, all)); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(dropped, func(i int) bool { return all[i].IsImplied() }); i >= 0 {
		return nil, fault.Usagef("--drop: %s is a field of a struct; flatten that first", fault.Quote(all[dropped[i]].Name))
	}
	if len(o.Columns) == 0 {
		kept = columns.Others(len(all))
	}
	kept = slices.DeleteFunc(kept, func(i int) bool { return slices.Contains(dropped, i) })
	if len(kept) == 0 {
		return nil, fault.Usagef("select leaves no column")
	}
	conversions := make([]columnReader, len(all))
	for _, change := range o.Cast {
		specs, t, _ := parseCast(change) // Step has checked it.
		chosen, err := resolve(in, "--cast", specs)
		if err != nil {
			if renamed, stillUnknown := resolve(in.With(all), "", specs); stillUnknown == nil {
				chosen, err = renamed, nil
			}
		}
		for nth := 0; nth < len(chosen) && err == nil; nth++ {
			i := chosen[nth]
			conversions[i], err = bindCast(n, i, t)
			all[i] = plan.NewColumn(all[i].Name, t)
		}
		if err != nil {
			return nil, err
		}
	}
	out := in.With(plan.Chosen(columns.Pick(all, kept)))
	return n.Stream(out, func(b *flow.Batch, emit flow.Emit) error {
		cols := columns.Pick(b.Cols, kept)
		for place, i := range kept {
			if conversions[i] != nil {
				var err error
				if cols[place], err = conversions[i](b); err != nil {
					return err
				}
			}
		}
		return emit(b.With(cols))
	}), checkNames(out.Columns, "--rename one of them")
}

// rename changes the names in all. An old name may hold an equals sign, so each is tried.
func (o SelectOptions) rename(in plan.Schema, all []plan.Column) error {
	finder := columns.NewFinder(in.Names())
	for _, change := range o.Rename {
		var err error
		for at := strings.LastIndexByte(change, '='); at >= 0; at = strings.LastIndexByte(change[:at], '=') {
			var i int
			if i, err = finder.One(change[:at]); err == nil {
				all[i].Name = change[at+1:]
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// zoneHint is for times of which only some have a zone, which select --cast does not settle.
const zoneHint = "first add or remove a zone, with timezone('ZONE', COLUMN) in derive"

func bindCast(n *plan.Node, i int, t arrow.DataType) (columnReader, error) {
	c, form := n.Inputs[0].Schema.Columns[i], plan.Typed
	if vec.LayoutOf(t) == vec.Text {
		form = plan.AsText
	}
	arg, err := n.Need(i, form)
	if err == nil && arg.ParsePlan != nil {
		err = arg.ParsePlan.Doubt(c.Name)
	}
	if err != nil {
		return nil, err
	}
	parses := vec.IsString(arg.Type) && vec.LayoutOf(t) != vec.Text && cells.CheckDeclared(t) == nil
	if !parses && !cast.Possible(arg.Type, t) {
		hint := "choose another type, such as text"
		if cast.OnlyOneHasZone(arg.Type, t) {
			hint = zoneHint
		}
		return nil, fault.At(fault.Place{}, c.Name, "values of the type %s cannot be cast to %s; %s", cast.TypeName(arg.Type), cast.TypeName(t), hint)
	}
	parse := cells.Declared(t, c.Untyped)
	return converting(arg.Of, c.Name, func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		var err error
		switch {
		case parses:
			return parseText(a, v, parse)
		case expr.CastsByDigits(arg.ParsePlan, t):
			v, err = expr.CastByDigits(a, v, t, false)
		default:
			v, err = cast.Exact(a, v, t)
		}
		return v, fault.WithHint(err, "cast to a type that holds it, or filter the row out first")
	}), nil
}
