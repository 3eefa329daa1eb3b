package accum

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// sketchBytes is the size of a sketch of precision 14, whose standard error is 0.81%.
	sketchBytes = 1 << 14
	// fewHashes are logged as they are. Most cells of a table with many have no more.
	fewHashes = sketchBytes / 16
)

// EstimateDistinct estimates the number of different values of each cell with HyperLogLog.
func EstimateDistinct() Aggregate {
	f := Func{SkipsNulls: true, New: func(_ *flow.Env, budget *mem.Budget) Accumulator {
		return &sketch{budget: budget}
	}}
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.PrimitiveTypes.Int64), Counts: true}
}

// A sketch keeps, for each cell, a chain of its first hashes, and a HyperLogLog
// once they are more than few.
type sketch struct {
	budget   *mem.Budget
	cells    mem.Slab[sketchCell]
	links    mem.Slab[hashLink]
	sketches []*hyperloglog.Sketch
}

type sketchCell struct {
	hashes int32
	// at is the cell's newest link, or its sketch, plus one.
	at int32
}

type hashLink struct {
	hash     uint64
	previous int32
}

func (s *sketch) Grow(n int) { s.cells.Grow(s.budget, n) }

func (s *sketch) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	if v.Layout() != vec.Text {
		v = keys.Join(a, v)
	}
	for row, cell := range cells {
		// The hash has no seed, so that an estimate is the same in every run.
		s.add(&s.cells.Items[cell], xxh3.Hash(v.Text(row)))
	}
	return nil
}

func (s *sketch) add(cell *sketchCell, hash uint64) {
	if cell.hashes < fewHashes {
		s.links.Append(s.budget, hashLink{hash, cell.at})
		*cell = sketchCell{cell.hashes + 1, int32(len(s.links.Items))}
		return
	}
	s.sketchOf(cell).InsertHash(hash)
}

func (s *sketch) sketchOf(cell *sketchCell) *hyperloglog.Sketch {
	if cell.hashes <= fewHashes {
		made := hyperloglog.NewNoSparse()
		for _, hash := range s.hashesOf(nil, *cell) {
			made.InsertHash(hash)
		}
		s.sketches = append(s.sketches, made)
		s.budget.Charge(sketchBytes)
		*cell = sketchCell{fewHashes + 1, int32(len(s.sketches))}
	}
	return s.sketches[cell.at-1]
}

func (s *sketch) hashesOf(hashes []uint64, cell sketchCell) []uint64 {
	for at := cell.at; at > 0; at = s.links.Items[at-1].previous {
		hashes = append(hashes, s.links.Items[at-1].hash)
	}
	return hashes
}

// Export gives each cell its hashes or, if there are more bytes than those can have, its sketch.
func (s *sketch) Export(a *mem.Arena, emit Emit) error {
	return exportResults(a, len(s.cells.Items), func(scratch *mem.Arena, cells []int32) (*vec.Vector, error) {
		b := vec.NewBuilder(scratch, len(cells), 0)
		var hashes []uint64
		for _, cell := range vec.Gather(scratch, s.cells.Items, cells) {
			if cell.hashes <= fewHashes {
				hashes = s.hashesOf(hashes[:0], cell)
				b.Append(mem.Cast[byte](hashes))
				continue
			}
			state, err := s.sketches[cell.at-1].MarshalBinary()
			if err != nil {
				return nil, err
			}
			b.Append(state)
		}
		return b.Vector(arrow.BinaryTypes.Binary), nil
	}, emit)
}

func (s *sketch) Merge(_ *mem.Arena, cells []int32, v *vec.Vector) error {
	for row, cell := range cells {
		state := v.Text(row)
		if len(state) > 8*fewHashes {
			var other hyperloglog.Sketch
			if err := other.UnmarshalBinary(state); err != nil {
				return err
			}
			if err := s.sketchOf(&s.cells.Items[cell]).Merge(&other); err != nil {
				return err
			}
			continue
		}
		for at := 0; at < len(state); at += 8 {
			s.add(&s.cells.Items[cell], mem.RawOf(state).Word(at))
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
			estimates[row] = int64(s.sketches[cell.at-1].Estimate())
			continue
		}
		hashes = s.hashesOf(hashes[:0], cell)
		slices.Sort(hashes)
		estimates[row] = int64(len(slices.Compact(hashes)))
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, estimates, nil), nil
}
