package csv

import (
	"bytes"
	"io"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Sample emits the first rows or, from a file, rows from windows all over it.
func (s *Source) Sample(w *flow.Worker, exact bool, emit flow.Emit) error {
	const windows = 12
	t, err := s.openAtRows(true)
	if err != nil {
		return err
	}
	defer t.Close() //nolint:errcheck // It was only read.
	size := max(16<<10, 64*s.width)
	switch {
	case exact && t.file == nil:
		return s.sampleWindow(w, max(size, chunkBytes), t, true, emit)
	case exact:
		return s.sampleWindow(w, 2*size, io.NewSectionReader(t.file, s.offset, t.file.Size()), true, emit)
	case t.file == nil:
		return nil
	}
	spread := t.file.Size() - s.offset - int64(size)
	// A small file is sooner read twice, and each window costs as much again for each column.
	count := min(windows, spread/int64(8*size), max(3, 4096/int64(max(s.width, 1))))
	start := func(window int64) int64 { return s.offset + spread*(window+1)/count }
	if remote, ok := t.file.(interface{ WillRead(at, size int64) }); ok { // The windows then share one round trip.
		for i := range count {
			remote.WillRead(start(i), int64(size))
		}
	}
	for i := range count {
		window := io.NewSectionReader(t.file, start(i), int64(size))
		if err := s.sampleWindow(w, size, window, false, emit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) sampleWindow(w *flow.Worker, size int, from io.Reader, atRow bool, emit flow.Emit) error {
	b := w.NewBatch(len(s.names))
	defer b.Release()
	window, err := blocks.Fill(from, mem.Make[byte](b.Arena, size+1)[:size])
	if err != nil || s.width == 0 {
		return err
	}
	atEnd := len(window) < size
	if atEnd {
		window = endLine(window, false)
	}
	if !atRow {
		window = bytes.TrimLeft(window[bytes.IndexAny(window, "\r\n")+1:], "\r\n")
		window = mem.Clone(b.Arena, window)
	}
	g := s.gridOf(b.Arena, s.tokenize(b.Arena, window), s.line)
	// A window that began inside quotes shows itself by its bad rows.
	if !atRow && (g.err != nil || g.badRows != nil) {
		return nil
	}
	// Only a scan can tell whether the last row is a total, and say so in a message about it.
	if row, _, label := g.lastRow(); atEnd && s.seeksTotal() && label >= 0 {
		g.starts, g.ends = g.starts[:row], g.ends[:row*s.width]
	}
	return g.emit(b, nil, emit)
}
