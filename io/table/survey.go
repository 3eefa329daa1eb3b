package table

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Survey is a step that describes the table that passes it.
type Survey struct {
	csv.SavedSchema
	Rows int64
	// Nulls and Reasons have, for each column, its nulls and why it has its type.
	Nulls   []int64
	Reasons []string
}

// Bind implements plan.Step.
func (s *Survey) Bind(env *flow.Env, in plan.Schema) (plan.Operator, error) {
	env.Irrevocable() // The reasons must come from all the values, and not from a sample.
	*s = Survey{SavedSchema: csv.SavedSchema{Version: csv.SchemaVersion}, Nulls: make([]int64, len(in.Columns))}
	for _, c := range in.Columns {
		view, err := c.UseTyped()
		if err != nil {
			return plan.Operator{}, err
		}
		saved := csv.SavedColumn{Name: c.Name, Type: cast.TypeName(view.Type)}
		if view.ParsePlan != nil {
			saved.DecimalMark, saved.DateFormats = view.ParsePlan.DecimalMark(), view.ParsePlan.DateFormats()
		}
		s.Columns, s.Reasons = append(s.Columns, saved), append(s.Reasons, reason(view.ParsePlan))
	}
	typed, err := in.UseTyped()
	return plan.Operator{Sink: flow.Ordered(func(b *flow.Batch) (func() error, error) {
		cols, err := typed.Of(b)
		nulls := make([]int, len(cols))
		for i, col := range cols {
			nulls[i] = vec.Count(col.NullRows(b.Arena))
		}
		return func() error {
			for i, n := range nulls {
				s.Nulls[i] += int64(n)
			}
			s.Rows += int64(b.Rows)
			return nil
		}, err
	}, func() error { return nil })}, err
}

func reason(reading *cells.ParsePlan) string {
	if reading == nil {
		return "the type is stored with the data"
	}
	return reading.Why()
}

// SetDialect notes how the first CSV file of in is written, if there is one.
func (s *Survey) SetDialect(in *Input) {
	for _, p := range slices.Concat(in.parts, in.all) { // Empty files come last.
		if p.text != nil {
			s.Dialect = new(p.text.Dialect())
			return
		}
	}
}

// Save writes the schema for csv.ParseSchema to path, whole or not at all.
func (s *Survey) Save(path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s.SavedSchema); err != nil {
		return err
	}
	return writeFile(path, text.Bytes())
}
