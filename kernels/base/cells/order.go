package cells

import (
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// OrderPlan returns how to read the cells for comparing them. It has a Refusal
// if their order as text would mislead.
func (e *Evidence) OrderPlan() *ParsePlan {
	r := e.ParsePlan()
	r.refused = r.refused || r.doubtful
	return r
}

// Observed returns the evidence of a whole column, which has no Index.
func Observed(text *vec.Vector, rules *Rules) *Evidence {
	e := NewEvidence(rules)
	e.Observe(nil, text, Spot{Place: func(int) fault.Place { return fault.Place{} }})
	return e
}

// SortKeys returns values that put the cells of a whole column in their order,
// or else the cells themselves.
func SortKeys(text *vec.Vector, rules *Rules) *vec.Vector {
	if typed, err := Observed(text, rules).ParsePlan().Convert(nil, text, nil); err == nil {
		return typed.Flat(nil)
	}
	return text
}
