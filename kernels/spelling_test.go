package kernels_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestMessagesNameFields(t *testing.T) {
	var notes string
	ctx := flow.WithSettings(t.Context(), flow.Settings{Note: func(text string) { notes += text }})
	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: arrow.BinaryTypes.String}, {Name: "on", Type: arrow.BinaryTypes.String}, {Name: "v", Type: arrow.BinaryTypes.String}}, nil)
	run := func(options kernels.Options) error {
		in := array.NewJSONReader(strings.NewReader(`{"k": "a", "on": "x", "v": "--by"} {"k": "a", "on": "x", "v": "-c"}`), schema, array.WithAllocator(memory.DefaultAllocator))
		defer in.Release()
		out, err := kernels.Apply(ctx, in, options)
		if err != nil {
			return err
		}
		defer out.Release()
		for out.Next() {
		}
		return out.Err()
	}
	for want, options := range map[string]kernels.Options{
		"to explode: Columns":              kernels.ExplodeOptions{},
		"its items with Separator":         kernels.ExplodeOptions{Columns: []string{"k"}},
		`By: there is no column "--other"`: kernels.GroupOptions{By: []string{"--other"}, Aggregates: []string{"count()"}},
	} {
		err := run(options)
		if _, ok := errors.AsType[*flow.UsageError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %s", err, want)
		}
	}
	err := run(kernels.PivotOptions{On: []string{"on"}, Values: []string{"v"}})
	if data, ok := errors.AsType[*flow.DataError](err); !ok || !strings.Contains(data.Problem, `"--by" and "-c"; combine them with Aggregates in place of Values`) {
		t.Errorf("got %v", err)
	}
	if !strings.Contains(notes, "By chooses other keys") {
		t.Errorf("the notes are %q", notes)
	}
}
