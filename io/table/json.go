package table

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// isJSON reports whether a file with this head is JSON. Unless its name or
// --json-path says so, a delimiter among the options says that it is not.
func isJSON(f *storage.File, head []byte, opts ReadOptions) (bool, error) {
	extension, _ := extensionOf(f.Name)
	named := slices.Contains([]string{"json", "jsonl", "ndjson"}, extension)
	if !named && opts.JSON.Path == "" && (opts.CSV.Delimiter != 0 || opts.CSV.LongDelimiter != "") {
		return false, nil
	}
	if isUTF16 := startsWith(head, "\xff\xfe") || startsWith(head, "\xfe\xff"); isUTF16 && json.Detect(bytes.ReplaceAll(head[2:], []byte{0}, nil), named) {
		return false, fault.At(fault.Place{File: f.Name}, "", "this is JSON in UTF-16, and JSON is read as UTF-8; convert it first, as with iconv -f utf-16 -t utf-8")
	}
	return json.Detect(head, named && !isBinary(head)), nil
}

// jsonInput is the JSON files of an Input, with what it takes to combine them again when their schema changes.
type jsonInput struct {
	*json.Table
	files []*file
	opts  ReadOptions
}

// combineAll is combineWithHeaders, after a guess at the schema of any JSON files.
// It proves the guess if they are not alone, or if the options do not fit it.
func (in *Input) combineAll(ctx context.Context, opts ReadOptions) (*Input, error) {
	files := slices.DeleteFunc(slices.Clone(in.all), func(f *file) bool { return !f.isJSON })
	if len(files) == 0 && opts.JSON.Path != "" && !in.all[0].empty {
		return in, fault.Usagef("--json-path is for JSON, and %s is not; leave it out", storage.Display(in.all[0].Name))
	} else if len(files) == 0 {
		return in.combineWithHeaders(ctx, opts)
	}
	inputs := make([]json.Input, len(files))
	for i, f := range files {
		inputs[i] = f.Input()
	}
	table, err := json.NewTable(ctx, inputs, opts.JSON, in.sharedWithJSON(opts))
	if err != nil {
		return in, err
	}
	in.json = &jsonInput{table, files, opts}
	if !slices.ContainsFunc(in.all, func(f *file) bool { return !f.isJSON && !f.empty }) {
		if in.json.describe() == nil && in.combine(ctx, opts) == nil && in.schema.Text.Check(nil) == nil {
			return in, nil
		}
	}
	env := flow.NewEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	if _, err := in.json.prove(env, plan.AllRows); err != nil {
		return in, err
	}
	return in.combineWithHeaders(ctx, opts)
}

func (in *Input) sharedWithJSON(opts ReadOptions) json.SharedOptions {
	o := opts.CSV
	shared := json.SharedOptions{AllText: o.AllText}
	o.AllText = false
	shared.Text = o.ForCutText(nil)
	if o.BadRow != nil {
		shared.BadRow = func(place fault.Place, reason, text string) error {
			return o.BadRow(csv.BadRow{File: place.File, Line: place.Line, Reason: reason, Text: text})
		}
	}
	if o.Schema == nil {
		return shared
	}
	added := []string{opts.SourceColumn}
	for _, key := range hive.FindKeys(stored(in.all)) {
		added = append(added, key.Name)
	}
	for _, c := range o.Schema.Columns {
		if !slices.Contains(added, c.Name) {
			shared.Saved, added = append(shared.Saved, arrow.Field{Name: c.Name, Type: json.ParseType(c.Type)}), append(added, c.Name)
		}
	}
	return shared
}

// describe gives the files the columns of the table's present schema.
func (j *jsonInput) describe() error {
	for i, f := range j.files {
		*f = *f.with(plan.WithFields(j.Source(i), j.opts.Select))
	}
	if first := j.files[0]; len(first.columns) == 0 {
		return emptyError{fault.At(fault.Place{File: first.Name}, "", "it has no row with a key, and so no columns; check what wrote it, or name its columns with --schema")}
	}
	return nil
}

func (j *jsonInput) prove(env *flow.Env, rows int64) (plan.SchemaChange, error) {
	change, err := j.Prove(env, rows)
	for i := 0; i < len(j.files) && err != nil; i++ {
		err = j.files[i].Verify(err)
	}
	return change, cmp.Or(err, j.describe())
}

// Proven implements plan.Inferrer. Only the schema of JSON can be a guess.
func (in *Input) Proven(rows int64) bool { return in.json == nil || in.json.Proven(rows) }

// Prove implements plan.Inferrer.
func (in *Input) Prove(env *flow.Env, rows int64) (plan.SchemaChange, error) {
	if in.Proven(rows) {
		return plan.Unchanged, nil
	}
	change, err := in.json.prove(env, rows)
	if err != nil {
		return change, err
	}
	return change, in.combine(env.Context, in.json.opts)
}

// optionNames returns what --type and the like may name: the columns, and the fields below those of JSON.
func (in *Input) optionNames(columns []string) []string {
	if in.json == nil {
		return columns
	}
	return slices.Concat(columns, in.json.Fields())
}
