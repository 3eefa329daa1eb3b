package options

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// Calls is Several for items such as sum(round(x, 2)), whose brackets nest.
func Calls(target *[]string, name, placeholder, help string) Flag {
	return collecting(target, name, placeholder, help, func(text string) ([]string, error) {
		calls, closed := cutCalls(text, math.MaxInt)
		if !closed {
			calls, _ = cutCalls(text, 1) // A name or a pattern has a lone bracket.
		}
		if slices.ContainsFunc(calls, func(call string) bool { return !strings.Contains(call, "(") }) {
			return []string{text}, nil
		}
		return calls, nil
	})
}

// cutCalls cuts text at the commas outside quotes and brackets, which nest no deeper than most.
func cutCalls(text string, most int) (calls []string, closed bool) {
	depth, start := 0, 0
	for _, token := range regexp.MustCompile(`"[^"]*"|'[^']*'|\[[^\]()]*\]|[(),]`).FindAllStringIndex(text, -1) {
		switch c := text[token[0]]; {
		case c == '(':
			depth = min(depth+1, most)
		case c == ')':
			depth = max(depth-1, 0)
		case c == ',' && depth == 0:
			calls, start = append(calls, text[start:token[0]]), token[1]
		}
	}
	return append(calls, text[start:]), depth == 0
}
