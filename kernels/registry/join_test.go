package registry_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/registry"
)

func TestJoinTakesTwoTables(t *testing.T) {
	ctx, alloc := registered(t)
	batch := visits(alloc)
	defer batch.Release()
	second := batch.NewSlice(1, 2)
	defer second.Release()
	left, right := compute.NewDatumWithoutOwning(batch), compute.NewDatumWithoutOwning(second)
	got, err := compute.CallFunction(ctx, registry.Join, registry.JoinOptions{On: []string{"email"}, Prefix: "r_"}, left, right)
	if err != nil {
		t.Fatal(err)
	}
	defer got.Release()
	if want := "email[a b] page[Auto;Mail Auto] r_page[(null) Auto]"; show(got) != want {
		t.Errorf("got %s, want %s", show(got), want)
	}
	if _, err := compute.CallFunction(ctx, registry.Join, registry.Options(kernels.HeadOptions{}), left, right); err == nil {
		t.Error("the options of another kernel were taken")
	}
}
