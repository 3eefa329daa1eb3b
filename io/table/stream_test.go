package table_test

import (
	"bytes"
	"context"
	"log"
	"os"
	"strings"

	"github.com/swivel-etl/swivel/io/table"
)

// CSV goes to Parquet in a buffer, and back.
func ExampleRead() {
	ctx := context.Background()
	text, err := table.Read(ctx, strings.NewReader("zip;people\n00501;12\n"), table.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer text.Release()
	var buffer bytes.Buffer
	if err := table.WriteTo(ctx, text, &buffer, table.WriteOptions{Format: "parquet"}); err != nil {
		log.Fatal(err)
	}
	stored, err := table.Read(ctx, &buffer, table.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer stored.Release()
	if err := table.WriteTo(ctx, stored, os.Stdout, table.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zip,people
	// 00501,12
}
