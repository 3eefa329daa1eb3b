package registry_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/registry"
)

func visits(alloc memory.Allocator) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "email", Type: arrow.BinaryTypes.String}, {Name: "page", Type: arrow.BinaryTypes.String}}, nil)
	batch, _, err := array.RecordFromJSON(alloc, schema, strings.NewReader(`[{"email": "a", "page": "Auto;Mail"}, {"email": "b", "page": "Auto"}]`))
	if err != nil {
		log.Fatal(err)
	}
	return batch
}

func ExampleRegister() {
	ctx, batch := context.Background(), visits(memory.DefaultAllocator)
	defer batch.Release()

	if err := registry.Register(compute.GetFunctionRegistry()); err != nil {
		log.Fatal(err)
	}
	options := registry.Options(kernels.ExplodeOptions{Columns: []string{"page"}, Separator: ";"})
	rows, err := compute.CallFunction(ctx, "swivel.explode", options, compute.NewDatumWithoutOwning(batch))
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()
	fmt.Println(rows.(*compute.TableDatum).Value.Column(1).Data().Chunks())
	// Output: [["Auto" "Mail" "Auto"]]
}
