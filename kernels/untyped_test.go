package kernels_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	files "github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// openCSV opens a file of the given lines, which have spaces between them.
func openCSV(ctx context.Context, t *testing.T, lines string) array.RecordReader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(lines, " ", "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	in, err := files.Open(ctx, []string{path}, files.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Release)
	return in
}

// linesOrError returns a result as lines of CSV with spaces between them, or else its error.
func linesOrError(ctx context.Context, t *testing.T, out array.RecordReader, err error) string {
	t.Helper()
	if err != nil {
		return err.Error()
	}
	defer out.Release()
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := files.Write(ctx, out, path, files.WriteOptions{}); err != nil {
		return err.Error()
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(written)), " ")
}

func TestConditionsOnCSV(t *testing.T) {
	const numbers, padded, signs = "k 1.10 2.0 NA 3", "a,b,n 010,9,9 002,10,10 010,009,11", "id,w 1,<b> 2,a&id=1 3,[x] 4,[y]"
	for _, c := range []struct{ in, where, want string }{
		{numbers, "k in 1.1,NA", "k 1.10 NA"},
		{numbers, "k not in 2,NA", "k 1.10 3"},
		{numbers, "k in ('none', 2, abs(-3))", "k 2.0 3"},
		{"k 2 2.0 x y", "k in 2,x", "k 2 x"},
		{padded, `a < "b"`, "a,b,n 002,10,10"},
		{padded, "n > a", "a,b,n 002,10,10 010,009,11"},
		{"a,b 010,9 x,y z,y", `a < "b"`, "a,b 010,9 x,y"},
		{signs, "w=<b>", "id,w 1,<b>"},
		{signs, "w = <b>", "id,w 1,<b>"},
		{signs, "w = a&id=1", "id,w 2,a&id=1"},
		{signs, "w in [x],[y]", "id,w 3,[x] 4,[y]"},
		{signs, "w != 'a & id = 1' and id = 1", "id,w 1,<b>"},
	} {
		out, err := kernels.Filter(t.Context(), openCSV(t.Context(), t, c.in), kernels.FilterOptions{Where: list(c.where)})
		if got := linesOrError(t.Context(), t, out, err); got != c.want {
			t.Errorf("%s gives %q, want %q", c.where, got, c.want)
		}
	}
}

func TestRefusedConditionsSayWhatToWrite(t *testing.T) {
	for where, want := range map[string]string{
		"id => 1": "=> is not an operator", "id =<1": "=< is not an operator", "w=~ x": "=~ is not an operator", "w !== x": "!== is not an operator",
		"w = x && id = 1": "not with &&", "w == x | w == y": "not with |", "id = 1 || id = 5": "not with ||", "w = x & (id > 1)": "not with &",
		"w ~= x": "~= is not an operator", "id >> 1": ">> is not an operator", "w = w || id = 1": "not with ||",
		"w in ['x', 'y']": "round brackets", "id not in [1,5]": "round brackets",
		"wide + 1 > 0":                         "digits 0 to 9",
		"sum(id) over (partition by w) > 1":    "no over clause",
		"id + 9007199254740992 > id / 2":       "multiply it by 1e0",
		"t::timestamp[ns] < date '9999-12-31'": "cast the timestamp beside it to timestamp[us]",
	} {
		out, err := kernels.Filter(t.Context(), openCSV(t.Context(), t, "id,w,wide,t 1,x,3,2024-01-31 5,y,１２,2024-02-01"), kernels.FilterOptions{Where: list(where)})
		if got := linesOrError(t.Context(), t, out, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want an error with %q", where, got, want)
		}
	}
}

func TestJoinTellsHowToGiveAKeyAZone(t *testing.T) {
	const local, zoned = "k 2024-03-31T03:00:00", "k,v 2024-03-31T01:00:00Z,a"
	join := func(expression string) string {
		left, err := kernels.Derive(t.Context(), openCSV(t.Context(), t, local), kernels.DeriveOptions{Expressions: list(expression)})
		if err != nil {
			t.Fatal(err)
		}
		defer left.Release()
		right, err := kernels.Select(t.Context(), openCSV(t.Context(), t, zoned), kernels.SelectOptions{Cast: list("k=timestamp[us,UTC]")})
		if err != nil {
			t.Fatal(err)
		}
		defer right.Release()
		out, err := kernels.Join(t.Context(), left, right, kernels.JoinOptions{On: list("k")})
		return linesOrError(t.Context(), t, out, err)
	}
	if got := join("k = k"); !strings.Contains(got, "timezone('ZONE', COLUMN)") {
		t.Errorf("got %q, want an error that names timezone", got)
	}
	if got, want := join("k = timezone('Europe/Paris', k)"), "k,v 2024-03-31T01:00:00Z,a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJoinOfOpenedFilesKeepsTheirText(t *testing.T) {
	left, right := openCSV(t.Context(), t, "k 1.10 1.1"), openCSV(t.Context(), t, "k,price 1.1,2.50 1.10,7")
	right.Schema() // Looking at the types changes nothing.
	out, err := kernels.Join(t.Context(), left, right, kernels.JoinOptions{On: list("k")})
	if got, want := linesOrError(t.Context(), t, out, err), "k,price 1.10,7 1.1,2.50"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if right.Next() || right.Err() == nil {
		t.Error("the right reader can still be read")
	}
}

func TestJoinByValueDoesNotNoteThatTheKeyStaysText(t *testing.T) {
	var notes []string
	ctx := flow.WithSettings(t.Context(), flow.Settings{Note: func(text string) { notes = append(notes, text) }})
	right, err := kernels.Select(ctx, openCSV(ctx, t, "k,v 1,a 2,b"), kernels.SelectOptions{Cast: list("k=int64")})
	if err != nil {
		t.Fatal(err)
	}
	defer right.Release()
	out, err := kernels.Join(ctx, openCSV(ctx, t, "k 01 2 3"), right, kernels.JoinOptions{On: list("k")})
	if got, want := linesOrError(ctx, t, out, err), "k,v 01,a 2,b 3,"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(notes) != 1 || !strings.Contains(notes[0], "no match") {
		t.Errorf("the notes are %q, want only that on the row with no match", notes)
	}
}

func TestRefusedOptionsSayWhatToWrite(t *testing.T) {
	for want, options := range map[string]kernels.Options{
		"timezone('ZONE', COLUMN)": kernels.SelectOptions{Cast: list("t=timestamp[us,Europe/Paris]")},
		"write distinct(t)":        kernels.GroupOptions{Aggregates: list("count(DISTINCT t)")},
	} {
		out, err := kernels.Apply(t.Context(), openCSV(t.Context(), t, "t 2024-03-31T03:00:00"), options)
		if got := linesOrError(t.Context(), t, out, err); !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want an error with %q", options, got, want)
		}
	}
}
