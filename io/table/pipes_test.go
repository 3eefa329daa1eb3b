package table_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// drainPipe reads stdin once, as text, and returns the notes.
func drainPipe(t *testing.T, stdin io.Reader) (notes string, err error) {
	t.Helper()
	ctx := flow.WithSettings(context.Background(), flow.Settings{Threads: 4, Note: func(note string) { notes += note }})
	in, err := table.NewInput(ctx, nil, table.ReadOptions{Stdin: stdin})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	err = plan.Run(ctx, in, plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(*flow.Batch) (func() error, error) { return func() error { return nil }, nil }, func() error { return nil }), nil
	}})
	return notes, err
}

func TestALabelThatAPipeHadBeforeIsNoTotal(t *testing.T) {
	rows := strings.Repeat("1,north,2\n", 100_000)
	for _, c := range []struct {
		earlier, last string
		isTotal       bool
	}{{"Total", "Total", false}, {`"GESAMT"`, "Gesamt", false}, {"East total", "East total", false}, {"Totem", "Total", true}} {
		notes, err := drainPipe(t, strings.NewReader("id,region,n\n"+rows+"1,"+c.earlier+",2\n"+rows+","+c.last+",9\n"))
		if err != nil || strings.Contains(notes, "--footer") != c.isTotal {
			t.Errorf("%v: got the notes %q and the error %v", c, notes, err)
		}
	}
}

func TestAFailedRunDoesNotWaitForAPipe(t *testing.T) {
	stalled, writer := io.Pipe()
	defer writer.Close() //nolint:errcheck // It only ends the test's own pipe.
	// The bad row is in the last whole chunk, so the next read is one that waits.
	rows := "a,b\n" + strings.Repeat("1,2\n", 8<<16-100) + "1,2,3\n" + strings.Repeat("1,2\n", 1000)
	if _, err := drainPipe(t, io.MultiReader(strings.NewReader(rows), stalled)); err == nil || !strings.Contains(err.Error(), "3 fields") {
		t.Errorf("got the error %v", err)
	}
}
