package cells

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// adaptive plans give each batch the narrowest numbers that hold it.
	adaptive bool
	// lenient plans take 007 and +7 for numbers.
	lenient bool
	// unproven plans have no column to tell what 1,234 means.
	unproven bool
	declared bool
	empty    bool
	// blank is set if the column has no value, though its cells are not null.
	blank bool
	// hint names the flag that settles a column that was left as text, or that undoes what note tells.
	hint hint
	// note tells of a choice that was made in giving the column its type.
	note string
	// doubtful is set if the cells are numbers or dates, but could mean two things.
	doubtful bool
	// quiet is set if the column is not remarked on, though it has a hint.
	quiet bool
	// refused is set if the column must have a type, and cannot.
	refused bool
}

var textType = arrow.BinaryTypes.String

// anyNumber stands for the types that an adaptive plan gives.
var anyNumber = &arrow.Decimal64Type{Precision: 18}

// PlainNumbers returns the plan for numbers in text that has no evidence.
// Rules may be nil.
func PlainNumbers(rules *Rules) *ParsePlan {
	r := Declared(anyNumber, rules)
	r.adaptive, r.declared = true, false
	return r
}

// Declared returns the plan that reads text that has no evidence as t, which has
// passed CheckDeclared. Rules may be nil.
func Declared(t arrow.DataType, rules *Rules) *ParsePlan {
	e := NewEvidence(cmp.Or(rules, new(Rules)))
	return &ParsePlan{
		Type: t, evidence: e, lenient: true, declared: true,
		mark: e.likelyMark(), unproven: e.rules.DecimalMark == 0, formats: append(slices.Clip(e.rules.DateFormats), unambiguous),
	}
}

// IsText reports whether the cells stay as they are.
func (r *ParsePlan) IsText() bool { return kindOf(r.Type) == textKind && !r.blank }

// IsDeclared reports whether the user chose the type.
func (r *ParsePlan) IsDeclared() bool { return r.declared }

// IsEmpty reports whether the column has no value, so that any type would do.
func (r *ParsePlan) IsEmpty() bool { return r.empty }

// Same reports whether r and other give the same values.
func (r *ParsePlan) Same(other *ParsePlan) bool {
	return arrow.TypeEqual(r.Type, other.Type) && r.mark == other.mark && r.doubtful == other.doubtful &&
		r.refused == other.refused && r.empty == other.empty && r.blank == other.blank && slices.Equal(r.DateFormats(), other.DateFormats())
}

// Confirm gives r, a guess that stood, what only all the values tell: how each file is spelled.
func (r *ParsePlan) Confirm(decided *ParsePlan) { r.evidence.spelling = decided.evidence.spelling }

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
	return fault.At(r.witness.Place, column, "%s %s; %s", fault.Quote(r.witness.Value), r.reason, r.wayOut(column))
}

func (r *ParsePlan) wayOut(column string) string {
	if r.hint.declare == "" {
		return r.hint.text
	}
	return r.hint.text + " --type " + shellWord(r.evidence.columnList(column)+"="+r.hint.declare)
}

// Remark returns a note on a column that the user may not expect to be text, or
// to be read as it is. It is empty for a clean column.
func (r *ParsePlan) Remark(column string) string {
	switch {
	case r.note == "" && !r.IsText() && r.evidence.spelling != nil && r.evidence.spelling.note != "":
		return fmt.Sprintf("column %s %s", fault.Quote(column), r.evidence.spelling.note)
	case r.note != "":
		return strings.TrimSuffix(fmt.Sprintf("column %s %s; %s", fault.Quote(column), r.note, r.wayOut(column)), "; ")
	case r.hint.text == "" || r.quiet:
		return ""
	}
	return fmt.Sprintf("column %s stays text: %s; %s", fault.Quote(column), r.Why(), r.wayOut(column))
}

// Why says why the column has its type, with the cell that decided.
func (r *ParsePlan) Why() string {
	if r.witness.facts == 0 {
		return r.reason
	}
	return r.witness.String() + " " + r.reason
}

func (w witness) String() string {
	if where := w.Place.String(); where != "" {
		return fmt.Sprintf("%s (%s)", fault.Quote(w.Value), where)
	}
	return fault.Quote(w.Value)
}

const unitsHint = "give the column one unit, or take the rows of each apart"

func otherUnit(first string) string {
	return "has another unit than the " + fault.Quote(first) + " of the values before it"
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
