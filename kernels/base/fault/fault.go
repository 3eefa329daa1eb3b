// Package fault holds the two kinds of error that users can mend: something
// wrong in the data, and something wrong in what was asked.
package fault

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Place is a position in the input. Any part may be unknown (zero).
type Place struct {
	File string
	Line int64 // from 1, in text files
	Row  int64 // from 1, in other inputs
	// Total marks a last row that looks like a total of the others.
	Total bool
}

func (p Place) String() string {
	var parts []string
	if p.File != "" {
		parts = append(parts, p.File)
	}
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", p.Line))
	} else if p.Row > 0 {
		parts = append(parts, fmt.Sprintf("row %d", p.Row))
	}
	return strings.Join(parts, ", ")
}

// Data is an error in the input.
type Data struct {
	Place
	Column string
	// Problem says what is wrong, with the value, and then the way out.
	Problem string
}

func (e *Data) Error() string {
	where := e.String()
	if e.Column != "" {
		where = strings.TrimPrefix(where+", column "+Quote(e.Column), ", ")
	}
	problem := e.Problem
	if e.Total && !strings.Contains(problem, "--footer") {
		problem += "; or, as the row looks like a total, drop it with --footer 1"
	}
	return strings.TrimPrefix(where+": "+problem, ": ")
}

// At returns an error in the input at place; column may be empty.
func At(place Place, column, format string, args ...any) error {
	return &Data{Place: place, Column: column, Problem: fmt.Sprintf(format, args...)}
}

// Cell is an error in one row of a vector, from code that does not know where
// the row came from. Batch.Explain in package flow turns it into a Data error.
type Cell struct {
	Row     int
	Problem string
}

func (e *Cell) Error() string { return e.Problem }

// InRow returns a Cell error.
func InRow(row int, format string, args ...any) error {
	return &Cell{Row: row, Problem: fmt.Sprintf(format, args...)}
}

// WithHint returns err with a way out after its problem, if it is a Cell error.
func WithHint(err error, hint string) error {
	if cell, ok := errors.AsType[*Cell](err); ok {
		return InRow(cell.Row, "%s; %s", cell.Problem, hint)
	}
	return err
}

// Usage is an error in options or arguments.
type Usage struct{ Problem string }

func (e *Usage) Error() string { return e.Problem }

// Usagef returns a Usage error.
func Usagef(format string, args ...any) error {
	return &Usage{fmt.Sprintf(format, args...)}
}

// Quote makes users' text fit for a message: quoted, shortened, and with
// control characters escaped so that it cannot act on a terminal.
func Quote[T string | []byte](text T) string {
	const longest = 80
	if len(text) <= longest {
		return strconv.Quote(string(text))
	}
	end := longest
	for end > longest-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end])) + "..."
}
