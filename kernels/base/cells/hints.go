package cells

import (
	"cmp"
	"encoding/csv"
	"slices"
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

// columnList returns the list that chooses the input's columns which the cells are from.
func (e *Evidence) columnList(otherwise string) string {
	sources := append(slices.Clone(e.sources), e.rules.Source)
	slices.SortFunc(sources, func(a, b Source) int { return cmp.Or(a.Position-b.Position, cmp.Compare(a.Name, b.Name)) })
	sources = slices.Compact(sources)
	var names []string
	for _, source := range sources {
		names = append(names, cmp.Or(source.Name, otherwise))
	}
	if last := len(names) - 1; last > 2 && sources[last].Position-sources[0].Position == last {
		names = []string{names[0] + ":" + names[last]}
	}
	var list strings.Builder
	_ = csv.NewWriter(&list).WriteAll([][]string{names}) // A Builder does not fail.
	return strings.TrimSuffix(list.String(), "\n")
}

func isHidden(r rune) bool { return !unicode.IsGraphic(r) }

func isForeignDigit(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) }

// ShellWord quotes text as one word of a shell. Text that a terminal would act on is escaped.
func ShellWord(text string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("%+,-./:=@_", r)
	}
	switch {
	case strings.ContainsFunc(text, isHidden):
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
	var nulls, footer string
	for _, w := range e.distinct(someWord) {
		switch {
		case w.Place.Total:
			footer = "use --footer 1 to drop the last row, which looks like a total"
		case strings.Contains(w.key, "=") || strings.ContainsFunc(w.key, isHidden) || len(w.key) >= longestWitness:
			return "mend it" // --null cannot name such a word.
		case strings.ContainsFunc(w.key, isForeignDigit):
			return "write it with the digits 0 to 9" // It is a value, which --null would drop.
		default:
			nulls += " --null " + ShellWord(w.key)
		}
	}
	if footer != "" && nulls == "" {
		return footer
	}
	return strings.TrimSuffix("use"+nulls+" if that means missing, and "+footer, ", and ")
}

// lookalikeHint names the formats that fit every cell. Two of them differ in the order of day and month.
func (e *Evidence) lookalikeHint() string {
	var flags []string
	for _, pattern := range e.lookalikes() {
		flags = append(flags, "--date-format "+ShellWord(pattern))
	}
	return "read it as dates with " + strings.Join(flags[:min(len(flags), 2)], " or ")
}
