package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// An oddity is something that is not an error, but gets a note.
type oddity uint8

const (
	skippedEmpty oddity = iota
	keptEmpty
	repeatedHeader
	hiddenValue
	oddities
)

// A tableScan turns the blocks of a pass into batches.
type tableScan struct {
	*pass
	source *Source
	used   []bool
	// merger belongs to the turn, and odd to the effects that go in order.
	merger   merger
	odd      [oddities]int
	metTotal atomic.Bool
}

// Scan starts a pass over the rows.
func (s *Source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	for _, note := range s.notes {
		env.Notef("%s", note)
	}
	for i, c := range s.columns {
		if c.doubt != nil && request.Used[i] {
			return nil, c.doubt
		}
	}
	t, err := s.startScan(env, request.Used)
	if err != nil {
		return nil, err
	}
	// Progress is in bytes of the file, of which the sheet is taken to be all.
	share := float64(s.size) / float64(s.parts[partKey(s.sheet.part)].UncompressedSize64)
	t.counted = func(xmlBytes int) { env.Stats.BytesRead.Add(int64(share * float64(xmlBytes))) }
	return t, nil
}

func (s *Source) startScan(env *flow.Env, used []bool) (*tableScan, error) {
	p, err := s.startPass(env)
	if err != nil {
		return nil, err
	}
	t := &tableScan{pass: p, source: s, used: used, merger: merger{waiting: s.merges}}
	p.rowsEnded = p.rowsEnded || s.body.size() == 0
	p.inOrder = func(b *block) (flow.Morsel, error) {
		p.enough.Store(b.bottom >= s.body.bottom)
		merged := t.merger.advance(b)
		return func(w *flow.Worker, emit flow.Emit) error { return t.emitBlock(w, b, merged, emit) }, nil
	}
	return t, nil
}

// Sample emits the first rows. Others cannot be had without inflating all before them.
func (s *Source) Sample(w *flow.Worker, exact bool, emit flow.Emit) error {
	if !exact {
		return nil
	}
	env := flow.NewEnv(s.opened, flow.SettingsOf(s.opened))
	defer env.Budget.Close()
	t, err := s.startScan(env, slices.Repeat([]bool{true}, len(s.columns)))
	if err != nil {
		return err
	}
	defer t.pass.Close() //nolint:errcheck // It was only read.
	for sampled := false; !sampled; {
		morsel, err := t.Next()
		if morsel == nil {
			return err
		}
		err = morsel(w, func(b *flow.Batch) error {
			sampled = true
			if err := emit(b); err != nil {
				return err
			}
			return flow.ErrEnough
		})
		if err != nil && !errors.Is(err, flow.ErrEnough) {
			return err
		}
	}
	return nil
}

func (t *tableScan) Close() error {
	note := func(count int, noun, format string) {
		if count > 0 {
			t.env.Notef("%s: "+format, t.label, csv.Plural(count, noun))
		}
	}
	note(t.odd[skippedEmpty], "empty row", "skipped %s; --empty-rows keep reads them as nulls")
	if !t.source.options.EmptyRowsAreData {
		note(t.odd[keptEmpty], "empty row", "kept %s as nulls; --empty-rows skip leaves them out")
	}
	note(t.odd[repeatedHeader], "row", "skipped %s with the header again; with --no-header every row is data")
	note(t.odd[hiddenValue], "value", "left out %s that merged ranges hide; unmerge the cells to read them")
	if t.metTotal.Load() {
		t.env.Notef("%v", t.source.total)
	}
	return t.pass.Close()
}

func (t *tableScan) emitBlock(w *flow.Worker, b *block, merged []mergedValue, emit flow.Emit) error {
	all := t.source.body.within(area{b.top, b.bottom, 0, maxColumns})
	step := int32(flow.RowsPerBatch(all.width()))
	for top := all.top; top <= all.bottom; top += step {
		g := &grid{block: b, merged: merged, area: area{top, min(top+step-1, all.bottom), all.left, all.right}}
		if err := t.emitGrid(w, g, g.area.bottom == all.bottom, emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableScan) emitGrid(w *flow.Worker, g *grid, last bool, emit flow.Emit) error {
	scratch := w.NewArena()
	defer scratch.Release()
	g.places = mem.Filled[int32](scratch, int(g.size()), -1)
	for _, r := range g.rowsFrom(g.area.top) {
		if r.number > g.area.bottom {
			break
		}
		places := g.row(r.number)
		for i, c := range g.cellsOf(r) {
			if at := int32(c.column) - g.left; at >= 0 && int(at) < len(places) {
				places[at] = r.first + int32(i)
			}
		}
	}
	err := t.emitRows(w, g, t.chooseRows(g), last, emit)
	stop, stopped := flow.StoppedAt(err)
	var counts [oddities]int
	for o, rows := range g.odd {
		// After a stop the input is as if it ended there.
		counts[o] = len(slices.DeleteFunc(rows, func(number int32) bool { return stopped && int64(number) > stop.Row }))
	}
	if counts == [oddities]int{} {
		return err
	}
	counted := w.InOrder(nil, func() error {
		for o, n := range counts {
			t.odd[o] += n
		}
		return nil
	})
	return cmp.Or(counted, err)
}

func (b *block) rowsFrom(number int32) []row {
	at, _ := slices.BinarySearchFunc(b.rows, number, func(r row, number int32) int { return int(r.number - number) })
	return b.rows[at:]
}

// chooseRows fills in merged ranges, and returns the numbers of the rows that are data.
func (t *tableScan) chooseRows(g *grid) []int32 {
	s := t.source
	numbers := make([]int32, 0, g.area.bottom-g.area.top+1)
	for number := g.area.top; number <= g.area.bottom; number++ {
		if s.repeatsHeader(g, g.row(number)) {
			g.odd[repeatedHeader] = append(g.odd[repeatedHeader], number)
		} else {
			numbers = append(numbers, number)
		}
	}
	s.fillMerged(g)
	keepsInner, keepsLast := s.options.KeepsEmptyRows()
	return slices.DeleteFunc(numbers, func(number int32) bool {
		for _, place := range g.row(number) {
			if place >= 0 && (int(place) >= len(g.cells) || !g.isBlank(g.cells[place])) {
				return false
			}
		}
		switch {
		case number > s.lastFilled:
			return !keepsLast // Sheets often have formatting below their data.
		case g.width() == 1:
			return false
		case keepsInner:
			g.odd[keptEmpty] = append(g.odd[keptEmpty], number)
			return false
		}
		g.odd[skippedEmpty] = append(g.odd[skippedEmpty], number)
		return true
	})
}

func (s *Source) repeatsHeader(g *grid, places []int32) bool {
	return slices.ContainsFunc(s.header, func(names []string) bool {
		named := false
		for i, place := range places {
			var text []byte
			if place >= 0 {
				var c cell
				var room [valueRoom]byte
				if c, text = g.value(place); !c.isText() {
					text, _ = s.appendValue(room[:0], c, text)
				}
			}
			if string(bytes.TrimSpace(text)) != strings.TrimSpace(names[i]) {
				return false
			}
			named = named || len(text) > 0
		}
		return named
	})
}

// emitRows makes batches of bounded text, with a total in one of its own.
func (t *tableScan) emitRows(w *flow.Worker, g *grid, numbers []int32, last bool, emit flow.Emit) error {
	isTotal := func(number int32) bool { return t.source.total != nil && number == t.source.lastFilled }
	from, size := 0, 0
	for i, number := range numbers {
		rowSize := 0
		for _, place := range g.row(number) {
			if place >= 0 {
				_, stored := g.value(place)
				rowSize += len(stored)
			}
		}
		if rowSize > t.rowLimit {
			return t.rowTooLong(number)
		}
		size += rowSize
		atEnd := i == len(numbers)-1
		if !atEnd && size < flow.BatchBytes && !isTotal(number) && !isTotal(numbers[i+1]) {
			continue
		}
		if err := t.emitBatch(w, g, numbers[from:i+1], last && atEnd, isTotal(number), emit); err != nil {
			return err
		}
		from, size = i+1, 0
	}
	return nil
}

func (t *tableScan) emitBatch(w *flow.Worker, g *grid, numbers []int32, last, isTotal bool, emit flow.Emit) error {
	b := w.NewBatch(len(t.used))
	defer b.Release()
	label := t.label
	b.Rows, b.Last = len(numbers), last
	b.Origin = func(row int) fault.Place { return fault.Place{File: label, Row: int64(numbers[row]), Total: isTotal} }
	for i, used := range t.used {
		if used {
			var err error
			if b.Cols[i], err = t.source.vector(b.Arena, g, numbers, i); err != nil {
				return err
			}
		}
	}
	if isTotal {
		b.NotData = t.source.total
	}
	err := emit(b)
	if isTotal && (err == nil || errors.Is(err, flow.ErrEnough)) {
		t.metTotal.Store(true)
	}
	return err
}
