package plan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestLookingAtTheSchemaChangesNoAnswer(t *testing.T) {
	steps := []kernels.Options{
		kernels.GroupOptions{By: []string{"k"}, Aggregates: []string{"v=first(v)"}},
		kernels.GroupOptions{By: []string{"v"}, Aggregates: []string{"count()"}},
	}
	for _, steps := range [][]kernels.Options{steps, steps[1:]} {
		for _, look := range []bool{false, true} {
			in := plan.NewReader(t.Context(), textsOf("k? v? / a 1.1 / b 1.10"), nil)
			for _, step := range steps {
				if look && in.Schema().Field(1).Type.ID() != arrow.FLOAT64 {
					t.Fatalf("got %v and %v", in.Schema(), in.Err())
				}
				out, err := kernels.Apply(t.Context(), in, step)
				if err != nil {
					t.Fatal(err)
				}
				in.Release()
				in = out
			}
			var got []string
			for in.Next() {
				got = append(got, fmt.Sprint(in.RecordBatch().Columns()))
			}
			if all := strings.Join(got, ""); in.Err() != nil || all != `[["1.1" "1.10"] [1 1]]` {
				t.Errorf("%d steps, looking %v: got %v and %s", len(steps), look, in.Err(), all)
			}
			in.Release()
		}
	}
}

// A blocked reader has no batch until it is let go.
type blocked struct {
	array.RecordReader
	entered, letGo chan struct{}
}

func (b blocked) Next() bool {
	close(b.entered)
	<-b.letGo
	return false
}

func TestCancellingDoesNotWaitForABlockedReader(t *testing.T) {
	empty, _ := array.NewRecordReader(arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil), nil)
	in := blocked{empty, make(chan struct{}), make(chan struct{})}
	defer close(in.letGo)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-in.entered
		cancel()
	}()
	if err := plan.Drain(ctx, in, new(printed)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}
