package jsonplan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// textFlags are the input flags that also hold for text that steps cut out.
var textFlags = []string{"all-text", "date-format", "decimal-mark", "decimals", "null", "type"}

// sourceOf returns the input stream as a source, and a function to call after the run.
func (p *Plan) sourceOf(rows array.RecordReader) (plan.Source, func()) {
	if !p.isHeld() {
		rows.Retain()
		return plan.Records(rows, ""), rows.Release
	}
	text := cutText{p.job.Input.CSV.ForCutText(plan.SchemaOf(rows.Schema()).Names()), p}
	return plan.HeldRecords(rows, text)
}

func (p *Plan) isHeld() bool { return p.holdsInput || p.sharesInput }

// fileFlags returns those of the input flags given that a stream has no use for.
func (p *Plan) fileFlags() []string {
	return slices.DeleteFunc(slices.Clone(p.readFlags), func(name string) bool {
		// Text from a stream that is not held stays text in any case.
		return name == "all-text" || p.isHeld() && slices.Contains(textFlags, name)
	})
}

func (p *Plan) notAFile(flag string) error {
	return fault.Usagef("%s says how to read files, and the input is not a file", p.spelling.Name(flag))
}

// cutText refuses the options for a stream's own columns, on which they would have no effect.
type cutText struct {
	plan.TextOptions
	of *Plan
}

func (t cutText) Check(cut []string) error {
	if len(cut) == 0 && slices.ContainsFunc(t.of.readFlags, func(name string) bool { return name != "all-text" }) {
		return t.of.notAFile(t.of.readFlags[0])
	}
	return t.of.job.Input.CSV.CheckColumns(slices.Compact(slices.Sorted(slices.Values(cut))))
}
