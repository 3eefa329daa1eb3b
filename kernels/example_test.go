package kernels_test

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	files "github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
)

// open reads CSV text; files.Open takes paths too.
func open(csv string) array.RecordReader {
	in, err := files.Read(context.Background(), strings.NewReader(csv), files.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	return in
}

// show writes the result of an operation to standard output, and releases it.
func show(out array.RecordReader, err error) {
	if err == nil {
		err = files.WriteTo(context.Background(), out, os.Stdout, files.WriteOptions{})
		out.Release()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// Operations chain, and run as one job when the last is written.
func Example() {
	ctx := context.Background()
	visits := open("email,page\nann,Auto;Mail\nbob,Auto\n")
	defer visits.Release()
	rows, err := kernels.Explode(ctx, visits, kernels.ExplodeOptions{Columns: []string{"page"}, Separator: ";"})
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()
	show(kernels.Distinct(ctx, rows, kernels.DistinctOptions{Columns: []string{"email"}, By: []string{"page"}}))
	// Output:
	// page,distinct_email
	// Auto,2
	// Mail,1
}

func ExampleExplodeBatch() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "sizes", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"sizes": [38, 40]}, {"sizes": []}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	batches, err := kernels.ExplodeBatch(context.Background(), batch, kernels.ExplodeOptions{Columns: []string{"sizes"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, exploded := range batches {
		fmt.Println(exploded.Column(0))
		exploded.Release()
	}
	// Output: [38 40 (null)]
}

func ExampleApplyBatch() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "size", Type: arrow.PrimitiveTypes.Int32}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"size": 38}, {"size": 44}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	large, err := kernels.ApplyBatch(context.Background(), batch, kernels.FilterOptions{Where: []string{"size > 40"}})
	if err != nil {
		log.Fatal(err)
	}
	defer large.Release()
	fmt.Println(large.Column(0))
	// Output: [44]
}

// A step of one's own adds a column that is looked up in Go.
func ExampleMap() {
	orders := open("id,country\n1,DE\n2,JP\n")
	defer orders.Release()
	currencies := map[string]string{"DE": "EUR", "JP": "JPY"}
	withCurrency := func(in *arrow.Schema) (*arrow.Schema, error) {
		return in.AddField(in.NumFields(), arrow.Field{Name: "currency", Type: arrow.BinaryTypes.String})
	}
	show(kernels.Map(context.Background(), orders, kernels.MapOptions{
		Schema: withCurrency,
		Func: func(_ context.Context, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
			schema, err := withCurrency(batch.Schema())
			if err != nil {
				return nil, err
			}
			countries, found := batch.Column(1).(*array.String), array.NewStringBuilder(memory.DefaultAllocator)
			defer found.Release()
			for i := range countries.Len() {
				found.Append(currencies[countries.Value(i)])
			}
			column := found.NewArray()
			defer column.Release()
			return array.NewRecordBatch(schema, append(batch.Columns(), column), batch.NumRows()), nil
		},
	}))
	// Output:
	// id,country,currency
	// 1,DE,EUR
	// 2,JP,JPY
}

func ExampleRegisterFunction() {
	err := kernels.RegisterFunction(kernels.Function{
		Name: "host", Args: []arrow.DataType{arrow.BinaryTypes.String}, Returns: arrow.BinaryTypes.String,
		Func: func(args []arrow.Array) (arrow.Array, error) {
			links, hosts := args[0].(*array.String), array.NewStringBuilder(memory.DefaultAllocator)
			defer hosts.Release()
			for i := range links.Len() {
				if links.IsNull(i) {
					hosts.AppendNull()
					continue
				}
				link, err := url.Parse(links.Value(i))
				if err != nil {
					return nil, err
				}
				hosts.Append(link.Hostname())
			}
			return hosts.NewArray(), nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	visits := open("id,link\n1,https://example.com:8080/a\n2,\n")
	defer visits.Release()
	show(kernels.Derive(context.Background(), visits, kernels.DeriveOptions{Expressions: []string{"link = upper(host(link))"}}))
	// Output:
	// id,link
	// 1,EXAMPLE.COM
	// 2,
}

func ExampleUnpivot() {
	wide := open("id,q1,q2\n1,5,\n")
	defer wide.Release()
	show(kernels.Unpivot(context.Background(), wide, kernels.UnpivotOptions{Keep: []string{"id"}}))
	// Output:
	// id,name,value
	// 1,q1,5
	// 1,q2,
}

func ExamplePivot() {
	sales := open("year,quarter,sales\n2024,Q2,5\n2024,Q1,3\n2025,Q1,7\n")
	defer sales.Release()
	show(kernels.Pivot(context.Background(), sales, kernels.PivotOptions{On: []string{"quarter"}, By: []string{"year"}, Aggregates: []string{"sum(sales)"}}))
	// Output:
	// year,Q1,Q2
	// 2024,3,5
	// 2025,7,
}

func ExampleGroup() {
	prices := open("k,v\na,0.1\na,0.2\n")
	defer prices.Release()
	show(kernels.Group(context.Background(), prices, kernels.GroupOptions{By: []string{"k"}, Aggregates: []string{"total=sum(v)", "count()"}}))
	// Output:
	// k,total,count
	// a,0.3,2
}

func ExampleSplit() {
	people := open("id,name,phone\n1,Ann,0101\n1,Ann,0101\n")
	defer people.Release()
	tables, err := kernels.Split(context.Background(), people, kernels.SplitOptions{Key: []string{"id"}, Tables: [][]string{{"name"}, {"phone"}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, one := range tables {
		show(one, nil)
	}
	// Output:
	// id,name
	// 1,Ann
	// id,phone
	// 1,0101
}
