package storage

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/io/internal/prefetch"
	"github.com/swivel-etl/swivel/io/storage/internal/inflate"
)

const (
	// spanBytes is the text that one goroutine aims to inflate. Nothing is
	// started before as much has been read, so that samples cost no more.
	spanBytes = 4 << 20
	// A longer span waits once it is spanAheadBytes ahead. Spans of farthestSpans
	// times the usual length would hardly overlap.
	spanAheadBytes, farthestSpans = 4 * spanBytes, 16
	// mostSpans inflate faster than their text can be handed on.
	mostSpans = 16
)

// gzipSpans inflates stretches of a gzip file side by side, where it has places to restart.
// They are guessed, and a span is used only if the one before it stops exactly at its start.
// So the bytes, and any damage that is found, are those of inflating from the beginning.
type gzipSpans struct {
	file io.ReaderAt
	most int
	// The first of spans is being read, and the last has no stop yet, and no goroutine.
	spans []span
	// before is the reader of the span before them.
	before *inflate.Reader
	// text counts the bytes that were read. noRestarts is set once a search has found nothing.
	text       int64
	noRestarts bool
}

type span struct {
	*inflate.Reader
	ahead *prefetch.Reader
}

// newGzipSpans returns a reader of raw, which has the bytes of c.
func newGzipSpans(raw *bufio.Reader, c compressed) (io.Reader, error) {
	first := inflate.NewReader(raw)
	most := min(int64(c.threads), mostSpans, c.window/4/spanAheadBytes)
	// A search reads some bytes twice, which is cheap only on a disk.
	if section, isLocal := c.onDisk(); isLocal && most > 1 {
		return &gzipSpans{file: section, most: int(most), spans: []span{{Reader: first}}}, nil
	}
	return first, nil
}

func (g *gzipSpans) Read(data []byte) (n int, err error) {
	s := g.spans[0]
	if s.ahead != nil {
		n, err = s.ahead.Read(data)
	} else {
		n, err = s.Read(data)
	}
	g.text += int64(n)
	stopped := errors.Is(err, inflate.ErrStopped)
	if g.before != nil && (stopped || errors.Is(err, io.EOF)) {
		if err := s.Follow(g.before); err != nil {
			return n, err
		}
		_, g.before = g.before.Close(), nil
	}
	if stopped {
		g.before, g.spans, err = s.Reader, g.spans[1:], nil
	}
	if err == nil && !g.noRestarts && (stopped || s.ahead == nil && g.text >= spanBytes && s.MayRestart()) {
		g.plan(s.Offset())
	}
	return n, err
}

// plan starts spans. The text that has been read ends near offset in the file.
func (g *gzipSpans) plan(offset int64) {
	length := max(1, int64(float64(offset)/float64(g.text)*spanBytes))
	for len(g.spans) <= min(g.most, 2*int(g.text/spanBytes)) && !g.noRestarts {
		last := &g.spans[len(g.spans)-1]
		from := last.Offset() + length
		next := inflate.FindRestart(g.file, from, from+farthestSpans*length)
		g.noRestarts = next == nil
		if next != nil {
			last.StopAt(next.Start())
		}
		reader := last.Reader
		last.ahead = prefetch.Start(spanAheadBytes, func(data []byte) (int, error) { return blocks.ReadFully(reader, data) })
		if next != nil {
			g.spans = append(g.spans, span{Reader: next})
		}
	}
}

func (g *gzipSpans) Close() (err error) {
	for _, s := range g.spans {
		if s.ahead != nil {
			s.ahead.Stop()
			s.ahead.Wait()
		}
		err = cmp.Or(err, s.Close())
	}
	return err
}
