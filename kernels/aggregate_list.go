package kernels

import (
	"strings"

	"github.com/swivel-etl/swivel/kernels/plan"
)

// An Aggregate is a function, under its main name, of an argument that stands for one value.
type Aggregate struct {
	// Argument is empty for count(), and lacks constants such as a quantile's fraction.
	Function, Argument string
}

// ListAggregates returns what the Aggregates of a group or pivot work out from
// the columns of in, so that an engine can split them around a shuffle.
func ListAggregates(in plan.Schema, texts []string) ([]Aggregate, error) {
	parsed, err := parseAggregates(texts)
	if err != nil {
		return nil, err
	}
	var list []Aggregate
	for _, a := range parsed {
		chosen, notColumns := a.chooseColumns(in)
		if a.arguments == "" || notColumns != nil || len(chosen) == a.arity() {
			list = append(list, Aggregate{a.function, a.arguments})
			continue
		}
		for _, i := range chosen {
			list = append(list, Aggregate{a.function, `"` + strings.ReplaceAll(in.Columns[i].Name, `"`, `""`) + `"`})
		}
	}
	return list, nil
}
