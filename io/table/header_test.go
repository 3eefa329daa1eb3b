package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The first row of dataLike is guessed to be data.
const dataLike = "50,25,75\n31,82,14\n"

func TestOptionsThatNameAHeaderGetIt(t *testing.T) {
	d := newDesk(t, files{"a": dataLike, "t/k=x/a": dataLike})
	notes := d.collectNotes()
	d.equal(d.text("a", reading{Select: []string{"25"}}), "25\n82\n")
	d.equal(d.text("-", reading{Select: []string{"25"}, Stdin: strings.NewReader(dataLike)}), "25\n82\n")
	d.equal(d.text("t", reading{Select: []string{"25", "k"}, SourceColumn: "f"})[:12], "25,k,f\n82,x,")
	d.equal(d.types("a", reading{CSV: csv.ReadOptions{Types: []string{"75=int8"}}}), "int64 int64 int8")
	d.equal(d.text("a", reading{CSV: csv.ReadOptions{Nulls: []string{"50=31"}}}), "50,25,75\n,82,14\n")
	d.equal(strings.Join(*notes, "\n"), "")

	d.equal(d.text("a", reading{Select: []string{"2", "c3"}}), "25,75\n82,14\n")
	d.misused(d.failure("a", reading{Select: []string{"26"}}), "Select", `"26"`)
	d.misused(d.failure("a", reading{CSV: csv.ReadOptions{Types: []string{"26=int8"}}}), "CSV.Types", `"26"`)
	d.misused(d.failure("a", reading{SourceColumn: "c1"}), "SourceColumn")
	d.misused(d.failure("a", reading{Select: []string{"25"}, CSV: csv.ReadOptions{NoHeader: true}}), "Select")
}

func TestStepsThatNameAHeaderGetIt(t *testing.T) {
	d := newDesk(t, files{"a": dataLike + "1,2\n"})
	in, err := table.NewInput(d.ctx(), []string{"a"}, reading{BadRows: "bad.csv"})
	d.must(err)
	defer in.Close()
	survey := new(table.Survey)
	choose, err := kernels.SelectOptions{Columns: []string{"75", "50"}}.Step()
	d.must(err)
	d.must(plan.Run(d.ctx(), in, choose, d.output("o.csv"), survey))
	survey.SetDialect(in)
	d.equal(fmt.Sprint(d.get("o.csv"), survey.Dialect.Header), "75,50\n14,31\ntrue")
	d.equal(d.text("bad.csv", reading{Select: []string{"line"}}), "line\n3\n")
}

func TestHeaderOfOtherFilesIsAHeader(t *testing.T) {
	d := newDesk(t, files{"a": dataLike, "headed": "25,50,75\nx,y,z\nu,v,w\n", "b": "17,12,93\n44,15,26\n"})
	d.equal(d.text("a headed", reading{}), "50,25,75\n31,82,14\ny,x,z\nv,u,w\n")
	d.equal(d.text("a b", reading{}), dataLike+d.get("b"))
	d.fails(d.failure("b headed", reading{}), "Union")
}

func TestBatchesTellTheirFile(t *testing.T) {
	d := newDesk(t, files{"t/a": "k;v\nx;1\n", "t/b": "", "t/c": "k,w\nx,1\n"})
	in, err := table.NewInput(d.ctx(), []string{"t"}, reading{Union: true})
	d.must(err)
	defer in.Close()
	var seen []string
	d.must(plan.Run(d.ctx(), in, plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error {
				f := in.Schema().Files[b.File]
				seen = append(seen, fmt.Sprint(f.Name[2:], " ", f.Rules(0).DecimalCommas, f.Rules(1) != nil, f.Rules(2) != nil))
				return nil
			}, nil
		}, nothing), nil
	}}))
	d.equal(strings.Join(seen, ", "), "a true true false, c false false true")
}
