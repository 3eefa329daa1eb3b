package kernels

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A heading is one column of a pivot's grid.
type heading struct {
	id   int
	name string
	// origin says, for messages, where the name came from.
	origin string
}

// appendHeading appends the name of a row of On values, which are text.
func appendHeading(name []byte, on []*vec.Vector, row int) []byte {
	for i, col := range on {
		if i > 0 {
			name = append(name, '_')
		}
		if at := col.At(row); at >= 0 {
			name = append(name, col.Text(at)...)
		} else {
			name = append(name, "null"...)
		}
	}
	return name
}

// originOf words a row of On values so that different ones differ, as their names may not.
func originOf(on []*vec.Vector, row int) string {
	parts := make([]string, len(on))
	for i, text := range on {
		parts[i] = "null"
		if text.At(row) >= 0 {
			parts[i] = fault.Quote(text.Text(text.At(row)))
		}
	}
	return "the value " + strings.Join(parts, ", ")
}

// parseAs returns text as the one value of a vector of type t, if it is one exactly.
func parseAs(text string, t arrow.DataType) (*vec.Vector, bool) {
	if cells.CheckDeclared(t) != nil {
		return nil, false
	}
	v, err := cells.Declared(t, nil).Convert(nil, vec.Strings(text), nil)
	return v, err == nil && v.At(0) >= 0
}

// declaredValues returns the columns of In and then of InValues.
func (o PivotOptions) declaredValues() (declared []PivotValue) {
	for _, item := range o.In {
		value, name := item, item
		if at := strings.LastIndexByte(item, '='); at >= 0 && at < len(item)-1 {
			value, name = item[:at], item[at+1:]
		}
		declared = append(declared, PivotValue{&value, name})
	}
	return append(declared, o.InValues...)
}

// declare sets the columns of the pivot. Values are matched by how they print, and -0 as 0 does.
func (p *pivoter) declare(declared []PivotValue) error {
	config, positions, ambiguous := &p.config, map[string]int32{}, make([]bool, len(declared))
	for i, d := range declared {
		value := *cmp.Or(d.Value, new("null"))
		name, item := cmp.Or(d.Name, value), value
		if i < len(p.In) {
			item = p.In[i]
		}
		if typed, ok := parseAs(value, vec.ValueType(config.On[0].Type)); ok && len(config.On) == 1 {
			value = format.Value(keys.Canonical(nil, typed), 0)
		}
		if _, repeated := positions[value]; repeated {
			return fault.Usagef("--in has the value %s twice", fault.Quote(value))
		}
		positions[value], config.DeclaredNames = int32(i), append(config.DeclaredNames, value)
		joints := len(config.On) - 1
		ambiguous[i] = joints > 0 && strings.Count(value, "_") > joints || strings.Contains(value, "null")
		p.declared = append(p.declared, heading{i, name, "--in " + fault.Quote(item)})
	}
	config.Declared = func(a *mem.Arena, on []*vec.Vector) []int32 {
		texts, found := make([]*vec.Vector, len(on)), mem.Make[int32](a, on[0].Rows())
		for i, v := range on {
			texts[i] = format.Text(a, keys.Canonical(a, v.Flat(a)))
		}
		var name []byte
		for row := range found {
			name = appendHeading(name[:0], texts, row)
			position, ok := positions[string(name)]
			found[row] = position
			if !ok {
				found[row] = -1
			} else if ambiguous[position] {
				p.matches.add(position, originOf(texts, row))
			}
		}
		return found
	}
	return nil
}

// matches are the values that were taken for each declared column. There can be
// several: a_b with c and a with b_c have one name, as do a null and the word null.
type matches struct {
	mu      sync.Mutex
	origins map[int32][]string
}

func (m *matches) add(position int32, origin string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.origins == nil {
		m.origins = map[int32][]string{}
	}
	if !slices.Contains(m.origins[position], origin) {
		m.origins[position] = append(m.origins[position], origin)
	}
}

// check refuses a column that has mixed the rows of different values.
func (m *matches) check(declared []heading) error {
	for position, h := range declared {
		if origins := slices.Sorted(slices.Values(m.origins[int32(position)])); len(origins) > 1 {
			return fault.At(fault.Place{}, "", "%s matches both %s and %s; filter one of them out first", h.origin, origins[0], origins[1])
		}
	}
	return nil
}

// headings returns the columns of the closed grid, in order.
func (p *pivoter) headings() []heading {
	headings := slices.Clone(p.declared)
	if values := p.table.OnValues(); headings == nil {
		texts := make([]*vec.Vector, len(values))
		for i, v := range values {
			texts[i] = format.Text(nil, v)
		}
		for row := range values[0].Size {
			headings = append(headings, heading{row, string(appendHeading(nil, texts, row)), originOf(texts, row)})
		}
		for i := len(values) - 1; i >= 0 && p.ColumnOrder != "first-seen"; i-- {
			compare := order.Rows(sortable(values[i], p.on[i]))
			slices.SortStableFunc(headings, func(x, y heading) int { return compare(x.id, y.id) })
		}
	}
	for i := range headings {
		headings[i].id += p.table.FirstColumn()
	}
	if p.Totals {
		headings = append(headings, heading{hashagg.TotalColumn, hashagg.TotalName, "--totals"})
	}
	return headings
}

// sortable returns values in a form that has their order. Stored text keeps its
// natural order where it looks like numbers, as 1.9 and 1.10 may be versions.
func sortable(values *vec.Vector, c plan.Column) *vec.Vector {
	if !vec.IsString(values.Type) {
		return values
	}
	if ranks, err := meaning.Ranker(c.Categories())(nil, values); err == nil {
		return ranks
	}
	if c.Untyped == nil && cells.Observed(values, new(cells.Rules)).ParsePlan().DecimalMark() != "" {
		return values
	}
	return cells.SortKeys(values, cmp.Or(c.Untyped, new(cells.Rules)))
}

func (p *pivoter) result() (plan.Source, error) {
	if err := p.matches.check(p.declared); err != nil {
		return nil, err
	}
	if leftOut := p.table.LeftOut.Load(); leftOut == 1 {
		p.env.Notef("pivot left out 1 row whose value is not among those of --in")
	} else if leftOut > 1 {
		p.env.Notef("pivot left out %d rows whose values are not among those of --in", leftOut)
	}
	layout, prototypes := hashagg.Layout{}, make([]plan.Column, len(p.measures))
	for i := range p.measures {
		column, measure, err := p.form(i)
		if err != nil {
			return nil, err
		}
		prototypes[i], layout.Measures = column, append(layout.Measures, measure)
	}

	out, origins := slices.Clone(p.keys), map[string]string{}
	for i, key := range out {
		origins[key.Name] = "the key " + fault.Quote(key.Name)
		if p.Totals {
			out[i] = plan.NewColumn(key.Name, arrow.BinaryTypes.String)
		}
	}
	template := cmp.Or(p.Name, "{on}_{agg}")
	if p.Name == "" && len(p.measures) == 1 {
		template = "{on}"
	}
	for _, h := range p.headings() {
		for i, m := range p.measures {
			column, origin := prototypes[i], h.origin
			column.Name = strings.NewReplacer("{on}", h.name, "{agg}", m.label).Replace(template)
			if len(p.measures) > 1 {
				origin += " with " + fault.Quote(m.label)
			}
			if other, taken := origins[column.Name]; taken {
				return nil, fault.At(fault.Place{}, "", "two columns would be named %s: those of %s and of %s; name them apart with --name or --in VALUE=NAME", fault.Quote(column.Name), other, origin)
			}
			origins[column.Name], out = origin, append(out, column)
			layout.Cells = append(layout.Cells, hashagg.Cell{Measure: i, Column: h.id})
		}
	}
	layout.Schema.Columns = out
	return p.table.Result(layout), nil
}

// form returns the column that measure i makes under every heading, and its layout.
func (p *pivoter) form(i int) (plan.Column, hashagg.MeasureLayout, error) {
	column, err := p.table.Column(i)
	if err != nil {
		return column, hashagg.MeasureLayout{}, measureError(p.measures[i].label, err)
	}
	column.Field = meaning.Derived(column.Field)
	if p.Fill != nil {
		column.Field = meaning.Filled(column.Field, *p.Fill)
	}
	layout, fill := hashagg.MeasureLayout{Type: column.Type}, p.Fill
	if fill == nil && p.measures[i].Counts {
		fill = new("0")
	}
	if fill != nil {
		valueType := column.Type
		if column.Untyped != nil && column.Untyped.Declared != nil {
			valueType = column.Untyped.Declared
		}
		typed, fits := parseAs(*fill, valueType)
		layout.Fill = typed
		if !fits || column.Untyped != nil {
			layout.Fill = vec.Strings(*fill)
		}
		if !fits {
			// The fill is of another kind, so the text of both decides the type.
			column, layout.AsText = plan.NewColumn("", arrow.BinaryTypes.String), true
			column.Untyped = new(cells.Rules)
		}
	}
	if column.Untyped != nil {
		column.Family = i + 1
	}
	return column, layout, nil
}
