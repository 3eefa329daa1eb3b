package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	for _, forms := range [][4]string{
		{`say so with --sep`, `say so with Separator`, `say so with "sep"`, `say so with sep=`},
		{`set it with -d, or --pad`, `set it with CSV.Delimiter, or Pad`, `set it with "delimiter", or "pad"`, `set it with delimiter=, or pad=True`},
		{`(half of --memory-limit)`, `(half of Settings.MemoryLimit)`, `(half of "memory_limit")`, `(half of memory_limit=)`},
		{`--in has "--by" twice`, `In has "--by" twice`, `"in" has "--by" twice`, `in_= has "--by" twice`},
		{`as in --agg 'count()'`, `as in Aggregates "count()"`, `as in "agg": "count()"`, `as in agg="count()"`},
		{`--empty-rows keep reads`, `CSV.EmptyRows "keep" reads`, `"empty_rows": "keep" reads`, `empty_rows="keep" reads`},
		{`select --cast first`, `select Cast first`, `select "cast" first`, `select cast= first`},
		{`--decimal-mark , or --skip 2`, `CSV.DecimalMark "," or CSV.Skip 2`, `"decimal_mark": "," or "skip": 2`, `decimal_mark="," or skip=2`},
		{
			`read \" with --escape \, use --quote none`, `read \" with CSV.Escape "\\", use CSV.NoQuotes`,
			`read \" with "escape": "\\", use "quote": "none"`, `read \" with escape="\\", use quote="none"`,
		},
	} {
		for s, want := range forms[1:] {
			if got := Spelling(s).Text(forms[0]); got != want {
				t.Errorf("spelling %d of %s is %s, want %s", s, forms[0], got, want)
			}
		}
	}
}

func TestUsersTextIsNotRespelled(t *testing.T) {
	for _, message := range []string{
		`the value "a \" --sep b" is wrong`, "missing closing ): `( --by`", "in this expression:\n  a -n --by\n    ^",
		"make one with swivel schema -o", "cannot read in/--sep.csv or a-c", "--no-such-flag", "cannot read my --sep file.csv",
	} {
		if got := Python.Text(message, "-", "my --sep file.csv"); got != message {
			t.Errorf("%s became %s", message, got)
		}
	}
}

func TestRespelledErrorsKeepTheirTypes(t *testing.T) {
	err := Go.Error(At(Place{File: `5" -d.csv`, Line: 2}, "-c", `use --pad or "x"`))
	if data, ok := errors.AsType[*Data](err); !ok || data.Line != 2 || data.Error() != `5" -d.csv, line 2, column "-c": use Pad or "x"` {
		t.Errorf("got %v", err)
	}
	err = Go.Error(fmt.Errorf("--by: %w", Usagef("use --keep")))
	if usage, ok := errors.AsType[*Usage](err); !ok || usage.Problem != "use Keep" || err.Error() != "By: use Keep" {
		t.Errorf("got %v", err)
	}
	err = Go.Error(fmt.Errorf("%w; see --temp-dir", &fs.PathError{Op: "open", Path: "a -o b", Err: fs.ErrNotExist}))
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != "open a -o b: file does not exist; see Settings.TempDir" {
		t.Errorf("got %v", err)
	}
}

func FuzzQuotedTextIsNotRespelled(f *testing.F) {
	f.Add(`a" --sep \`)
	f.Fuzz(func(t *testing.T, text string) {
		Python.Text(text, text[:len(text)/2])
		if got := Python.Text("--where " + Quote(text) + " needs --sep"); !strings.HasPrefix(got, "where="+Quote(text)) || !strings.HasSuffix(got, " needs sep=") {
			t.Errorf("got %s", got)
		}
	})
}
