package expr

import (
	"bytes"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The functions in this file look at text or cut it, and copy none.

func textFunctions() []Function {
	two := []Param{Text, Text}
	trim := func(name, doc string, left, right bool) Function {
		return Function{Name: name, Usage: name + "(text, [characters])", Takes: two, Returns: textType, Bind: trimmer{left: left, right: right}.bind, Doc: doc, Example: name + "('..a..', '.')"}
	}
	return []Function{
		{
			Name: "length", Aliases: []string{"len"}, Usage: "length(text)", Takes: []Param{Any}, bindNode: (*Scope).bindLength,
			Doc: "The number of characters (code points), or of items in a list.", Example: "length('Zoë')",
		},
		trim("trim", "The text without spaces, or any of the characters, at its ends.", true, true),
		trim("ltrim", "The same at its start.", true, false),
		trim("rtrim", "The same at its end.", false, true),
		{
			Name: "substr", Aliases: []string{"substring"}, Usage: "substr(text, start, [count])", Takes: []Param{Text, Integer, Integer}, Returns: textType, Loop: substr,
			Doc: "Characters from start, which counts from 1, or from the end if negative.", Example: "substr('2024-05-19', 6, 2)",
		},
		{
			Name: "left", Usage: "left(text, count)", Takes: []Param{Text, Integer}, Returns: textType, Loop: left,
			Doc: "The first characters; with a negative count, all but the last.", Example: "left('swivel', 2)",
		},
		{
			Name: "right", Usage: "right(text, count)", Takes: []Param{Text, Integer}, Returns: textType, Loop: right,
			Doc: "The last characters; with a negative count, all but the first.", Example: "right('swivel', 2)",
		},
		{
			Name: "split_part", Usage: "split_part(text, separator, n)", Takes: []Param{Text, Text, Integer}, Returns: textType, Bind: bindSplitPart,
			Doc: "Part n, from 1, or from the end if negative. Past the last it is empty.", Example: "split_part('a,b,c', ',', -1)",
		},
		{
			Name: "contains", Usage: "contains(text, part)", Takes: []Param{Any, Any}, bindNode: (*Scope).bindContains,
			Doc: "Whether part is in the text, or an item of a list.", Example: "contains('swivel', 'ive')",
		},
		{
			Name: "starts_with", Usage: "starts_with(text, part)", Takes: two, Returns: boolType, Loop: hasAffix(false),
			Doc: "Whether the text starts so.", Example: "starts_with('swivel', 'sw')",
		},
		{
			Name: "ends_with", Usage: "ends_with(text, part)", Takes: two, Returns: boolType, Loop: hasAffix(true),
			Doc: "Whether the text ends so.", Example: "ends_with('swivel', 'sw')",
		},
	}
}

// cut returns the part of each row of the first argument that span chooses.
func cut(in *Input, span func(row int, text []byte) (from, to int)) (*vec.Vector, error) {
	v := in.Args[0]
	starts, ends := mem.Make[int32](in.Arena, in.Rows), mem.Make[int32](in.Arena, in.Rows)
	for row, start := range v.Starts {
		from, to := span(row, v.Data[start:v.Ends[row]])
		starts[row], ends[row] = start+int32(from), start+int32(to)
	}
	return between(v, starts, ends), nil
}

// bindTextOrList binds the first argument of a function that serves both.
func (s *Scope) bindTextOrList(n *Node) *Expr {
	x := s.bind(n.Args[0], plan.AsText)
	if isList(x.Type) {
		return x
	}
	return s.convert(x, textType)
}

func (s *Scope) bindLength(n *Node, _ plan.Form) *Expr {
	x := s.bindTextOrList(n)
	if isList(x.Type) {
		return s.listLength(n, x)
	}
	return s.loop(n, intType, func(in *Input) (*vec.Vector, error) {
		return vec.Of(intType, newRuler(in.Arena, in.Args[0]).lengths(), nil), nil
	}, x)
}

// A trimmer cuts characters from the ends of text.
type trimmer struct {
	left, right bool
	// ascii marks the bytes to cut, unless they vary by row or others are among them.
	ascii [256]bool
	// spaces is set if those of every width count too. Tabs do not, as in DuckDB.
	spaces bool
}

func (t trimmer) bind(c *Call) error {
	c.Loop, t.spaces = t.cutMarked, len(c.Args) == 1
	characters := []byte(" ")
	if !t.spaces {
		v := c.Args[1].constant
		if v == nil || !isASCII(v.Text(0)) {
			c.Loop = t.cutGiven
			return nil
		}
		characters = v.Text(0)
	}
	for _, b := range characters {
		t.ascii[b] = true
	}
	return nil
}

func (t *trimmer) cutGiven(in *Input) (*vec.Vector, error) {
	return cut(in, func(row int, text []byte) (from, to int) {
		characters := mem.String(in.Args[1].Text(row))
		if t.right {
			text = bytes.TrimRight(text, characters)
		}
		if t.left {
			from = len(text) - len(bytes.TrimLeft(text, characters))
		}
		return from, len(text)
	})
}

func (t *trimmer) cutMarked(in *Input) (*vec.Vector, error) {
	isSpace := func(r rune) bool { return unicode.Is(unicode.Zs, r) }
	return cut(in, func(_ int, text []byte) (from, to int) {
		for to = len(text); t.right && to > 0 && t.ascii[text[to-1]]; {
			to--
		}
		if t.right && t.spaces && to > 0 && text[to-1] >= utf8.RuneSelf {
			to = len(bytes.TrimRightFunc(text[:to], isSpace))
		}
		for t.left && from < to && t.ascii[text[from]] {
			from++
		}
		if t.left && t.spaces && from < to && text[from] >= utf8.RuneSelf {
			from = to - len(bytes.TrimLeftFunc(text[from:to], isSpace))
		}
		return from, to
	})
}

// bounded keeps sums of positions from overflowing; no text is so long.
func bounded(n int64) int64 { return min(max(n, -1<<40), 1<<40) }

// fromStart returns counts in a new slice, with the length of its row added to each that is negative.
func (r ruler) fromStart(counts []int64) []int64 {
	if least, _ := bulk.Extremes(counts); least >= 0 {
		return mem.Clone(r.arena, counts)
	}
	sums := r.lengths()[:len(counts)]
	for row, n := range counts {
		sums[row] = n + sums[row]&(n>>63)
	}
	return sums
}

func substr(in *Input) (*vec.Vector, error) {
	text, starts := in.Args[0], vec.Values[int64](in.Args[1])
	chars := newRuler(in.Arena, text)
	firsts := chars.fromStart(starts)[:len(starts)]
	for row, start := range starts {
		firsts[row] = bounded(firsts[row]) - bit[int64](start >= 0)
	}
	if len(in.Args) == 2 {
		return between(text, chars.after(firsts), text.Ends), nil
	}
	counts, lasts := vec.Values[int64](in.Args[2])[:len(firsts)], mem.Make[int64](in.Arena, in.Rows)[:len(firsts)]
	for row, first := range firsts {
		last := first + bounded(counts[row])
		firsts[row], lasts[row] = min(first, last), max(first, last)
	}
	return between(text, chars.after(firsts), chars.after(lasts)), nil
}

func left(in *Input) (*vec.Vector, error) {
	text := in.Args[0]
	chars := newRuler(in.Arena, text)
	return between(text, text.Starts, chars.after(chars.fromStart(vec.Values[int64](in.Args[1])))), nil
}

func right(in *Input) (*vec.Vector, error) {
	text := in.Args[0]
	chars := newRuler(in.Arena, text)
	skipped := chars.lengths()
	for row, n := range vec.Values[int64](in.Args[1])[:len(skipped)] {
		skipped[row] = skipped[row]&^(n>>63) - bounded(n)
	}
	return between(text, chars.after(skipped), text.Ends), nil
}

func bindSplitPart(c *Call) error {
	c.Loop = func(in *Input) (*vec.Vector, error) {
		positions := vec.Values[int64](in.Args[2])
		return cut(in, func(row int, text []byte) (from, to int) { return nthPart(text, in.Args[1].Text(row), positions[row]) })
	}
	separator, position := c.Args[1].constant, c.Args[2].constant
	if separator != nil && len(separator.Text(0)) == 1 && position != nil && position.At(0) >= 0 {
		if n := vec.Values[int64](position)[0]; n > 0 && n < maskBytes {
			c.Loop = func(in *Input) (*vec.Vector, error) { return nthParts(in.Arena, in.Args[0], separator.Text(0), n), nil }
		}
	}
	return nil
}

// nthParts is nthPart for every row, with a separator of one byte and an n from 1. Short rows take no branch.
func nthParts(a *mem.Arena, text *vec.Vector, separator []byte, n int64) *vec.Vector {
	starts, ends := mem.Make[int32](a, text.Size), mem.Make[int32](a, text.Size)
	for row, mask := range arith.ByteMasks(a, text.Data, text.Starts, text.Ends, separator[0], 0xff) {
		size, from := int(text.Ends[row]-text.Starts[row]), 0
		for range n - 1 {
			from, mask = bits.TrailingZeros64(mask)+1, mask&(mask-1)
		}
		from, to := min(from, size), min(bits.TrailingZeros64(mask), size)
		if size > maskBytes && mask == 0 {
			from, to = nthPart(text.Text(row), separator, n)
		}
		starts[row], ends[row] = text.Starts[row]+int32(from), text.Starts[row]+int32(to)
	}
	return between(text, starts, ends)
}

func nthPart(text, separator []byte, n int64) (from, to int) {
	n = bounded(n)
	switch {
	case n < 0 && len(separator) == 0:
		n += int64(countChars(text)) + 1
	case n < 0:
		n += int64(bytes.Count(text, separator)) + 2
	}
	switch {
	case n <= 0:
		return 0, 0
	case len(separator) == 0:
		return skipChars(text, n-1), skipChars(text, n)
	}
	for ; ; n-- {
		at := index(text[from:], separator)
		switch {
		case at < 0 && n == 1:
			return from, len(text)
		case at < 0:
			return 0, 0
		case n == 1:
			return from, from + at
		}
		from += at + len(separator)
	}
}

func (s *Scope) bindContains(n *Node, _ plan.Form) *Expr {
	x := s.bindTextOrList(n)
	if isList(x.Type) {
		return s.listContains(n, x)
	}
	part := s.bindParam(n, n.Args[1], Text)
	if v := part.constant; v != nil && v.At(0) >= 0 {
		return s.loop(n, boolType, func(in *Input) (*vec.Vector, error) { return bools(containing(in.Arena, in.Args[0], v.Text(0))), nil }, x)
	}
	return s.loop(n, boolType, func(in *Input) (*vec.Vector, error) {
		out := mem.Make[bool](in.Arena, in.Rows)
		for row := range out {
			out[row] = index(in.Args[0].Text(row), in.Args[1].Text(row)) >= 0
		}
		return bools(out), nil
	}, x, part)
}

func hasAffix(atEnd bool) Loop {
	return func(in *Input) (*vec.Vector, error) {
		return bools(affixes(in.Arena, in.Args[0], in.Args[1], atEnd)), nil
	}
}
