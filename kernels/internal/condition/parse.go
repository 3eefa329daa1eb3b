// Package condition tests rows against COLUMN OP VALUE.
package condition

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

var operators = regexp.MustCompile(`(?i)<=|>=|!=|<>|==|!~|[=<>~]|\s(?:not\s+)?in[\s(]|\sis\s+(?:not\s+)?null\s*$`)

var synonyms = map[string]string{"==": "=", "<>": "!="}

type condition struct {
	column int
	op     string
	values []string
}

// parse takes the first operator that has a column's name before it, so that
// names can hold spaces and operators without quotes.
func parse(names []string, text string) (condition, error) {
	finder := columns.NewFinder(names)
	var unknown error
	for _, at := range operators.FindAllStringIndex(text, -1) {
		column, err := finder.One(unquote(text[:at[0]]))
		unknown = cmp.Or(unknown, err)
		if err != nil {
			continue
		}
		op := strings.Join(strings.Fields(strings.ToLower(strings.TrimSuffix(text[at[0]:at[1]], "("))), " ")
		c := condition{column, cmp.Or(synonyms[op], op), []string{unquote(text[at[1]:])}}
		if strings.HasSuffix(op, "in") {
			c.values = splitList(text[at[1]-1:])
		} else if strings.TrimSpace(text[at[1]:]) == "" && !strings.HasPrefix(op, "is") {
			return c, fault.Usagef(`a value must follow %s; write "" for empty text, or use "is null"`, op)
		}
		return c, nil
	}
	return condition{}, cmp.Or(unknown, fault.Usagef("a condition is COLUMN OP VALUE, where OP is =, !=, <, <=, >, >=, in, ~, is null or is not null"))
}

// unquote trims text, and removes single or double quotes around it.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return strings.ReplaceAll(text[1:n-1], text[:1]+text[:1], text[:1])
	}
	return text
}

var listItem = regexp.MustCompile(`^\s*(?:"(?:[^"]|"")*"\s*|'(?:[^']|'')*'\s*)?[^,]*`)

func splitList(list string) []string {
	list = strings.TrimSpace(list)
	if strings.HasPrefix(list, "(") && strings.HasSuffix(list, ")") {
		list = list[1 : len(list)-1]
	}
	var values []string
	for more := true; more; {
		item := listItem.FindString(list)
		values = append(values, unquote(item))
		list, more = strings.CutPrefix(list[len(item):], ",")
	}
	return values
}
