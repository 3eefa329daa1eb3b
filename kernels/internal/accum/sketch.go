package accum

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// precision gives a standard error of 1.04 / sqrt(registers), or 0.81%.
	precision = 14
	registers = 1 << precision
	// fewHashes are logged as they are. Most cells of a table with many have no more.
	fewHashes = registers / 16
)

// EstimateDistinct estimates the number of different Hashes of each cell with
// HyperLogLog. The registers of all cells lie in one slab, which is faster than
// a library's sketches, and can be charged to the budget and spilled.
func EstimateDistinct() Aggregate {
	f := Func{SkipsNulls: true, New: func(_ *flow.Env, budget *mem.Budget) Accumulator { return &sketch{budget: budget} }}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.PrimitiveTypes.Int64), Counts: true}
}

// A sketch keeps, for each cell, a chain of its first hashes, and registers once
// they are more than few.
type sketch struct {
	budget    *mem.Budget
	cells     mem.Slab[sketchCell]
	links     mem.Slab[hashLink]
	registers mem.Slab[[registers]uint8]
}

type sketchCell struct {
	hashes int32
	// at is the cell's newest link, or its registers, plus one.
	at int32
}

type hashLink struct {
	hash     uint64
	previous int32
}

func (s *sketch) Grow(n int) { s.cells.Grow(s.budget, n) }

// Hashes returns the values of v as EstimateDistinct takes them.
func Hashes(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
	return v.Map(a, func(v *vec.Vector) (*vec.Vector, error) {
		text, hashes := v, mem.Make[uint64](a, v.Size)
		if v.Layout() != vec.Text {
			text = keys.Join(a, v)
		}
		for row := range hashes {
			hashes[row] = xxh3.Hash(text.Text(row)) // With no seed, an estimate is the same in every run.
		}
		return vec.Of(arrow.PrimitiveTypes.Uint64, hashes, v.Null), nil
	})
}

func (s *sketch) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	const lineBytes, cellLines = 64, registers / 64
	hashes, lines := vec.Values[uint64](v), mem.Make[int32](a, len(cells))
	for row, cell := range vec.Gather(a, s.cells.Items, cells) {
		lines[row] = 0
		if cell.hashes > fewHashes {
			lines[row] = (cell.at-1)*cellLines + int32(hashes[row]>>(64-precision)/lineBytes)
		}
	}
	mem.Ahead(mem.Cast[[lineBytes]uint8](s.registers.Items), lines, func(from, to int) {
		for row := from; row < to; row++ {
			if cell := &s.cells.Items[cells[row]]; cell.hashes > fewHashes {
				note(&s.registers.Items[cell.at-1], hashes[row])
			} else {
				s.add(cell, hashes[row])
			}
		}
	})
	return nil
}

// note keeps, in the register that a hash's top bits choose, the longest run of zeros after them.
func note(all *[registers]uint8, hash uint64) {
	register := &all[hash>>(64-precision)]
	*register = uint8(max(int(*register), 1+bits.LeadingZeros64(hash<<precision|registers/2)))
}

func (s *sketch) add(cell *sketchCell, hash uint64) {
	if cell.hashes >= fewHashes {
		note(s.registersOf(cell), hash)
		return
	}
	s.links.Append(s.budget, hashLink{hash, cell.at})
	*cell = sketchCell{cell.hashes + 1, int32(len(s.links.Items))}
}

func (s *sketch) registersOf(cell *sketchCell) *[registers]uint8 {
	if n := len(s.registers.Items); cell.hashes <= fewHashes {
		s.registers.Grow(s.budget, n+1)
		for _, hash := range s.hashesOf(nil, *cell) {
			note(&s.registers.Items[n], hash)
		}
		*cell = sketchCell{fewHashes + 1, int32(n + 1)}
	}
	return &s.registers.Items[cell.at-1]
}

func (s *sketch) hashesOf(hashes []uint64, cell sketchCell) []uint64 {
	for at := cell.at; at > 0; at = s.links.Items[at-1].previous {
		hashes = append(hashes, s.links.Items[at-1].hash)
	}
	return hashes
}

// Export gives each cell its hashes or its registers, which are more bytes than those can be.
func (s *sketch) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(s.cells.Items), func(scratch *mem.Arena, cells []int32) (*vec.Vector, error) {
		b := vec.NewBuilder(scratch, len(cells), 0)
		var hashes []uint64
		for _, cell := range vec.Gather(scratch, s.cells.Items, cells) {
			if cell.hashes > fewHashes {
				b.Append(s.registers.Items[cell.at-1][:])
			} else {
				hashes = s.hashesOf(hashes[:0], cell)
				b.Append(mem.Cast[byte](hashes))
			}
		}
		return b.Vector(arrow.BinaryTypes.Binary), nil
	}, emit)
}

func (s *sketch) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, id := range cells {
		cell, state := &s.cells.Items[id], v.Text(row)
		if len(state) == registers {
			for i, own := 0, s.registersOf(cell); i < registers; i++ {
				own[i] = max(own[i], state[i])
			}
			continue
		}
		for at := 0; at < len(state); at += 8 {
			s.add(cell, mem.RawOf(state).Word(at))
		}
	}
	return nil
}

func (*sketch) Seal(*mem.Arena) (Extent, error) { return Extent{}, nil }

func (s *sketch) Result(a *mem.Arena, cells []int32) (*vec.Vector, error) {
	estimates := mem.Make[int64](a, len(cells))
	var hashes []uint64
	for row, cell := range vec.Gather(a, s.cells.Items, cells) {
		if cell.hashes > fewHashes {
			estimates[row] = estimate(&s.registers.Items[cell.at-1])
			continue
		}
		hashes = s.hashesOf(hashes[:0], cell)
		slices.Sort(hashes)
		estimates[row] = int64(len(slices.Compact(hashes)))
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, estimates, nil), nil
}

// estimate is the harmonic mean of HyperLogLog, with a series in place of the
// empty registers (Ertl's estimator), which removes the bias of small counts.
// Full registers need no such care: they take 2^50 values.
func estimate(all *[registers]uint8) int64 {
	var counts [256]float64
	for _, run := range all {
		counts[run]++
	}
	sum := 0.0
	for run := 64; run > 0; run-- {
		sum = (sum + counts[run]) / 2
	}
	empty := counts[0] / registers
	series := empty
	for weight := 1.0; empty > 0; weight *= 2 {
		empty *= empty
		series += empty * weight
	}
	return int64(math.Round(registers * registers / (2 * math.Ln2) / (sum + registers*series)))
}
