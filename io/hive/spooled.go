package hive

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Spooled rows have the number of their partition as a last column, and are cut by one digit of it
// at a time: with a stream for each of thousands, a batch on disk would hold only a few rows.
const (
	digitBits = 7
	fanOut    = 1 << digitBits
)

// addByDigit adds the rows of cols, which may be nil, to the streams named by the digit at shift.
func addByDigit(a *flow.Arena, streams *spool.Streams, cols []*vec.Vector, shift int) error {
	if cols == nil {
		return nil
	}
	numbers := vec.Values[int32](cols[len(cols)-1])
	to := mem.Make[uint8](a, len(numbers))
	for row, number := range numbers {
		to[row] = uint8(number >> shift % fanOut)
	}
	return streams.Add(a, to, spool.Chunk{Entries: cols})
}

// writeSpooled writes the spooled partitions, which have those paths, as many at once as there is memory for.
func (w *writer) writeSpooled(paths []string) error {
	defer w.spooled.Close()
	if err := w.spooled.Flush(); err != nil {
		return err
	}
	open := make(chan struct{}, min(w.env.Threads, w.mostOpen(w.env.MemoryLimit/3)))
	return w.env.Parallel(min(fanOut, len(paths)), func(first int, a *flow.Arena) error {
		open <- struct{}{}
		defer func() { <-open }()
		return w.writeStream(a, w.spooled, paths, first, 0)
	})
}

// writeStream writes the partitions that share a stream with first, the lowest of them.
// The streams were cut by the digit at shift.
func (w *writer) writeStream(a *flow.Arena, streams *spool.Streams, paths []string, first, shift int) error {
	stream, stride := first>>shift%fanOut, fanOut<<shift
	if first+stride >= len(paths) {
		return w.writeFile(a, paths[first], streams, stream)
	}
	next := spool.NewStreams(w.env, fanOut)
	defer next.Close()
	err := streams.Replay(a, stream, func(scratch *flow.Arena, c spool.Chunk) error {
		return addByDigit(scratch, next, c.Entries, shift+digitBits)
	})
	if err == nil {
		err = next.Flush()
	}
	for at := first; at < min(len(paths), first+fanOut*stride) && err == nil; at += stride {
		err = w.writeStream(a, next, paths, at, shift+digitBits)
	}
	return err
}

// writeFile does for the rows of one stream what the scheduler does for a sink.
func (w *writer) writeFile(a *flow.Arena, path string, streams *spool.Streams, stream int) error {
	f, err := w.create(path)
	if err != nil {
		return err
	}
	defer f.abandon()
	prepare := f.Worker()
	err = streams.Replay(a, stream, func(scratch *flow.Arena, c spool.Chunk) error {
		b := &flow.Batch{Rows: c.Entries[0].Rows(), Cols: c.Entries[:len(c.Entries)-1], Arena: scratch}
		part, err := prepare(b)
		for lane := 0; lane < w.fileLanes && err == nil; lane++ {
			err = runLane(scratch, part, lane)
		}
		return err
	})
	if err != nil {
		return err
	}
	return f.Close()
}
