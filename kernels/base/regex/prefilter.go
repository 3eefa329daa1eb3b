package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const windowBytes = 4

// A byteSet has the bytes whose low and high four bits both have their bit set. That
// may be more than were added, but it is what a vector shuffle can look up.
type byteSet struct{ low, high uint16 }

var (
	anyByte  = byteSet{0xffff, 0xffff}
	highByte = byteSet{0xffff, 0xff00}
)

func (s byteSet) with(b byte) byteSet { return byteSet{s.low | 1<<(b&15), s.high | 1<<(b>>4)} }

// A prefilter describes windows of bytes, one of which starts inside every match.
// For each byte of a window, and for its low and its high four bits, a table has a
// bit for each of eight buckets of windows. This is known as the Teddy algorithm.
type prefilter [windowBytes][2][16]uint8

// Candidates marks the values of text, which has no Index, that may have a match.
func (m *Matcher) Candidates(a *mem.Arena, text *vec.Vector) []bool {
	const sampleSize, sampleEvery = 128, 1 << 16
	if hasPrefilter() && m.untilSample <= 0 && text.Size >= sampleSize {
		m.prefilter, m.untilSample = nil, sampleEvery
		found, fewest := mem.Make[bool](a, sampleSize), sampleSize*3/4
		prefilters := m.re.prefilters()
		for i := range prefilters {
			findWindows(found, text.Data, text.Starts, text.Ends, &prefilters[i])
			if count := vec.Count(found); count < fewest {
				m.prefilter, fewest = &prefilters[i], count
			}
		}
	}
	m.untilSample -= text.Size
	if m.prefilter == nil {
		return mem.Filled(a, text.Size, true)
	}
	found := mem.Make[bool](a, text.Size)
	findWindows(found, text.Data, text.Starts, text.Ends, m.prefilter)
	return found
}

// prefiltersOf makes a prefilter of what follows each instruction that every match
// passes. Those that say most come first, and win when a sample cannot tell.
func prefiltersOf(prog *syntax.Prog) (prefilters []prefilter) {
	const mostTried, largestProg = 64, 4096
	if len(prog.Inst) > largestProg {
		return nil
	}
	path := pathToMatch(prog, 0)
	for _, pc := range path[:min(len(path), mostTried)] {
		if pathToMatch(prog, pc) != nil {
			continue
		}
		b := prefilterBuilder{prog: prog}
		if b.walk(pc, nil) && !slices.Contains(prefilters, b.prefilter) {
			prefilters = append(prefilters, b.prefilter)
		}
	}
	slices.SortStableFunc(prefilters, func(a, b prefilter) int { return a.breadth() - b.breadth() })
	return prefilters
}

// breadth grows with the number of windows that p lets through.
func (p *prefilter) breadth() (n int) {
	for _, buckets := range mem.Cast[byte](p[:]) {
		n += int(min(buckets, 1))
	}
	return n
}

// pathToMatch lists the instructions on some way to a match that avoids one of them,
// or returns nil. Instruction 0 always fails, so to avoid it is to avoid none.
func pathToMatch(prog *syntax.Prog, avoid uint32) (path []uint32) {
	visited := make([]bool, len(prog.Inst))
	visited[0], visited[avoid] = true, true
	var reaches func(pc uint32) bool
	reaches = func(pc uint32) bool {
		if visited[pc] {
			return false
		}
		visited[pc] = true
		inst := &prog.Inst[pc]
		if inst.Op == syntax.InstMatch || reaches(inst.Out) || inst.Op == syntax.InstAlt && reaches(inst.Arg) {
			path = append(path, pc)
			return true
		}
		return false
	}
	reaches(uint32(prog.Start))
	slices.Reverse(path)
	return path
}

type prefilterBuilder struct {
	prog           *syntax.Prog
	prefilter      prefilter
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
			b.prefilter[i][0][half] |= uint8(set.low>>half&1) << bucket
			b.prefilter[i][1][half] |= uint8(set.high>>half&1) << bucket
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

// findWindowsPortable marks the spans of data, which has mem.Slack, in which a window starts.
func findWindowsPortable(found []bool, data []byte, starts, ends []int32, p *prefilter) {
	raw := mem.RawOf(data)
	for row := range found {
		found[row] = false
		for at := int(starts[row]); at < int(ends[row]) && !found[row]; at++ {
			buckets := uint8(0xff)
			for i := range p {
				buckets &= p[i][0][raw.Byte(at+i)&15] & p[i][1][raw.Byte(at+i)>>4]
			}
			found[row] = buckets != 0
		}
	}
}
