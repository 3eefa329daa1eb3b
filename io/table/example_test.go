package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/swivel-etl/swivel/io/table"
)

func ExampleOpen() {
	opts := table.ReadOptions{Stdin: strings.NewReader("zip,people\n00501,12\n10001,21102\n")}
	in, err := table.Open(context.Background(), []string{"-"}, opts)
	if err != nil {
		log.Fatal(err)
	}
	defer in.Release()
	for in.Next() {
		for i, column := range in.RecordBatch().Columns() {
			fmt.Println(in.Schema().Field(i).Name, column.DataType(), column)
		}
	}
	if err := in.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zip utf8 ["00501" "10001"]
	// people int64 [12 21102]
}

func ExampleWrite() {
	ctx := context.Background()
	in, err := table.Open(ctx, nil, table.ReadOptions{Stdin: strings.NewReader("city;people\nBonn;336465\n")})
	if err != nil {
		log.Fatal(err)
	}
	defer in.Release()
	// A path such as cities.parquet or cities.csv.gz would choose its format.
	if err := table.Write(ctx, in, "-", table.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city,people
	// Bonn,336465
}
