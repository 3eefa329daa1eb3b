package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// The columns of a state's row in the DFA's table. The first three describe the
// state. The others hold the state that comes next.
const (
	// firstThreadColumn and threadCountColumn place the state's threads in dfa.threads.
	firstThreadColumn = iota
	threadCountColumn
	// contextColumn stands for the rune before, as far as ^ and \b can tell.
	contextColumn
	// highColumn is for bytes beyond ASCII. It names the state itself if no such rune
	// leaves it, and is otherwise unknown, so that the rune is decoded.
	highColumn
	endOfTextColumn
	firstClassColumn
)

// An alphabet puts runes that a pattern cannot tell apart in one class, with one column.
type alphabet struct {
	byteColumns [256]uint8
	// shortColumns has the runes of up to two bytes, unless oneHighClass is set.
	shortColumns []int32
	// Runes from bounds[i] up to the next bound have columns[i].
	bounds  []rune
	columns []int32
	// representatives has a rune for each column.
	representatives []rune
	// oneHighClass is set if all the runes beyond ASCII are alike.
	oneHighClass bool
	// assertions are those that the pattern makes anywhere.
	assertions syntax.EmptyOp
}

// rangesOf lists the first and last rune of each range that an instruction consumes.
func rangesOf(inst *syntax.Inst) []rune {
	if len(inst.Rune) != 1 {
		return inst.Rune
	}
	first := inst.Rune[0]
	ranges := []rune{first, first}
	if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
		for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
			ranges = append(ranges, r, r)
		}
	}
	return ranges
}

// newAlphabet returns nil if there are so many sets of runes that it would take long.
func newAlphabet(prog *syntax.Prog) *alphabet {
	const mostWork = 1 << 24
	a := &alphabet{bounds: []rune{0, utf8.RuneSelf}}
	sets := map[string][]rune{}
	add := func(ranges []rune) { sets[mem.String(mem.Cast[byte](ranges))] = ranges }
	for i := range prog.Inst {
		if inst := &prog.Inst[i]; inst.Op == syntax.InstEmptyWidth {
			a.assertions |= syntax.EmptyOp(inst.Arg)
		} else if len(inst.Rune) > 0 {
			add(rangesOf(inst))
		}
	}
	if a.assertions&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0 {
		add([]rune("\n\n"))
	}
	if a.assertions&wordAssertions != 0 {
		add([]rune("09AZ__az"))
	}
	for _, ranges := range sets {
		for i := 0; i < len(ranges); i += 2 {
			a.bounds = append(a.bounds, ranges[i], ranges[i+1]+1)
		}
	}
	slices.Sort(a.bounds)
	a.bounds = slices.DeleteFunc(slices.Compact(a.bounds), func(r rune) bool { return r > unicode.MaxRune })
	if len(sets)*len(a.bounds) > mostWork {
		return nil
	}

	// Each set splits the classes that it has a part of.
	classes, count := make([]int, len(a.bounds)), 0
	for _, ranges := range sets {
		inside := map[int]int{}
		for i := 0; i < len(ranges); i += 2 {
			for at := a.interval(ranges[i]); at < len(a.bounds) && a.bounds[at] <= ranges[i+1]; at++ {
				if inside[classes[at]] == 0 {
					count++
					inside[classes[at]] = count
				}
				classes[at] = inside[classes[at]]
			}
		}
	}
	a.assignColumns(classes)
	return a
}

// assignColumns goes in the order of the runes, so the columns of ASCII fit a byte.
func (a *alphabet) assignColumns(classes []int) {
	a.representatives = slices.Repeat([]rune{noRune}, firstClassColumn)
	columnOf := map[int]int32{}
	for i, class := range classes {
		if columnOf[class] == 0 {
			columnOf[class] = int32(len(a.representatives))
			a.representatives = append(a.representatives, a.bounds[i])
		}
		a.columns = append(a.columns, columnOf[class])
	}
	for b := range rune(utf8.RuneSelf) {
		a.byteColumns[b], a.byteColumns[b+utf8.RuneSelf] = uint8(a.columns[a.interval(b)]), highColumn
	}
	high := a.columns[a.interval(utf8.RuneSelf):]
	a.oneHighClass = slices.Min(high) == slices.Max(high)
	if !a.oneHighClass {
		a.shortColumns = make([]int32, 0x800)
		for r := range a.shortColumns {
			a.shortColumns[r] = a.columns[a.interval(rune(r))]
		}
	}
}

func (a *alphabet) interval(r rune) int {
	i, exact := slices.BinarySearch(a.bounds, r)
	if exact {
		return i
	}
	return i - 1
}

// decode returns the column and the width of what text starts with. As in package
// regexp, a byte that is not UTF-8 is one U+FFFD.
func (a *alphabet) decode(text []byte) (column int32, width int) {
	if len(text) == 0 {
		return endOfTextColumn, 0
	}
	switch r, width := utf8.DecodeRune(text); {
	case r < utf8.RuneSelf:
		return int32(a.byteColumns[r]), width
	case a.oneHighClass:
		return a.columns[len(a.columns)-1], width
	case int(r) < len(a.shortColumns):
		return a.shortColumns[r], width
	default:
		return a.columns[a.interval(r)], width
	}
}

const (
	// noRune is what comes before and after the text.
	noRune         = -1
	wordAssertions = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
)

// contexts has a rune of each kind that an assertion can tell from the others.
var contexts = [...]rune{noRune, '\n', 'a', ' '}

// contextAfter returns the position in contexts that stands for r. Kinds that the
// pattern does not ask about are merged, which saves states.
func (a *alphabet) contextAfter(r rune) int32 {
	switch {
	case r == noRune:
		return 0
	case r == '\n' && a.assertions&syntax.EmptyBeginLine != 0:
		return 1
	case a.assertions&wordAssertions != 0 && syntax.IsWordChar(r):
		return 2
	}
	return 3
}
