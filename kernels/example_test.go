package kernels_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	files "github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
)

// open reads CSV text; files.Open takes paths too.
func open(csv string) array.RecordReader {
	in, err := files.Open(context.Background(), nil, files.ReadOptions{Stdin: strings.NewReader(csv)})
	if err != nil {
		log.Fatal(err)
	}
	return in
}

// show writes the result of an operation to standard output, and releases it.
func show(out array.RecordReader, err error) {
	if err == nil {
		err = files.Write(context.Background(), out, "-", files.WriteOptions{})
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
