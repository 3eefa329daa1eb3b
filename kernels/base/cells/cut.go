package cells

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// OfParts returns the rules for pieces cut from the cells. The items of a list
// also get the type that the user gave its column.
func (r *Rules) OfParts(areItems bool) *Rules {
	parts := *r
	parts.Key, parts.Pinned, parts.prior = false, false, nil
	if r.Pinned || !areItems {
		parts.Declared = nil
	}
	if r.DatesOnly && !areItems {
		parts.DateFormats, parts.DatesOnly = nil, false
	}
	return &parts
}

// MarkWords returns text with nulls where it has one of words, spaces aside.
func MarkWords(a *mem.Arena, text *vec.Vector, words []string) *vec.Vector {
	if len(words) == 0 {
		return text
	}
	marked := *text
	marked.Null, marked.Ends, marked.Shared = mem.Zeroed[bool](a, text.Size), mem.Clone(a, text.Ends), 0
	copy(marked.Null, text.Null)
	for i := range text.Size {
		if slices.Contains(words, strings.Trim(mem.String(text.Text(i)), " ")) {
			marked.Null[i], marked.Ends[i] = true, text.Starts[i]
		}
	}
	return &marked
}

// ExactPlan is NumberPlan with one type for all the cells: int64 or a decimal
// where those hold them, and otherwise float64.
func (e *Evidence) ExactPlan() *ParsePlan {
	r := e.NumberPlan()
	if !r.adaptive {
		return r
	}
	whole, scale := e.whole[r.mark], e.scale[r.mark]
	r.adaptive, r.Type = false, arrow.PrimitiveTypes.Float64
	switch {
	case e.has(special) || whole+scale > decimalDigits:
	case scale == 0 && !e.has(beyondInt<<r.mark):
		r.Type = arrow.PrimitiveTypes.Int64
	default:
		r.Type = &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(scale)}
	}
	return r
}
