package cells

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A ParsePlan says how the cells of a column become values.
type ParsePlan struct {
	Type arrow.DataType
	// reason says why, and witness, if there is one, is the cell that decided.
	reason  string
	witness witness

	evidence *Evidence
	mark     mark
	formats  []DateFormat
	// adaptive readings give each batch the narrowest numbers that hold it.
	adaptive bool
	// lenient readings take 007 and +7 for numbers.
	lenient bool
	// unproven readings have no column to tell what 1,234 means.
	unproven bool
	declared bool
	empty    bool
	// hint names the flag that settles a column that was left as text.
	hint string
	// doubtful is set if the cells are numbers or dates, but could mean two things.
	doubtful bool
	// refused is set if the column must have a type, and cannot.
	refused bool
}

var textType = arrow.BinaryTypes.String

// anyNumber stands for the types that an adaptive reading gives.
var anyNumber = &arrow.Decimal64Type{Precision: 18}

// PlainNumbers returns the reading of numbers in text that has no evidence.
// Rules may be nil.
func PlainNumbers(rules *Rules) *ParsePlan {
	r := Declared(anyNumber, rules)
	r.adaptive, r.declared = true, false
	return r
}

// Declared returns the reading of text that has no evidence as t, which has
// passed CheckDeclared. Rules may be nil.
func Declared(t arrow.DataType, rules *Rules) *ParsePlan {
	e := NewEvidence(cmp.Or(rules, new(Rules)))
	unambiguous := DateFormat{usual: true, patterns: []string{}}
	return &ParsePlan{
		Type: t, evidence: e, lenient: true, declared: true,
		mark: e.likelyMark(), unproven: e.rules.DecimalMark == 0, formats: append(slices.Clip(e.rules.DateFormats), unambiguous),
	}
}

// IsText reports whether the cells stay as they are.
func (r *ParsePlan) IsText() bool { return kindOf(r.Type) == textKind }

// IsDeclared reports whether the user chose the type.
func (r *ParsePlan) IsDeclared() bool { return r.declared }

// IsEmpty reports whether the column has no value, so that any type would do.
func (r *ParsePlan) IsEmpty() bool { return r.empty }

// Same reports whether r and other give the same values.
func (r *ParsePlan) Same(other *ParsePlan) bool {
	return arrow.TypeEqual(r.Type, other.Type) && r.mark == other.mark && r.doubtful == other.doubtful &&
		r.refused == other.refused && r.empty == other.empty && slices.Equal(r.DateFormats(), other.DateFormats())
}

// DecimalMark is the mark of a column of numbers, and otherwise empty.
func (r *ParsePlan) DecimalMark() string {
	if kindOf(r.Type) != numberKind {
		return ""
	}
	return string(r.mark.char())
}

// DateFormats names the formats of a column of dates or timestamps.
func (r *ParsePlan) DateFormats() []string {
	var names []string
	for _, format := range r.formats {
		names = append(names, format.name)
	}
	return names
}

// Rules returns rules under which some of the column's cells get the type of them all.
func (r *ParsePlan) Rules() *Rules {
	rules := *r.evidence.rules
	rules.prior = r.evidence
	return &rules
}

// Refusal returns an error if the column cannot be read as it must be.
func (r *ParsePlan) Refusal(column string) error {
	if !r.refused {
		return nil
	}
	return r.problem(column)
}

// Doubt returns an error if the column is text only for want of proof, so that
// comparing its cells as text would mislead.
func (r *ParsePlan) Doubt(column string) error {
	if !r.doubtful {
		return nil
	}
	return r.problem(column)
}

func (r *ParsePlan) problem(column string) error {
	return fault.At(r.witness.Place, column, "%s %s; %s", fault.Quote(r.witness.Value), r.reason, r.hint)
}

// Remark returns a note on a column that the user may not expect to be text.
func (r *ParsePlan) Remark(column string) string {
	if r.hint == "" {
		return ""
	}
	return fmt.Sprintf("column %s stays text: %s; %s", fault.Quote(column), r.Why(), r.hint)
}

// Why says why the column has its type, with the cell that decided.
func (r *ParsePlan) Why() string {
	switch where := r.witness.Place.String(); {
	case r.witness.facts == 0:
		return r.reason
	case where != "":
		return fmt.Sprintf("%s (%s) %s", fault.Quote(r.witness.Value), where, r.reason)
	}
	return fault.Quote(r.witness.Value) + " " + r.reason
}

const notNumberHint = "mend it, use --null if it means missing, or name its decimal mark with --decimal-mark"

func (r *ParsePlan) misfit(row int, cell []byte) error {
	if r.adaptive {
		return fault.InRow(row, "%s is not a number; %s", fault.Quote(cell), notNumberHint)
	}
	spelling := ""
	if kindOf(r.Type) == momentKind {
		spelling = " give its spelling with --date-format,"
	}
	return fault.InRow(row, "%s does not fit the type %s exactly; mend it,%s use --null if it means missing, or declare another type",
		fault.Quote(cell), cast.TypeName(r.Type), spelling)
}
