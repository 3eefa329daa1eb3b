package cells

import (
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && strings.EqualFold(mem.String(text), word)
}

// nullWords are what R, pandas, databases and spreadsheets write for a missing value.
var nullWords = []string{"NA", "N/A", "NULL", `\N`, "#N/A", "#NULL!", "#NA", "<NA>", "N.A.", "None", "NaT", "(null)"}

// isMissing reports whether trimmed text is null in a column that is not text.
func isMissing(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	if text[0]-'0' <= 9 {
		return false
	}
	for _, word := range nullWords {
		if equalFold(text, word) {
			return true
		}
	}
	return false
}

func parseBool(text []byte) (value, ok bool) {
	value = equalFold(text, "true")
	return value, value || equalFold(text, "false")
}

// parseDeclaredBool also takes the spellings that do not by themselves make a column bool.
func parseDeclaredBool(text []byte) (value, ok bool) {
	for i, word := range [...]string{"0", "1", "f", "t", "n", "y", "no", "yes", "false", "true"} {
		if equalFold(text, word) {
			return i%2 == 1, true
		}
	}
	return false, false
}

// A nullMarks adds nulls to those of a vector, copying them on the first.
type nullMarks struct {
	arena *mem.Arena
	flags []bool
	rows  int
	owned bool
}

func nullsOf(a *mem.Arena, v *vec.Vector) nullMarks {
	return nullMarks{arena: a, flags: v.Null, rows: v.Size}
}

func (n *nullMarks) has(row int) bool { return n.flags != nil && n.flags[row] }

func (n *nullMarks) set(row int) {
	if !n.owned {
		flags := mem.Zeroed[bool](n.arena, n.rows)
		copy(flags, n.flags)
		n.flags, n.owned = flags, true
	}
	n.flags[row] = true
}

// MarkNulls returns text, which has no Index, with its blanks and null words as nulls.
func MarkNulls(a *mem.Arena, text *vec.Vector) *vec.Vector {
	marked := textMarks{nullsOf(a, text), *text}
	for row := range text.Size {
		if !marked.has(row) && isMissing(trim(text.Text(row))) {
			marked.empty(row)
		}
	}
	return marked.vector()
}

// MarkWords returns text with nulls where it has one of words, spaces aside.
func MarkWords(a *mem.Arena, text *vec.Vector, words []string) *vec.Vector {
	if len(words) == 0 {
		return text
	}
	marked := textMarks{nullsOf(a, text), *text}
	for row := range text.Size {
		if slices.Contains(words, strings.Trim(mem.String(text.Text(row)), " ")) {
			marked.empty(row)
		}
	}
	return marked.vector()
}

// A textMarks is nullMarks for text, in which a null has no bytes.
type textMarks struct {
	nullMarks
	text vec.Vector
}

func (t *textMarks) empty(row int) {
	if !t.owned {
		t.text.Ends = mem.Clone(t.arena, t.text.Ends)
	}
	t.set(row)
	t.text.Ends[row] = t.text.Starts[row]
}

func (t *textMarks) vector() *vec.Vector {
	t.text.Null, t.text.Shared = t.flags, 0
	return &t.text
}
