package expr

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/expressions.md")

// valueOf prints an expression of constants.
func valueOf(text string) (string, error) {
	n, err := Parse(text)
	if err != nil {
		return "", err
	}
	e, err := (&Scope{finder: columns.NewFinder([]string{"unused"}), sharing: newSharing()}).bindWhole(n, plan.Typed)
	if err != nil {
		return "", err
	}
	if e.constant == nil {
		return "", fmt.Errorf("%s is not folded", text)
	}
	return format.Value(e.constant, 0), nil
}

func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/expressions.md", "<!-- make docs writes the rest from the table of functions. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text, _, _ := strings.Cut(string(page), marker)
	text += marker
	for _, s := range builtins() {
		text += fmt.Sprintf("\n## %s\n\n| | gives | example |\n|---|---|---|\n", s.title)
		for _, f := range s.functions {
			doc, example := f.Doc, ""
			if aliases := slices.DeleteFunc(slices.Clone(f.Aliases), func(name string) bool { return strings.Contains(f.Usage, " "+name+" ") }); len(aliases) > 0 {
				doc += " Also `" + strings.Join(aliases, "`, `") + "`."
			}
			if f.Example != "" {
				value, err := valueOf(f.Example)
				if err != nil {
					t.Errorf("the example of %s: %v", f.Name, err)
				}
				example = fmt.Sprintf("`%s` is `%s`", f.Example, value)
			}
			escape := strings.NewReplacer("|", `\|`).Replace
			text += fmt.Sprintf("| `%s` | %s | %s |\n", escape(f.Usage), escape(doc), escape(example))
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if text != string(page) {
		t.Errorf("%s is stale; run make docs", path)
	}
}
