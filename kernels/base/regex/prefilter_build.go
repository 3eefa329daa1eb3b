package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A byteSet has the bytes whose low and high four bits both have their bit set. That
// may be more than were added, but it is what a vector shuffle can look up.
type byteSet struct{ low, high uint16 }

var (
	anyByte  = byteSet{0xffff, 0xffff}
	highByte = byteSet{0xffff, 0xff00}
)

func (s byteSet) with(b byte) byteSet { return byteSet{s.low | 1<<(b&15), s.high | 1<<(b>>4)} }

// prefiltersOf makes a prefilter of what follows each instruction that every match
// passes. The most selective come first, and win when a sample cannot tell.
func prefiltersOf(prog *syntax.Prog) (prefilters []prefilter) {
	const mostTried, largestProg = 64, 4096
	if len(prog.Inst) > largestProg {
		return nil
	}
	path := explore(prog, 0, func(*syntax.Inst) {})
	slices.Reverse(path)
	for _, pc := range path[:min(len(path), mostTried)] {
		b := prefilterBuilder{prog: prog}
		before, isRequired := bytesBefore(prog, pc)
		if isRequired && b.walk(pc, nil) && !slices.ContainsFunc(prefilters, func(p prefilter) bool { return p.buckets == b.buckets }) {
			prefilters = append(prefilters, prefilter{b.buckets, before})
		}
	}
	slices.SortStableFunc(prefilters, func(a, b prefilter) int { return a.breadth() - b.breadth() })
	return prefilters
}

// breadth grows with the number of windows that p lets through.
func (p *prefilter) breadth() (n int) {
	for _, set := range mem.Cast[byte](p.buckets[:]) {
		n += int(min(set, 1))
	}
	return n
}

// explore visits instructions from the start, depth first, without passing one to
// avoid. It returns a path to a match as soon as it has one, last step first.
func explore(prog *syntax.Prog, avoid uint32, visit func(*syntax.Inst)) (path []uint32) {
	visited := make([]bool, len(prog.Inst))
	visited[0], visited[avoid] = true, true // Instruction 0 always fails.
	var reaches func(pc uint32) bool
	reaches = func(pc uint32) bool {
		if visited[pc] {
			return false
		}
		visited[pc] = true
		inst := &prog.Inst[pc]
		visit(inst)
		if inst.Op == syntax.InstMatch || reaches(inst.Out) || inst.Op == syntax.InstAlt && reaches(inst.Arg) {
			path = append(path, pc)
			return true
		}
		return false
	}
	reaches(uint32(prog.Start))
	return path
}

// bytesBefore reports whether every match passes an instruction, and returns
// prefilter.before for the first time that it does.
func bytesBefore(prog *syntax.Prog, pc uint32) (before *[256]bool, isRequired bool) {
	const most = 240
	before = new([256]bool)
	hasHigh := false
	isRequired = nil == explore(prog, pc, func(inst *syntax.Inst) {
		for ranges := rangesOf(inst); len(ranges) > 0; ranges = ranges[2:] {
			for r := ranges[0]; r <= min(ranges[1], utf8.RuneSelf-1); r++ {
				before[r] = true
			}
			hasHigh = hasHigh || ranges[1] >= utf8.RuneSelf
		}
	})
	for b := utf8.RuneSelf; b < len(before); b++ {
		before[b] = hasHigh
	}
	if vec.Count(before[:]) > most && before[' '] {
		return nil, isRequired
	}
	return before, isRequired
}

type prefilterBuilder struct {
	prog           *syntax.Prog
	buckets        buckets
	windows, steps int
}

// walk adds every way to complete a window from an instruction. It fails if there
// are too many, or if one has no bytes.
func (b *prefilterBuilder) walk(pc uint32, window []byteSet) (ok bool) {
	const mostSteps = 512
	b.steps++
	switch inst := &b.prog.Inst[pc]; {
	case b.steps > mostSteps:
		return false
	case len(window) >= windowBytes || inst.Op == syntax.InstMatch:
		b.add(window)
		return len(window) > 0
	case inst.Op == syntax.InstFail:
		return true
	case inst.Op == syntax.InstAlt:
		return b.walk(inst.Out, window) && b.walk(inst.Arg, window)
	case inst.Op == syntax.InstCapture || inst.Op == syntax.InstNop || inst.Op == syntax.InstEmptyWidth:
		return b.walk(inst.Out, window)
	default:
		return !slices.ContainsFunc(encodingsOf(rangesOf(inst)), func(encoding []byteSet) bool {
			return !b.walk(inst.Out, slices.Concat(window, encoding))
		})
	}
}

func (b *prefilterBuilder) add(window []byteSet) {
	bucket := b.windows % 8
	b.windows++
	for i := range windowBytes {
		set := anyByte
		if i < len(window) {
			set = window[i]
		}
		for half := range 16 {
			b.buckets[i][0][half] |= uint8(set.low>>half&1) << bucket
			b.buckets[i][1][half] |= uint8(set.high>>half&1) << bucket
		}
	}
}

// encodingsOf describes the runes in ranges as bytes: one sequence for each length.
// If many are beyond ASCII, or invalid bytes are, a whole window stands for those.
func encodingsOf(ranges []rune) [][]byteSet {
	const mostRunes = 256
	encodings, runes := make([][]byteSet, 1+utf8.UTFMax), 0
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			runes++
			if r >= utf8.RuneSelf && (runes > mostRunes || r == utf8.RuneError) {
				encodings[0] = []byteSet{highByte, anyByte, anyByte, anyByte}
				break
			}
			bytes := string(r)
			if encodings[len(bytes)] == nil {
				encodings[len(bytes)] = make([]byteSet, len(bytes))
			}
			for at, set := range encodings[len(bytes)] {
				encodings[len(bytes)][at] = set.with(bytes[at])
			}
		}
	}
	return slices.DeleteFunc(encodings, func(encoding []byteSet) bool { return encoding == nil })
}
