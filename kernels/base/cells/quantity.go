package cells

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// parseQuantity is parse for a number that may also have a unit on either side,
// or be made negative by brackets, a trailing minus or U+2212.
//
//	$1,200.00   9 %   (3.25)   ($3.25)   $(3.25)   -$5   $-5   5-   12,50 €
func (n *number) parseQuantity(text []byte, m mark) bool {
	if n.parse(text, m) {
		return true
	}
	var unit []byte
	sign := byte(0)
	for {
		inner, found := cutSign(text)
		if sign == 0 && found != 0 {
			text, sign = bytes.TrimSpace(inner), found
			continue
		}
		if unit != nil {
			break
		}
		text, unit = cutUnit(text)
		if unit == nil {
			break
		}
	}
	if unit == nil && sign == 0 || len(text) == 0 || text[0] > '9' || text[0] == '-' || text[0] == '+' || !n.parse(text, m) {
		return false
	}
	n.negative, n.unit, n.quantity = sign == '-' && len(n.digits) > 0, unit, true
	return true
}

// cutSign returns text without its sign, and '-', '+' or 0 for none.
func cutSign(text []byte) (rest []byte, sign byte) {
	const minus = "\u2212"
	switch last := len(text) - 1; {
	case last < 1:
	case text[0] == '(' && text[last] == ')':
		return text[1:last], '-'
	case text[0] == '-' || text[0] == '+':
		return text[1:], text[0]
	case text[last] == '-':
		return text[:last], '-'
	case bytes.HasPrefix(text, []byte(minus)):
		return text[len(minus):], '-'
	}
	return text, 0
}

// cutUnit cuts a percent sign or a currency sign from either end of text. A
// dollar may have its country before it, as in R$ or US$.
func cutUnit(text []byte) (rest, unit []byte) {
	isUnit := func(r rune) bool { return r == '%' || r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }
	letters := 0
	for letters < min(len(text), 2) && text[letters]-'A' < 26 {
		letters++
	}
	if r, size := utf8.DecodeRune(text[letters:]); r == '$' || letters == 0 && isUnit(r) {
		return bytes.TrimSpace(text[letters+size:]), text[:letters+size]
	}
	if r, size := utf8.DecodeLastRune(text); isUnit(r) {
		return bytes.TrimSpace(text[:len(text)-size]), text[len(text)-size:]
	}
	return text, nil
}

// A quantityShape is the length and the text of a short quantity, with 1 for each digit
// but a leading zero. Quantities of one shape prove the same.
type quantityShape [floatDigits + 1]byte

const mostQuantityShapes = 256

// set reports whether cell has a shape. One with an exponent has none, as its digits matter.
func (s *quantityShape) set(cell []byte) bool {
	if len(cell) >= len(s) {
		return false
	}
	s[0] = byte(len(cell))
	for i, c := range cell {
		if c|0x20 == 'e' {
			return false
		}
		if c-'1' < 9 || c == '0' && i > 0 && cell[i-1]-'0' <= 9 {
			c = '1'
		}
		s[i+1] = c
	}
	return true
}
