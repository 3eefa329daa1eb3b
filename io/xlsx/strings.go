package xlsx

import (
	"context"
	"fmt"
	"math"
	"unicode/utf8"
	"weak"

	"github.com/dustin/go-humanize"
	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// sharedStrings are the texts that cells refer to by number. They are the one thing
// that has to be in memory whole.
type sharedStrings struct {
	text []byte
	// offsets has the start of each string, and the end of the last.
	offsets []int32
	// anyMarked is set if isMarked holds for some string. Otherwise a survey need not look at them.
	anyMarked bool
}

func (t *sharedStrings) count() int { return len(t.offsets) - 1 }

func (t *sharedStrings) at(i int32) []byte { return t.text[t.offsets[i]:t.offsets[i+1]] }

func (t *sharedStrings) size() int64 { return int64(len(t.text) + 4*len(t.offsets)) }

func (b *workbook) loadStrings(ctx context.Context) (*sharedStrings, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.strings.Value(); t != nil {
		return t, nil
	}
	t := &sharedStrings{offsets: []int32{0}}
	// If the part is missing, a cell that needs it says so.
	if f := b.parts[partKey(b.stringsPart)]; f != nil && b.stringsPart != "" {
		limit := min(flow.SettingsOf(ctx).MemoryLimit/4, math.MaxInt32/2)
		t.text = make([]byte, 0, min(f.UncompressedSize64, uint64(limit)))
		if err := b.read(ctx, b.stringsPart, func(s *scanner) { t.read(s, limit) }); err != nil {
			return nil, err
		}
	}
	b.strings = weak.Make(t)
	return t, nil
}

func (t *sharedStrings) read(s *scanner, limit int64) {
	for depth := len(s.open); s.err == nil; {
		start := len(t.text)
		if text, ok := s.plainString(); ok {
			t.text = append(t.text, text...)
		} else if !s.child(depth) {
			break
		} else if string(s.name) == "si" {
			t.text = s.appendRichText(t.text)
		} else {
			for range s.children {
			}
			continue
		}
		t.offsets = append(t.offsets, int32(len(t.text)))
		t.anyMarked = t.anyMarked || isMarked(t.text[start:])
		if start < len(t.text) && !utf8.RuneStart(t.text[start]) {
			s.fail(errNotUTF8)
		}
		if t.size() > limit {
			s.fail(limitError{fmt.Errorf("its shared strings take more than the limit of %s (a quarter of --memory-limit, and 1 GiB at most); raise --memory-limit", humanize.IBytes(uint64(limit)))})
		}
	}
	if !fastutf8.Valid(t.text) {
		s.fail(errNotUTF8)
	}
}

// plainString takes the next item if it is written as nearly all are.
func (s *scanner) plainString() (text []byte, ok bool) {
	const start, end = "<si>", "</t></si>"
	if s.isEmpty || !hasPrefix(s.text[s.at:], start) {
		return nil, false
	}
	from := afterTextTag(s.text, s.at+len(start))
	if from == 0 {
		return nil, false
	}
	to := plainEnd(s.text, from)
	if !hasPrefix(s.text[to:], end) {
		return nil, false
	}
	s.at = to + len(end)
	return s.text[from:to], true
}
