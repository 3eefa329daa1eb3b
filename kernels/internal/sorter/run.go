package sorter

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// unsorted is a run that is being filled. Its arena holds the chunks.
type unsorted struct {
	arena       *mem.Arena
	chunks      []*chunk
	rows, bytes int
}

func (u *unsorted) add(c *chunk) {
	plain := slices.Clone(c.keys)
	for i, v := range c.cols {
		if c.codes[i] != nil {
			u.bytes += 4 * (c.rows() + v.Size)
			// The values were the batch's. Their codes take their place.
			c.cols[i] = vec.Of(arrow.PrimitiveTypes.Int32, c.codes[i], nil).Take(nil, v.Index, v.Gaps)
		} else {
			plain = append(plain, v)
		}
	}
	size, _ := rowSizes(u.arena, c.rows(), plain)
	u.chunks, u.rows = append(u.chunks, c), u.rows+c.rows()
	u.bytes += size + c.rows()*sortBytes/2 + vectorBytes*len(c.cols)
}

// A run is sorted rows in the log.
type run struct {
	blocks []storedBlock
	// coded marks the columns that it has as dictionary codes.
	coded []bool
}

// A storedBlock is a block of a run. Its keys are apart, as the merge reads them sooner.
type storedBlock struct {
	keys, cols spill.Handle
	rows       int
}

// sortRun sorts u and logs it as the blocks of r.
func (s *Sorter) sortRun(a *mem.Arena, u *unsorted, r *run) error {
	pieces := make([]piece, len(u.chunks))
	for i, c := range u.chunks {
		pieces[i] = piece{&rows{c.keys, c.cols}, 0, c.rows()}
	}
	for _, codes := range u.chunks[0].codes {
		r.coded = append(r.coded, codes != nil)
	}
	sorted, err := sortPieces(a, pieces, true)
	if err != nil {
		return err
	}
	r.blocks, err = s.logBlocks(a, sorted, int(min(int64(u.rows), s.Limit)))
	if err == nil && s.isLimited() {
		s.cutoff.tighten(a, sorted.keys, r.blocks, s.Limit)
	}
	return err
}

// logBlocks logs the first n of the rows as blocks.
func (s *Sorter) logBlocks(a *mem.Arena, r *rows, n int) (blocks []storedBlock, err error) {
	all := r.keys[0].Size
	total, each := rowSizes(a, all, slices.Concat(r.keys, r.cols))
	usual := min(max(s.limits.blockBytes/(total/all), 1), mostBlockRows)
	for from, to := 0, 0; from < n && err == nil; from = to {
		to = min(from+usual, n)
		for row, size := from, 0; each != nil && row < to; row++ {
			size += each[row]
			if size >= s.limits.blockBytes {
				to = row + 1
			}
		}
		block := storedBlock{rows: to - from}
		scratch := a.Child()
		block.keys, err = s.log.Append(scratch, spool.Slice(scratch, r.keys, from, to))
		if err == nil {
			block.cols, err = s.log.Append(scratch, spool.Slice(scratch, r.cols, from, to))
		}
		scratch.Release()
		blocks = append(blocks, block)
	}
	return blocks, err
}
