package cells

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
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
	p := Declared(anyNumber, rules)
	p.adaptive, p.declared = true, false
	return p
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

func (p *ParsePlan) unless(text string) *ParsePlan { return p.orDeclare(text, "") }

func (p *ParsePlan) orDeclare(text, typeName string) *ParsePlan {
	p.hint = hint{text, typeName}
	return p
}

func (p *ParsePlan) refuse() *ParsePlan {
	p.refused = true
	return p
}

// IsText reports whether the cells stay as they are.
func (p *ParsePlan) IsText() bool { return kindOf(p.Type) == textKind && !p.blank }

// IsDeclared reports whether the user chose the type.
func (p *ParsePlan) IsDeclared() bool { return p.declared }

// IsEmpty reports whether the column has no value, so that any type would do.
func (p *ParsePlan) IsEmpty() bool { return p.empty }

// Same reports whether p and other give the same values.
func (p *ParsePlan) Same(other *ParsePlan) bool {
	return arrow.TypeEqual(p.Type, other.Type) && p.mark == other.mark && p.doubtful == other.doubtful &&
		p.refused == other.refused && p.empty == other.empty && p.blank == other.blank && slices.Equal(p.DateFormats(), other.DateFormats())
}

// Confirm gives p, a guess that stood, what only all the values tell: how each file is spelled.
func (p *ParsePlan) Confirm(decided *ParsePlan) { p.evidence.spelling = decided.evidence.spelling }

// DecimalMark is the mark of a column of numbers, and otherwise empty.
func (p *ParsePlan) DecimalMark() string {
	if kindOf(p.Type) != numberKind {
		return ""
	}
	return string(p.mark.char())
}

// DateFormats names the formats of a column of dates or timestamps.
func (p *ParsePlan) DateFormats() []string {
	var names []string
	for _, format := range p.formats {
		names = append(names, format.name)
	}
	return names
}

// Rules returns rules under which some of the column's cells get the type of them all.
func (p *ParsePlan) Rules() *Rules {
	rules := *p.evidence.rules
	rules.prior = p.evidence
	return &rules
}

// Refusal returns an error if the column cannot be read as it must be.
func (p *ParsePlan) Refusal(column string) error {
	if !p.refused {
		return nil
	}
	return p.problem(column)
}

// Doubt returns an error if the column is text only for want of proof, so that
// comparing its cells as text would mislead.
func (p *ParsePlan) Doubt(column string) error {
	if !p.doubtful {
		return nil
	}
	return p.problem(column)
}

func (p *ParsePlan) problem(column string) error {
	return fault.At(p.witness.Place, column, "%s %s; %s", fault.Quote(p.witness.Value), p.reason, p.hintFor(column))
}

func (p *ParsePlan) hintFor(column string) string {
	if p.hint.declare == "" {
		return p.hint.text
	}
	return p.hint.text + " --type " + ShellWord(p.evidence.columnList(column)+"="+p.hint.declare)
}

// Remark returns a note on a column that the user may not expect to be text, or
// to be read as it is. It is empty for a clean column.
func (p *ParsePlan) Remark(column string) string {
	switch {
	case p.note == "" && !p.IsText() && p.evidence.spelling != nil && p.evidence.spelling.note != "":
		return fmt.Sprintf("column %s %s", fault.Quote(column), p.evidence.spelling.note)
	case p.note != "":
		return strings.TrimSuffix(fmt.Sprintf("column %s %s; %s", fault.Quote(column), p.note, p.hintFor(column)), "; ")
	case p.hint.text == "" || p.quiet:
		return ""
	}
	return fmt.Sprintf("column %s stays text: %s; %s", fault.Quote(column), p.Why(), p.hintFor(column))
}

// Why says why the column has its type, with the cell that decided.
func (p *ParsePlan) Why() string {
	if p.witness.facts == 0 {
		return p.reason
	}
	return p.witness.String() + " " + p.reason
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

func (p *ParsePlan) misfit(row int, cell []byte) error {
	if p.adaptive {
		return fault.InRow(row, "%s is not a number; %s", fault.Quote(cell), notNumberHint)
	}
	spelling := ""
	if kindOf(p.Type) == momentKind {
		spelling = " give its spelling with --date-format,"
	}
	return fault.InRow(row, "%s does not fit the type %s exactly; mend it,%s use --null if it means missing, or declare another type",
		fault.Quote(cell), cast.TypeName(p.Type), spelling)
}

// Spells reports whether text is a value as the column might write it: $9.5 beside dollars, or
// 02/01/2024 beside dates of a proven order. 007 is a code, and 1,200 needs a column with such marks.
func (p *ParsePlan) Spells(text string) bool {
	var n number
	if kindOf(p.Type) == numberKind && n.parseQuantity(trim([]byte(text)), p.mark) && !n.quantity &&
		(n.coded || (n.grouped || n.spaced) && !p.evidence.has((grouped|spaced)<<p.mark)) {
		return false
	}
	_, ok := p.Literal(text)
	return ok && kindOf(p.Type) != textKind
}

// IsYesOrNo reports whether the column is text for the sake of a word that only a declared bool takes.
func (p *ParsePlan) IsYesOrNo() bool {
	if !p.IsText() || p.witness.facts&someWord == 0 {
		return false
	}
	_, ok := Declared(arrow.FixedWidthTypes.Boolean, nil).Literal(p.witness.Value)
	return ok
}

// Literal reads a value that the user typed, plainly or as the column spells its
// own: 100 or $100 beside dollars, 21:00 or 9 PM beside times, a date in ISO or in
// the column's format. It has the column's type, but for a number that this cannot
// hold, such as 9.5 beside integers, which is a decimal or a float.
func (p *ParsePlan) Literal(text string) (*vec.Vector, bool) {
	cell := vec.Strings(text)
	if kindOf(p.Type) == textKind {
		return cell, true
	}
	exact := *p
	exact.lenient, exact.unproven, exact.declared = true, false, true
	exact.formats = append(slices.Clip(p.formats), unambiguous)
	if kindOf(p.Type) == numberKind {
		var n number
		if n.parseQuantity(trim([]byte(text)), point) && !n.grouped {
			exact.mark = point
		}
		if !n.parseQuantity(trim([]byte(text)), exact.mark) || n.unit != nil && string(n.unit) != p.evidence.unit {
			return nil, false
		}
	}
	v, err := exact.Convert(nil, cell, nil)
	if err != nil && kindOf(p.Type) == numberKind {
		exact.Type, exact.adaptive = anyNumber, true
		v, err = exact.Convert(nil, cell, nil)
	}
	if err != nil || v.At(0) < 0 {
		return nil, false
	}
	return v.Flat(nil), true
}
