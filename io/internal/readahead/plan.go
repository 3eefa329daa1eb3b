package readahead

import (
	"cmp"
	"slices"
	"sort"
)

// freeGap bytes between two ranges cost less than a second request.
const freeGap = 8 << 10

// A plan is the pieces of a file that will be read. Places in it count the weights of pieces, in that order.
type plan struct {
	// pieces are in the order of reading, and inFile in that of the file.
	pieces, inFile []*piece
	// reached is the place of the reading, and next the first piece that has not been asked for.
	reached int64
	next    int
}

type piece struct {
	Range
	group int
	place int64
	// groupPlaces are those of all the pieces of its group.
	groupPlaces *Range
	read        bool
}

// Plan says what will be read, in place of any earlier plan: groups one after
// another, and the ranges of each side by side, each from its start. Other reads
// still work, but wait for a request of their own. With no groups, it only stops the guessing.
func (r *Reader) Plan(groups [][]Range) {
	p := &plan{pieces: r.join(r.cut(groups))}
	p.inFile = slices.SortedFunc(slices.Values(p.pieces), func(a, b *piece) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(p.inFile); i++ {
		p.inFile[i-1].End = min(p.inFile[i-1].End, p.inFile[i].Start)
	}
	var place int64
	var groupPlaces *Range
	for i, piece := range p.pieces {
		if i == 0 || piece.group != p.pieces[i-1].group {
			groupPlaces = &Range{Start: place}
		}
		piece.place, piece.groupPlaces = place, groupPlaces
		place += r.pool.weight(piece.Range)
		groupPlaces.End = place
	}
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.plan = p
	r.advance()
}

// cut deals the ranges of a large group out in rounds, so that a window holds some of each.
func (r *Reader) cut(groups [][]Range) (pieces []*piece) {
	for g, group := range groups {
		var ranges []Range
		var total int64
		for _, bytes := range group {
			bytes = Range{max(bytes.Start, 0), min(bytes.End, r.size)}
			if bytes.size() > 0 {
				ranges, total = append(ranges, bytes), total+bytes.size()
			}
		}
		slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
		rounds := min(total, r.size)/(r.pool.window/4) + 1
		for round := int64(1); round <= rounds; round++ {
			for i := range ranges {
				rest := &ranges[i]
				size := max(rest.size()/(rounds-round+1), min(rest.size(), leastBlock))
				if size > 0 {
					pieces = append(pieces, &piece{Range: Range{rest.Start, rest.Start + size}, group: g})
					rest.Start += size
				}
			}
		}
	}
	return pieces
}

// join makes one piece of small neighbours.
func (r *Reader) join(pieces []*piece) (joined []*piece) {
	for _, next := range pieces {
		if len(joined) > 0 {
			last := joined[len(joined)-1]
			if next.Start >= last.Start && next.Start-last.End <= max(freeGap, next.size()/16) && next.End-last.Start <= r.pool.blockBytes() {
				last.End = max(last.End, next.End)
				continue
			}
		}
		joined = append(joined, next)
	}
	return joined
}

// reach fetches the pieces that a read touches, and moves the place on by them. Within a
// group, that follows how much has been read and not where, as its ranges go at different speeds.
func (r *Reader) reach(read Range) {
	p := r.plan
	first := sort.Search(len(p.inFile), func(i int) bool { return p.inFile[i].End > read.Start })
	for _, piece := range p.inFile[first:] {
		if piece.Start >= read.End {
			break
		}
		if !piece.read {
			piece.read = true
			r.cover(piece.Range)
			p.reached = max(p.reached, min(max(p.reached, piece.groupPlaces.Start)+r.pool.weight(piece.Range), piece.groupPlaces.End))
		}
	}
}

// advance fetches the pieces that are due, but none that the reading has left far behind.
func (r *Reader) advance() {
	p, window := r.plan, r.pool.window
	horizon := p.reached + min(window/4+growth*p.reached, window)
	for ; p.next < len(p.pieces) && p.pieces[p.next].place < horizon; p.next++ {
		if piece := p.pieces[p.next]; !piece.read && piece.place > p.reached-window/2 {
			r.cover(piece.Range)
		}
	}
}

// Planned reports whether Plan has been called.
func (r *Reader) Planned() bool {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return r.plan != nil
}

// Warm starts to fetch what will be read first, by the plan or else from the
// start. It returns the share of the room for such files that this takes.
func (r *Reader) Warm() float64 {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	var weight int64
	if p := r.plan; p == nil {
		start := Range{0, min(r.size, r.pool.window/4)}
		r.cover(start)
		weight = r.pool.weight(start)
	} else {
		for _, piece := range p.pieces[:p.next] {
			weight += r.pool.weight(piece.Range)
		}
	}
	return float64(weight) / float64(r.pool.window/2)
}
