package cells

import (
	"bytes"
	"cmp"
	"math"
)

// A Comparer orders text as numbers, exactly. It belongs to one goroutine.
type Comparer struct {
	left, right number
	mark        mark
	// given is set if the user has said which the mark is.
	given bool
}

// NewComparer returns a comparer that obeys the decimal mark of rules. The zero
// Comparer has a point.
func NewComparer(rules *Rules) *Comparer {
	return &Comparer{mark: NewEvidence(rules).likelyMark(), given: rules.DecimalMark != 0}
}

// IsNumber reports whether text is a number in the plain spelling, and
// whether it is a blank or a null word.
func (c *Comparer) IsNumber(text []byte) (isNumber, missing bool) {
	text = trim(text)
	isNumber = c.left.parse(text, c.mark) && !c.left.spaced && (!c.left.grouped || c.left.fraction || c.given)
	return isNumber, !isNumber && isMissing(text)
}

// Compare orders two numbers; NaN is the greatest.
func (c *Comparer) Compare(a, b []byte) int {
	x, y := &c.left, &c.right
	x.parse(trim(a), c.mark)
	y.parse(trim(b), c.mark)
	if order := cmp.Compare(x.class(), y.class()); order != 0 || x.special != 0 || len(x.digits) == 0 {
		return order
	}
	order := cmp.Or(cmp.Compare(len(x.digits)+x.exponent, len(y.digits)+y.exponent),
		bytes.Compare(bytes.TrimRight(x.digits, "0"), bytes.TrimRight(y.digits, "0")))
	if x.negative {
		return -order
	}
	return order
}

// class is -2 for minus infinity, then -1, 0 and 1 by sign, 2 for infinity and 3 for NaN.
func (n *number) class() int {
	class := min(len(n.digits), 1)
	if math.IsNaN(n.special) {
		return 3
	} else if n.special != 0 {
		class = 2
	}
	if n.negative {
		return -class
	}
	return class
}
