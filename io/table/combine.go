package table

import (
	"context"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// combine makes one schema of the columns of the parts.
func (in *Input) combine(ctx context.Context, opts ReadOptions) error {
	in.parts = slices.DeleteFunc(slices.Clone(in.all), func(p *part) bool { return len(p.columns) == 0 })
	if err := in.checkEmpty(); err != nil || len(in.parts) == 0 {
		return err
	}
	addHiveColumns(ctx, in.parts, opts.CSV)
	names := matchNames(in.parts)
	if err := opts.CSV.CheckColumns(names); err != nil {
		return err
	}
	declared := declaredRules(ctx, names, csv.ReadOptions{Types: opts.CSV.Types})
	names, err := in.followSaved(names, opts)
	if err != nil {
		return err
	}
	if names, err = in.choose(names, opts); err != nil {
		return err
	}
	if !opts.Union {
		if err := in.checkComplete(names); err != nil {
			return err
		}
	}
	if err := in.settleBesideTyped(ctx, len(names)); err != nil {
		return err
	}
	in.schema.Headerless = !slices.ContainsFunc(in.parts, func(p *part) bool { return !p.source.Schema().Headerless })
	if first := in.parts[0]; len(in.parts) == 1 && len(opts.Select) == 0 && len(first.constants) == 0 {
		in.schema.Metadata = first.source.Schema().Metadata // It describes one file's rows and columns.
	}
	in.schema.Columns = make([]plan.Column, len(names))
	for i := range names {
		if in.schema.Columns[i], err = in.merge(i); err != nil {
			return err
		}
	}
	return in.pinTypes(opts.CSV.Schema, declared)
}

// checkEmpty refuses an input that holds nothing, which is what a failed program
// leaves. One that a folder or glob gave is passed over if others have columns:
// Spark and Hadoop write such files for tasks with no rows.
func (in *Input) checkEmpty() error {
	for _, p := range in.all {
		switch {
		case p.empty && p.named && len(in.parts) > 0:
			return fault.At(fault.Place{File: p.name}, "", "it is empty; check what wrote it, or leave it out (a folder or a glob in quotes passes over empty files)")
		case p.empty && len(in.parts) == 0:
			return fault.At(fault.Place{File: p.name}, "", "it is empty; check what wrote it")
		case p.text != nil && len(in.parts) == 0 && !in.skipsLines:
			return fault.At(fault.Place{File: p.name}, "", "it has no header and no rows; check what wrote it")
		}
	}
	return nil
}

// notePassedOver tells of the files that gave no columns.
func (in *Input) notePassedOver(env *flow.Env) {
	var empty []*part
	for _, p := range in.all {
		switch {
		case p.text == nil || len(p.columns) > 0:
		case in.skipsLines && !p.empty:
			env.Notef("%s has no header after the lines that --skip passes over, and gave no rows", shown(p.name))
		default:
			empty = append(empty, p)
		}
	}
	if len(empty) == 1 {
		env.Notef("passed over the empty file %s", shown(empty[0].name))
	} else if len(empty) > 1 {
		env.Notef("passed over %d empty files, such as %s", len(empty), shown(empty[0].name))
	}
}

// matchNames returns the names of all parts as first seen, and sets their from.
// A name that a typed file repeats is matched by its turn.
func matchNames(parts []*part) []string {
	var names []string
	places := map[string][]int{}
	for _, p := range parts {
		p.from = slices.Repeat([]int{-1}, len(names))
		for j, c := range p.columns {
			if turn := slices.IndexFunc(places[c.Name], func(i int) bool { return p.from[i] < 0 }); turn >= 0 {
				p.from[places[c.Name][turn]] = j
				continue
			}
			places[c.Name] = append(places[c.Name], len(names))
			names, p.from = append(names, c.Name), append(p.from, j)
		}
	}
	for _, p := range parts {
		p.from = append(p.from, slices.Repeat([]int{-1}, len(names)-len(p.from))...)
	}
	return names
}

// choose adds the source column, which a selection may place but not drop, and
// narrows the table to the selection.
func (in *Input) choose(names []string, opts ReadOptions) ([]string, error) {
	if name := opts.SourceColumn; name != "" {
		if slices.Contains(names, name) {
			return nil, fault.Usagef("--source-col: the input already has a column %s; choose another name", fault.Quote(name))
		}
		names = append(names, name)
		for _, p := range in.parts {
			p.from = append(p.from, len(p.columns))
			p.addConstant(name, vec.Strings(validText(p.path)))
		}
	}
	if len(opts.Select) == 0 {
		return names, nil
	}
	chosen, err := columns.Resolve(names, opts.Select)
	if err != nil {
		return nil, fault.Usagef("--select: %v", err)
	}
	if opts.SourceColumn != "" && !slices.Contains(chosen, len(names)-1) {
		chosen = append(chosen, len(names)-1)
	}
	return in.keep(names, chosen), nil
}

// keep narrows the table to the columns at positions, and returns their names.
func (in *Input) keep(names []string, positions []int) []string {
	for _, p := range in.parts {
		p.from = columns.Pick(p.from, positions)
	}
	return columns.Pick(names, positions)
}

func (in *Input) checkComplete(names []string) error {
	for _, p := range in.parts {
		if i := slices.Index(p.from, -1); i >= 0 {
			return fault.At(fault.Place{File: p.name}, "", "there is no column %s, which %s has; --union fills it with nulls, or --select can leave it out",
				fault.Quote(names[i]), shown(in.holder(i).name))
		}
	}
	return nil
}

// holder returns the first part that has column i.
func (in *Input) holder(i int) *part {
	return in.parts[slices.IndexFunc(in.parts, func(p *part) bool { return p.from[i] >= 0 })]
}
