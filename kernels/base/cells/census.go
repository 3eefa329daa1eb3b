package cells

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// MayMergeKeys reports whether the column is a key whose type could make one
// value of two different cells. A Census then has to tell.
func (e *Evidence) MayMergeKeys() bool {
	if !e.rules.Key || e.ParsePlan().IsText() {
		return false
	}
	// Dates are always checked, as their spelling leaves no evidence.
	return e.has(respelled | someNullWord | someBlank | someMoment | someClock)
}

// A Census looks for two cells of a key column with one value. To bound its
// memory it takes a share of the values in each of several passes.
type Census struct {
	evidence     *Evidence
	plan         *ParsePlan
	pass, passes int
	// cells and values have the same ids, as long as no two cells have one value.
	cells, values keys.Table
}

// NewCensus starts a census, within about room bytes, of the column that evidence is complete for.
func NewCensus(budget *mem.Budget, evidence *Evidence, room int64) *Census {
	const bytesPerKey = 128
	return &Census{
		evidence: evidence, plan: evidence.ParsePlan(), passes: int(1 + evidence.cells*bytesPerKey/room),
		cells: keys.Table{Budget: budget}, values: keys.Table{Budget: budget},
	}
}

// Add takes in some cells.
func (c *Census) Add(a *mem.Arena, text *vec.Vector) error {
	if c.evidence.has(mergesKeys) {
		return nil
	}
	converted, err := c.plan.Convert(a, text.Flat(a), nil)
	if err != nil {
		return err
	}
	values, rows := keys.Encode(a, converted), mem.Make[int32](a, text.Rows())[:0]
	for row, key := range values.Keys {
		if key.Partition(0, c.passes) == c.pass {
			rows = append(rows, int32(row))
		}
	}
	text = text.Take(a, rows, false).Flat(a)
	cellIDs, _ := c.cells.Intern(a, keys.Encode(a, text))
	valueIDs, _ := c.values.Intern(a, values.Take(a, rows))
	for row, id := range cellIDs {
		if id != valueIDs[row] {
			cell := string(text.Text(row))
			if text.At(row) < 0 {
				cell = c.evidence.first(someNullWord).Value
			}
			c.evidence.facts |= mergesKeys
			c.evidence.witnesses = append(c.evidence.witnesses, witness{Value: cell, facts: mergesKeys})
			break
		}
	}
	return nil
}

// EndPass reports whether the census needs another pass over the column. If not,
// the evidence now calls for text if two keys would merge.
func (c *Census) EndPass() (again bool) {
	c.cells.Free()
	c.values.Free()
	c.pass++
	return c.pass < c.passes && !c.evidence.has(mergesKeys)
}
