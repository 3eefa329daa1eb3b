package csv

import (
	"io"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A label that came before is no total, though a pipe cannot be searched for it again.
func TestLabelsInAPipe(t *testing.T) {
	for _, c := range []struct {
		usual, earlier, last string
		isTotal              bool
	}{{"", "Total", "Total", false}, {"2024-01-31", "Total", "Total", false}, {"north", "** Total **", "** Total **", false}, {"", "Totem", "Total", true}} {
		rows := strings.Repeat("1,"+c.usual+",2\n", 200)
		text, notes, scanning := "id,kind,n\n"+rows+"1,"+c.earlier+",2\n"+rows+","+c.last+",9\n", "", false
		pipe := Input{Once: true, Open: func(again bool) (io.ReadCloser, error) {
			if scanning {
				return nil, io.ErrClosedPipe
			}
			scanning = !again
			return io.NopCloser(strings.NewReader(text)), nil
		}}
		ctx := flow.WithSettings(t.Context(), flow.Settings{MorselSize: 500, Note: func(note string) { notes += note }})
		source, err := NewSource(ctx, pipe, ReadOptions{})
		if err == nil {
			err = plan.Run(ctx, source, plan.Output{Form: plan.AsText, Open: func(env *flow.Env, in plan.Schema) (flow.Sink, error) {
				return NewSink(env, in, io.Discard, WriteOptions{})
			}})
		}
		if err != nil || strings.Contains(notes, "looks like a total") != c.isTotal {
			t.Errorf("%+v: got the notes %q and the error %v", c, notes, err)
		}
	}
}
