package cli

import (
	"bytes"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/swivel-etl/swivel/cmd/internal/command"
)

func TestHelpShowsExamples(t *testing.T) {
	for _, c := range command.All() {
		if len(c.Examples) == 0 || !strings.Contains(help(c.Name), "Examples:\n"+indent(c.Examples[0].String())) {
			t.Errorf("the help of %s shows no example", c.Name)
		}
	}
}

func help(args ...string) string {
	var out bytes.Buffer
	run(append(args, "--help"), &out, &out)
	return out.String()
}

func TestCompletionNeedsAKnownShell(t *testing.T) {
	var script, messages bytes.Buffer
	if status := run([]string{"completion", "foo"}, &script, &messages); status != exitUsage || script.Len() > 0 || !strings.Contains(messages.String(), `"foo"; name bash`) {
		t.Errorf("status %d, script %q, messages %q", status, &script, &messages)
	}
	if status := run([]string{"completion", "bash"}, &script, &messages); status != 0 || !strings.HasPrefix(script.String(), "# bash completion") {
		t.Errorf("status %d, script %.100q", status, &script)
	}
}

func TestAlignCountsWidthsAndEscapes(t *testing.T) {
	rows := [][]string{{"name", "n", "cut"}, {"東京", "5", "x"}, {"a\x1b[2J\n", "1200", "y"}}
	want := "name           n\n東京           5\na\\x1b[2J\\n  1200\n"
	if got, shown := align(rows, 18, widestCell, false); got != want || shown != 2 {
		t.Errorf("got %d columns:\n%s", shown, got)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestSplitFinishesItsFilesWhenItsPipeCloses(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.csv", []byte("k,a,b\n1,2,3\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	script := "split t.csv --key k --to=-=a --to b.csv=b"
	var pipe, messages bytes.Buffer
	if status := run(strings.Fields(script), &pipe, &messages); status != 0 || pipe.String() != "k,a\n1,2\n" {
		t.Errorf("status %d, rows %q, messages %q", status, &pipe, &messages)
	}
	status := run(strings.Fields(script+" --out-delimiter ;"), closedPipe{}, &messages)
	if got, _ := os.ReadFile("b.csv"); status != 0 || string(got) != "k;b\n1;3\n" {
		t.Errorf("status %d, b.csv %q, messages %q", status, got, &messages)
	}
}
