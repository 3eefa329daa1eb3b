// Package natural orders text as people do.
package natural

import (
	"cmp"
	"strings"
)

// Compare orders text with runs of digits taken as numbers: wk2 is before wk10.
func Compare(x, y string) int {
	restX, restY := x, y
	for restX != "" && restY != "" {
		n, m := Digits(restX), Digits(restY)
		order := cmp.Compare(restX[0], restY[0])
		if n > 0 && m > 0 {
			left, right := strings.TrimLeft(restX[:n], "0"), strings.TrimLeft(restY[:m], "0")
			order = cmp.Or(cmp.Compare(len(left), len(right)), strings.Compare(left, right))
		}
		if order != 0 {
			return order
		}
		restX, restY = restX[max(n, 1):], restY[max(m, 1):]
	}
	return cmp.Or(cmp.Compare(len(restX), len(restY)), strings.Compare(x, y))
}

// Digits is the number of digits with which text starts.
func Digits(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}
