package cells

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// MayMergeKeys reports whether the column is a key whose type could make one
// value of two different cells. A Census then has to tell.
func (e *Evidence) MayMergeKeys() bool {
	if !e.rules.Key || e.Reading().IsText() {
		return false
	}
	// Dates are always checked, as a blank around one leaves no evidence.
	return e.has(respelled | someNullWord | someBlank | someMoment)
}

// A Census counts the different cells and the different values of a key column.
type Census struct {
	evidence      *Evidence
	reading       *Reading
	cells, values keys.Table
}

// NewCensus starts a census of the column that evidence is complete for.
func NewCensus(budget *mem.Budget, evidence *Evidence) *Census {
	return &Census{evidence, evidence.Reading(), keys.Table{Budget: budget}, keys.Table{Budget: budget}}
}

// Add counts some cells.
func (c *Census) Add(a *mem.Arena, text *vec.Vector) error {
	if c.evidence.has(mergesKeys) {
		return nil
	}
	_, fresh := c.cells.Intern(a, keys.Encode(a, text))
	text = text.Take(a, fresh, false).Flat(a)
	values, err := c.reading.Convert(a, text, nil)
	if err != nil {
		return err
	}
	_, freshValues := c.values.Intern(a, keys.Encode(a, values))
	if len(freshValues) < len(fresh) {
		row := 0
		for row < len(freshValues) && int(freshValues[row]) == row {
			row++
		}
		if text.At(row) < 0 && c.evidence.has(someNullWord) {
			text, row = vec.Strings(c.evidence.first(someNullWord).Value), 0
		}
		c.evidence.facts |= mergesKeys
		c.evidence.witnesses = append(c.evidence.witnesses, witness{Value: string(text.Text(row)), facts: mergesKeys})
	}
	return nil
}

// Finish frees the census. The evidence now calls for text if two keys would merge.
func (c *Census) Finish() {
	c.cells.Free()
	c.values.Free()
}
