// Command api runs a workload of the race from file to file through the Go
// API, with no settings of its own, to be timed beside the command.
//
//	api WORKLOAD INPUT OUTPUT
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
)

var (
	explodePages = kernels.ExplodeOptions{Columns: []string{"page"}, Separator: ";"}
	sumOfSales   = []string{"sum(sales)"}
)

var workloads = map[string][]kernels.Options{
	"explode-csv":      {explodePages},
	"explode-distinct": {explodePages, kernels.DistinctOptions{Columns: []string{"email"}, By: []string{"page"}}},
	"pivot-csv":        {kernels.PivotOptions{By: []string{"year"}, On: []string{"quarter"}, Aggregates: sumOfSales}},
	"pivot-many-rows":  {kernels.PivotOptions{By: []string{"customer"}, On: []string{"month"}, Aggregates: sumOfSales}},
	"unpivot-parquet":  {kernels.UnpivotOptions{Keep: []string{"id", "site"}, DropNulls: true}},
	"csv-to-parquet":   {},
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 || workloads[args[0]] == nil {
		return errors.New("usage: api WORKLOAD INPUT OUTPUT, for a workload of the race's api suite")
	}
	rows, err := table.Open(ctx, args[1:2], table.ReadOptions{})
	if err != nil {
		return err
	}
	defer rows.Release()
	for _, options := range workloads[args[0]] {
		if rows, err = kernels.Apply(ctx, rows, options); err != nil {
			return err
		}
		defer rows.Release()
	}
	return table.Write(ctx, rows, args[2], table.WriteOptions{})
}
