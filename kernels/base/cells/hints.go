package cells

import (
	"encoding/csv"
	"strings"
	"unicode"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A hint is the way out that ends a message. The flags in it can be pasted into a shell.
type hint struct {
	text string
	// declare, if set, is a type; the text is then followed by the --type that gives it to the column.
	declare string
}

func (h hint) render(columns []string) string {
	if h.declare == "" {
		return h.text
	}
	var list strings.Builder
	w := csv.NewWriter(&list)
	_ = w.WriteAll([][]string{columns}) // A Builder does not fail.
	return h.text + " --type " + shellWord(strings.TrimSuffix(list.String(), "\n")+"="+h.declare)
}

// shellWord quotes text as one word of a shell. Text that a terminal would act on is escaped.
func shellWord(text string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("%+,-./:=@_", r)
	}
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return fault.Quote(text)
	case strings.ContainsFunc(text, needsQuotes):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}

// nullHint names the flags that make the column's words null, if they are few.
func (e *Evidence) nullHint() string {
	if e.DefinitelyText() {
		return "use --null if it means missing"
	}
	flags := "use"
	for _, w := range e.distinct(someWord) {
		if strings.Contains(w.key, "=") || len(w.key) >= longestWitness {
			return "mend it" // --null cannot name such a word.
		}
		flags += " --null " + shellWord(w.key)
	}
	return flags + " if that means missing"
}

// lookalikeHint names the formats that fit every cell. Two of them differ in the order of day and month.
func (e *Evidence) lookalikeHint() string {
	var flags []string
	for _, pattern := range e.lookalikes() {
		flags = append(flags, "--date-format "+shellWord(pattern))
	}
	return "read it as dates with " + strings.Join(flags[:min(len(flags), 2)], " or ")
}
