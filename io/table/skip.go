package table

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/plan/predicate"
)

// filesToScan leaves out the files in which no row can meet conditions, by their
// Hive keys, their names or the columns that they lack.
func (in *Input) filesToScan(env *flow.Env, conditions []plan.Condition) []*file {
	predicates := predicate.Compile(conditions, in.schema.Columns)
	return slices.DeleteFunc(slices.Clone(in.files), func(f *file) bool {
		fails := slices.ContainsFunc(predicates, func(p *predicate.Predicate) bool { return !in.mayPass(f, p) })
		if fails {
			env.Stats.BytesRead.Add(max(f.Size, 0))
		}
		return fails
	})
}

func (in *Input) mayPass(f *file, p *predicate.Predicate) bool {
	j := f.from[p.Column]
	if j < 0 {
		return p.Null
	}
	if j < f.ownColumns() {
		return true
	}
	value := f.constants[j-f.ownColumns()]
	if t := vec.ValueType(in.schema.Columns[p.Column].Type); value.Type != t {
		var err error
		if value, err = cast.Exact(nil, value, t); err != nil {
			return true // The scan reports it, with its place.
		}
	}
	return p.Row(value, 0)
}

// requestFor returns request in terms of the columns of f. Conditions and fields
// hold only for the columns that have the table's type already.
func (in *Input) requestFor(f *file, request plan.Request) plan.Request {
	own := plan.Request{Used: make([]bool, f.ownColumns()), Fields: map[int][][]string{}, Again: request.Again}
	asItIs := func(i int) bool {
		j := f.from[i]
		return j >= 0 && j < len(own.Used) && arrow.TypeEqual(vec.ValueType(f.columns[j].Type), vec.ValueType(in.schema.Columns[i].Type))
	}
	for i, j := range f.from {
		if j >= 0 && j < len(own.Used) {
			own.Used[j] = request.Used[i]
		}
	}
	for i, paths := range request.Fields {
		if asItIs(i) {
			own.Fields[f.from[i]] = paths
		}
	}
	for _, c := range request.Conditions {
		if asItIs(c.Column) {
			c.Column = f.from[c.Column]
			own.Conditions = append(own.Conditions, c)
		}
	}
	return own
}
