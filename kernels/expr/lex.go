package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/natural"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	nameToken // in double quotes
	textToken
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	// text has no quotes, and is the usual spelling of a symbol.
	text       string
	start, end int
}

// is reports whether t is a symbol, or a keyword in any letter case.
func (t token) is(text string) bool {
	return t.kind == symbolToken && t.text == text || t.kind == wordToken && strings.EqualFold(t.text, text)
}

// symbols has the longer before the shorter.
var symbols = [...]string{"<=", ">=", "!=", "<>", "==", "!~", "||", "//", "::", "=", "<", ">", "~", "+", "-", "*", "/", "%", "(", ")", "[", "]", ",", "."}

func usualSpelling(operator string) string {
	switch operator {
	case "==":
		return "="
	case "<>":
		return "!="
	}
	return operator
}

// lex appends the tokens of source[at:], and then an endToken.
func lex(tokens []token, source string, at int) ([]token, error) {
	for {
		at = len(source) - len(strings.TrimLeftFunc(source[at:], unicode.IsSpace))
		if at == len(source) {
			return append(tokens, token{start: at, end: at}), nil
		}
		t, err := lexOne(source, at)
		if err != nil {
			return nil, err
		}
		tokens, at = append(tokens, t), t.end
	}
}

func lexOne(source string, at int) (token, error) {
	rest := source[at:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'' || first == '"':
		return lexQuoted(source, at)
	case natural.Digits(strings.TrimPrefix(rest, ".")) > 0:
		n := numberLength(rest)
		if wordLength(rest[n:]) > 0 {
			return token{}, errorAt(source, at, "%s is not a number; write a name that starts with a digit in double quotes, and text in single quotes", fault.Quote(rest[:n+wordLength(rest[n:])]))
		}
		return token{numberToken, rest[:n], at, at + n}, nil
	case first == '_' || unicode.IsLetter(first):
		n := wordLength(rest)
		return token{wordToken, rest[:n], at, at + n}, nil
	case strings.HasPrefix(rest, "--"):
		// SQL would drop the rest of the line, and arithmetic would not.
		return token{}, errorAt(source, at, "an expression has no comments; to subtract a negative, put a space between the signs")
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{symbolToken, usualSpelling(symbol), at, at + len(symbol)}, nil
		}
	}
	hint := "write text in single quotes, and a name that holds it in double quotes"
	switch first {
	case '^':
		hint = "a power is pow(x, y)"
	case '&', '|', '!':
		hint = "conditions are joined with and, or and not"
	}
	return token{}, errorAt(source, at, "%s has no meaning here; %s", fault.Quote(string(first)), hint)
}

func lexQuoted(source string, start int) (token, error) {
	quote := source[start : start+1]
	for end := start + 1; ; end++ {
		n := strings.Index(source[end:], quote)
		if n < 0 {
			return token{}, errorAt(source, start, "this quote is not closed; write a quote inside quotes twice")
		}
		end += n + 1
		if strings.HasPrefix(source[end:], quote) {
			continue
		}
		t := token{nameToken, unquote(source[start:end]), start, end}
		if quote == "'" {
			t.kind = textToken
		}
		if t.kind == textToken && !utf8.ValidString(t.text) {
			return token{}, errorAt(source, start, "this text is not UTF-8")
		}
		return t, nil
	}
}

// unquote trims text, and removes single or double quotes around it.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return strings.ReplaceAll(text[1:n-1], text[:1]+text[:1], text[:1])
	}
	return text
}

func numberLength(text string) int {
	n := natural.Digits(text)
	if strings.HasPrefix(text[n:], ".") {
		n += 1 + natural.Digits(text[n+1:])
	}
	if n+1 < len(text) && text[n]|' ' == 'e' {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if count := natural.Digits(text[digits:]); count > 0 {
			return digits + count
		}
	}
	return n
}

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	}))
}
