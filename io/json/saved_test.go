package json_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/kernels/base/cast"
)

func TestSavedTypesKeepTheirFieldNames(t *testing.T) {
	for _, name := range []string{"a", "", "Q1: your age", "Q2: a: b", "ends:", "p, q", "z>"} {
		inner := arrow.StructOf(arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "n", Type: arrow.Null})
		want := arrow.StructOf(arrow.Field{Name: name, Type: arrow.ListOf(inner)}, arrow.Field{Name: "b", Type: arrow.BinaryTypes.String})
		if got := json.ParseType(cast.TypeName(want)); !arrow.TypeEqual(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, broken := range []string{"struct<", "struct<a>", "struct<a: >", "struct<a: b: c>", "struct<a: int64"} {
		if got := json.ParseType(broken); got != arrow.Null {
			t.Errorf("%s gave %s, want null", broken, got)
		}
	}
}
