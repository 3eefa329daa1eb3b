package json

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A batch is the values that the nodes of a tree hold, on their way to vectors and evidence.
type batch struct {
	*tree
	arena *mem.Arena
	chunk *chunk
	// proving is set unless the types are known.
	proving bool
	// rows outlives the values of the root, for the places of errors.
	rows  []value
	lines func() []int64
}

func newBatch(t *tree, a *mem.Arena, c *chunk, proving bool) *batch {
	b := &batch{tree: t, arena: a, chunk: c, proving: proving, rows: mem.Clone(a, t.root.values)}
	b.lines = sync.OnceValue(b.countLines)
	if t.forgot {
		t.root.walk((*node).recount)
	}
	t.root.walk(b.findKinds)
	return b
}

func (b *batch) countLines() []int64 {
	lines, line, from := make([]int64, len(b.rows)), b.chunk.line, int32(0)
	for i, row := range b.rows {
		line += int64(bytes.Count(b.chunk.text[from:row.start], []byte{'\n'}))
		lines[i], from = line, row.start
	}
	return lines
}

// place returns the line on which a row starts, or its number if an array has several on that line.
func (b *batch) place(row int) fault.Place {
	place, lines := b.chunk.place(), b.lines()
	place.Line = lines[row]
	if b.chunk.inArrays && (row > 0 && lines[row-1] == place.Line || row+1 < len(lines) && lines[row+1] == place.Line) {
		place.Line, place.Row = 0, b.chunk.rows+int64(b.rows[row].parent)+1
	}
	return place
}

// rowOf returns the row that holds v.
func (b *batch) rowOf(v value) int {
	next, _ := slices.BinarySearchFunc(b.rows, v.start+1, func(row value, at int32) int { return cmp.Compare(row.start, at) })
	return next - 1
}

// findKinds applies the null words of n, and adds the kinds of its values to its evidence.
func (b *batch) findKinds(n *node) {
	if len(n.nullWords) > 0 {
		scalars := b.cellsOf(n, scalarKinds, asText)
		for i, isNull := range cells.MarkWords(b.arena, scalars.text, n.nullWords).Null {
			if isNull {
				n.values[scalars.at(i)].kind = nullKind
			}
		}
		n.recount()
	}
	for rest := n.batchKinds & anyKind; b.proving && rest != 0; rest &= rest - 1 {
		if k, file := rest&-rest, b.chunk.file.number; n.isNews(k, file, b.chunk.offset+int64(n.values[0].start)) {
			first := n.values[slices.IndexFunc(n.values, func(v value) bool { return v.kind&k != 0 })]
			n.see(k, position{file, b.chunk.offset + int64(first.start), b.place(b.rowOf(first))})
		}
	}
}

// A selection is the text of some values of a node, none of them null.
type selection struct {
	text *vec.Vector
	// chosen has their positions among the node's values. It is nil if they are all of them.
	chosen []int32
}

func (s selection) at(i int) int {
	if s.chosen == nil {
		return i
	}
	return int(s.chosen[i])
}

// cellsOf returns the values of n that have one of kinds, asText or asJSON.
func (b *batch) cellsOf(n *node, kinds kind, f form) (s selection) {
	quoted, rewritten := stringKind, escaped|arrayKind|objectKind
	if f == asJSON {
		quoted, rewritten = 0, arrayKind|objectKind
	} else if n.fieldOptions != nil && n.rules.DecimalMark == ',' {
		rewritten |= numberKind
	}
	values, present := n.values, n.batchKinds&kinds
	if n.batchKinds&anyKind != present {
		s.chosen = choose(mem.Make[int32](b.arena, len(values)), values, kinds)
		values = vec.Gather(b.arena, values, s.chosen)
	}
	s.text = &vec.Vector{Type: arrow.BinaryTypes.String, Size: len(values), Data: b.chunk.text}
	s.text.Starts, s.text.Ends = mem.Make[int32](b.arena, len(values)), mem.Make[int32](b.arena, len(values))
	spansOf(s.text.Starts, s.text.Ends, values, quoted)
	if (present|n.batchKinds&escaped)&rewritten != 0 {
		s.text = b.rewrite(s.text, values, rewritten)
	}
	return s
}

// The next two loops are functions of their own so that all they use stays in registers.

//go:noinline
func choose(chosen []int32, values []value, kinds kind) []int32 {
	count := 0
	for i := range values {
		chosen[count] = int32(i)
		count += (int(values[i].kind&kinds) + 0xff) >> 8
	}
	return chosen[:count]
}

// spansOf leaves out the quotes of strings if quoted is stringKind.
//
//go:noinline
func spansOf(starts, ends []int32, values []value, quoted kind) {
	starts, ends = starts[:len(values)], ends[:len(values)]
	for i := range values {
		v := &values[i]
		quote := int32(v.kind & quoted / stringKind)
		starts[i], ends[i] = v.start+quote, v.end-quote
	}
}

// rewrite copies the text of values, which for some kinds is not as it is written.
func (b *batch) rewrite(written *vec.Vector, values []value, kinds kind) *vec.Vector {
	out := vec.NewBuilder(b.arena, written.Size, written.TextSize())
	for i, v := range values {
		switch text, k := written.Text(i), v.kind&kinds; {
		case k == escaped:
			out.End(appendUnescaped(out.Room(len(text)), text))
		case k == numberKind:
			out.Append(bytes.Replace(text, []byte{'.'}, []byte{','}, 1))
		case k != 0 && bytes.ContainsAny(text, whiteSpace):
			compact := bytes.NewBuffer(out.Room(len(text)))
			_ = stdjson.Compact(compact, text) // The parser has checked it.
			out.End(compact.Bytes())
		default:
			out.Append(text)
		}
	}
	return out.Vector(arrow.BinaryTypes.String)
}

// typedCells returns the values of n that have to be parsed if they are to get a
// type. It returns false if they are known to need none, or to have none in common.
func (b *batch) typedCells(n *node) (s selection, ok bool) {
	switch kinds := (n.kinds | n.batchKinds) &^ (nullKind | escaped); {
	case n.isDeclared():
		if n.rules.Declared != nil && vec.IsString(n.rules.Declared) {
			return s, false
		}
		return b.cellsOf(n, anyKind&^nullKind, asText), true
	case kinds == numberKind:
		return b.cellsOf(n, numberKind, asText), true
	case kinds != stringKind || n.notDates:
		return s, false
	}
	s = b.cellsOf(n, stringKind, asText)
	n.notDates = len(n.rules.DateFormats) == 0 && !allLookISO(s.text)
	return s, !n.notDates
}

func allLookISO(text *vec.Vector) bool {
	for i := range text.Size {
		if !looksISO(text.Text(i)) {
			return false
		}
	}
	return true
}

// looksISO keeps from package cells the other spellings of dates that it knows, and its null words.
func looksISO(text []byte) bool {
	const date, minutes = len("2024-01-31"), len("2024-01-31T09:30")
	if len(text) < date || text[4] != '-' || text[7] != '-' || text[0]-'0' > 9 {
		return false
	}
	last := text[len(text)-1]
	if len(text) == date {
		return last-'0' <= 9
	}
	return len(text) >= minutes && (text[date] == 'T' || text[date] == ' ') && text[date+3] == ':' && (last-'0' <= 9 || last == 'Z')
}

func (b *batch) spotOf(n *node, s selection) cells.Spot {
	return cells.Spot{Morsel: b.chunk.file.number, Place: func(i int) fault.Place { return b.place(b.rowOf(n.values[s.at(i)])) }}
}

// finish shows evidence the values that no conversion has, and drops them all.
func (b *batch) finish() {
	defer b.clear()
	if !b.proving {
		return
	}
	// The cells are freed at once, as no vector refers to them.
	b.arena = b.arena.Sibling()
	defer b.arena.Release()
	b.root.walk(func(n *node) {
		if n.observed || n.batchKinds&^(nullKind|arrayKind) == 0 {
			return
		}
		if s, ok := b.typedCells(n); ok {
			n.scalarEvidence().Observe(b.arena, s.text, b.spotOf(n, s))
			n.notDates = n.notDates || n.evidence.HasWord()
		}
	})
}
