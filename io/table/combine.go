package table

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// combine makes one schema of the columns of the files.
func (in *Input) combine(ctx context.Context, opts ReadOptions) error {
	in.schema = plan.Schema{}
	in.files = slices.DeleteFunc(slices.Clone(in.all), func(f *file) bool { return len(f.columns) == 0 })
	if err := in.checkEmpty(); err != nil || len(in.files) == 0 {
		return err
	}
	addHiveColumns(in.files, opts.CSV)
	names := matchNames(in.files)
	in.schema.Text = opts.CSV.ForCutText(in.optionNames(names))
	declared := csv.ReadOptions{Types: opts.CSV.Types}.Declared(names)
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
	in.schema.Headerless = !slices.ContainsFunc(in.files, func(f *file) bool { return !f.source.Schema().Headerless })
	if first := in.files[0]; len(in.files) == 1 && len(opts.Select) == 0 && len(first.constants) == 0 {
		in.schema.Metadata = first.source.Schema().Metadata // It describes one file's rows and columns.
	}
	in.schema.Columns = make([]plan.Column, len(names))
	saved := savedTypes(opts.CSV.Schema)
	for i, name := range names {
		asText := saved[name] == cast.TypeName(arrow.BinaryTypes.String)
		if rules := declared[name]; rules != nil {
			asText = vec.IsString(rules.Declared)
		}
		if in.schema.Columns[i], err = in.merge(i, asText); err != nil {
			return err
		}
		in.schema.Columns[i].DeclaredText = asText || opts.CSV.AllText && vec.IsString(in.schema.Columns[i].Type)
	}
	for i, f := range in.files {
		f.number = i
		if len(in.files) > 1 {
			in.schema.Files = append(in.schema.Files, plan.File{Name: f.Name, Rules: f.rules})
		}
	}
	return in.pinTypes(saved, declared)
}

// An emptyError says that no input holds anything.
type emptyError struct{ error }

func (e emptyError) Unwrap() error { return e.error }

// checkEmpty refuses an input that holds nothing, which is what a failed program
// leaves. One that a folder or glob gave is passed over if others have columns:
// Spark and Hadoop write such files for tasks with no rows.
func (in *Input) checkEmpty() error {
	for _, f := range in.all {
		switch {
		case f.empty && f.Named && len(in.files) > 0:
			return fault.At(fault.Place{File: f.Name}, "", "it is empty; check what wrote it, or leave it out (a folder or a glob in quotes passes over empty files)")
		case f.empty && len(in.files) == 0:
			return emptyError{fault.At(fault.Place{File: f.Name}, "", "it is empty; check what wrote it")}
		case f.text != nil && len(in.files) == 0 && !in.skipsLines:
			return emptyError{fault.At(fault.Place{File: f.Name}, "", "it has no header and no rows; check what wrote it")}
		}
	}
	return nil
}

// notePassedOver tells of the files that gave no columns.
func (in *Input) notePassedOver(env *flow.Env) {
	var empty []*file
	for _, f := range in.all {
		switch {
		case f.text == nil || len(f.columns) > 0:
		case in.skipsLines && !f.empty:
			env.Notef("%s has no header after the lines that --skip passes over, and gave no rows", storage.Display(f.Name))
		default:
			empty = append(empty, f)
		}
	}
	if len(empty) == 1 {
		env.Notef("passed over the empty file %s", storage.Display(empty[0].Name))
	} else if len(empty) > 1 {
		env.Notef("passed over %d empty files, such as %s", len(empty), storage.Display(empty[0].Name))
	}
}

// addHiveColumns gives files a column for each key of their Hive folders. A column in the file itself wins.
func addHiveColumns(files []*file, opts csv.ReadOptions) {
	keys := hive.FindKeys(stored(files))
	if len(keys) == 0 {
		return
	}
	names := files[0].source.Schema().Names()
	for _, key := range keys {
		if !slices.Contains(names, key.Name) {
			names = append(names, key.Name)
		}
	}
	declared := opts.Declared(names)
	for _, key := range keys {
		rules := declared[key.Name]
		if rules == nil {
			rules = timeRules(key, opts.ForCutText(nil))
		}
		values := key.Values(rules != nil)
		for _, f := range files {
			if value := values[f.File]; value != nil && !slices.ContainsFunc(f.columns, func(c plan.Column) bool { return c.Name == key.Name }) {
				f.addConstant(key.Name, value)
				f.columns[len(f.columns)-1].Untyped = rules
			}
		}
	}
}

// timeRules returns rules for a key of text that has dates or times, so that it is
// not ordered as text. It returns nil for any other key.
func timeRules(key *hive.Key, options plan.TextOptions) *cells.Rules {
	rules, _ := options.For(key.Name, "", nil)
	rules.Source.Name, rules.Verbatim = key.Name, true
	if !key.IsText() || !cells.Observed(vec.Strings(key.Texts()...), rules).LookLikeTimes() {
		return nil
	}
	return rules
}

// matchNames returns the names of all files as first seen, and sets their from.
// If a typed file repeats a name, its nth such column is matched with the nth of the others.
func matchNames(files []*file) []string {
	var names []string
	places := map[string][]int{}
	for _, f := range files {
		f.from = slices.Repeat([]int{-1}, len(names))
		for j, c := range f.columns {
			if free := slices.IndexFunc(places[c.Name], func(i int) bool { return f.from[i] < 0 }); free >= 0 {
				f.from[places[c.Name][free]] = j
				continue
			}
			places[c.Name] = append(places[c.Name], len(names))
			names, f.from = append(names, c.Name), append(f.from, j)
		}
	}
	for _, f := range files {
		f.from = append(f.from, slices.Repeat([]int{-1}, len(names)-len(f.from))...)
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
		for _, f := range in.files {
			f.from = append(f.from, len(f.columns))
			f.addConstant(name, vec.Strings(strings.ToValidUTF8(f.Path, string(utf8.RuneError))))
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
	for _, f := range in.files {
		f.from = columns.Pick(f.from, positions)
	}
	return columns.Pick(names, positions)
}

func (in *Input) checkComplete(names []string) error {
	for _, f := range in.files {
		if i := slices.Index(f.from, -1); i >= 0 {
			return fault.At(fault.Place{File: f.Name}, "", "there is no column %s, which %s has; --union fills it with nulls, or --select can leave it out",
				fault.Quote(names[i]), storage.Display(in.holder(i).Name))
		}
	}
	return nil
}

// holder returns the first file that has column i.
func (in *Input) holder(i int) *file {
	return in.files[slices.IndexFunc(in.files, func(f *file) bool { return f.from[i] >= 0 })]
}
