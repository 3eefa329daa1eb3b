package table

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const saveAgain = "mend the input, or save the schema again with swivel schema -o"

// followSaved puts the columns in the order of a saved schema, which must have
// just those. It may also have the source column, which is added later.
func (in *Input) followSaved(names []string, opts ReadOptions) ([]string, error) {
	if opts.CSV.Schema == nil {
		return names, nil
	}
	places := map[string][]int{}
	for i, name := range names {
		places[name] = append(places[name], i)
	}
	var order []int
	for _, saved := range opts.CSV.Schema.Columns {
		if left := places[saved.Name]; len(left) > 0 {
			order, places[saved.Name] = append(order, left[0]), left[1:]
		} else if saved.Name != opts.SourceColumn {
			return nil, fault.At(fault.Place{File: in.files[0].Name}, "", "there is no column %s, which --schema has; "+saveAgain, fault.Quote(saved.Name))
		}
	}
	for _, name := range names {
		if left := places[name]; len(left) > 0 {
			return nil, fault.At(fault.Place{File: in.holder(left[0]).Name}, "", "the column %s is not in --schema; "+saveAgain, fault.Quote(name))
		}
	}
	return in.keep(names, order), nil
}

// savedTypes returns the type of each column of a saved schema, which may be nil.
func savedTypes(saved *csv.SavedSchema) map[string]string {
	if saved == nil {
		return nil
	}
	types := map[string]string{}
	for _, c := range saved.Columns {
		types[c.Name] = c.Type
	}
	return types
}

// pinTypes gives typed columns their declared or saved types. Untyped ones have them by their rules.
func (in *Input) pinTypes(saved map[string]string, declared map[string]*cells.Rules) error {
	for i, c := range in.schema.Columns {
		name, ok := saved[c.Name]
		problem := "it is %s, and --schema has %s; " + saveAgain
		rules := declared[c.Name]
		if rules != nil {
			name, ok, problem = cast.TypeName(rules.Declared), true, "it is %s, which cannot become the %s of --type; choose another type, such as text"
		}
		itemsHaveIt := rules != nil && c.Type.ID() == arrow.LIST && in.holder(i).isJSON
		if !ok || c.Untyped != nil || name == cast.TypeName(c.Type) || itemsHaveIt {
			continue
		}
		t, err := cast.ParseType(name)
		if rules != nil && vec.IsString(c.Type) {
			t, in.schema.Columns[i].Untyped = arrow.BinaryTypes.String, rules // It is parsed as CSV is.
		}
		if err != nil || !cast.Possible(c.Type, t) && !c.AllNull {
			return fault.At(fault.Place{File: in.holder(i).Name}, c.Name, problem, cast.TypeName(c.Type), fault.Quote(name))
		}
		in.schema.Columns[i].Field, in.schema.Metadata = plan.NewColumn(c.Name, t).Field, arrow.Metadata{}
	}
	return nil
}
