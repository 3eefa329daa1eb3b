package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/swivel-etl/swivel/cmd/internal/options"
)

func TestAFlagOfPathsTakesThoseThatFollowIt(t *testing.T) {
	root, pair := &cobra.Command{}, &cobra.Command{Use: "pair"}
	root.AddCommand(pair)
	pair.Flags().AddFlagSet(newSection("", []options.Flag{options.Repeated(nil, "with", options.Paths, ""), options.ColumnList(nil, "on", "")}))
	for line, want := range map[string]string{
		"pair a --with b c --on k d then head": "pair a --with b --with c --on k d",
		"pair --with=b c - then head":          "pair --with=b --with c --with -",
		"pair --with then -- a":                "pair --with then -- a",
	} {
		if step, _, _ := cutStep(root, strings.Fields(line)); strings.Join(step, " ") != want {
			t.Errorf("the first step of %s is %q, want %s", line, step, want)
		}
	}
}
