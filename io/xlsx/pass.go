package xlsx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// chunkBytes of XML, and what is made of them, stay in a core's own cache.
const chunkBytes = 512 << 10

// A worksheet is a sheet of cells in its workbook.
type worksheet struct {
	*workbook
	sheet sheet
	// label is how messages refer to it.
	label string
}

func (s *worksheet) at(row int32) fault.Place { return fault.Place{File: s.label, Row: int64(row)} }

func (s *worksheet) atCell(row, column int32) fault.Place {
	return fault.Place{File: s.label + ", cell " + cellName(row, column)}
}

// A pass is a flow.Scan of a sheet. Next inflates a chunk and cuts it after a row.
// Workers parse the chunks side by side, and then number their rows in turn.
type pass struct {
	*worksheet
	env     *flow.Env
	part    *part
	strings *sharedStrings
	// inOrder sees each block in its turn. What it returns, unless nil, is the rest of the morsel.
	inOrder func(*block) (flow.Morsel, error)
	// counted, unless nil, counts the bytes of the file that were read.
	counted func(xmlBytes int)

	// rowsEnded is set once Next has cut the last chunk, and enough once no more rows are wanted.
	rowsEnded bool
	enough    atomic.Bool
	turn      flow.Turn
	// lastRow belongs to the turn.
	lastRow int32
}

func (s *worksheet) startPass(env *flow.Env) (*pass, error) {
	strings, err := s.loadStrings(flow.WithSettings(env.Context, env.Settings))
	if err != nil {
		return nil, err
	}
	part, err := s.open(env.Context, s.sheet.part)
	if err != nil {
		return nil, explain(s.at(0), err)
	}
	env.Budget.Charge(strings.size())
	return &pass{worksheet: s, env: env, part: part, strings: strings, rowsEnded: !part.findRows() && part.err == nil}, nil
}

// findRows moves from the root of a sheet to the start of its rows.
func (s *scanner) findRows() bool {
	for name := range s.children {
		if name == "sheetData" {
			return true
		}
	}
	return false
}

// walk shows the blocks of the sheet to look in order, and then the rest of its XML to after.
func (s *worksheet) walk(ctx context.Context, look func(*block) error, after func(*scanner)) error {
	const mostThreads = 4 // One thread inflates, and cannot feed more.
	settings := flow.SettingsOf(ctx)
	settings.Threads, settings.Stats = min(settings.Threads, mostThreads), new(flow.Stats)
	env := flow.NewEnv(ctx, settings)
	defer env.Budget.Close()
	p, err := s.startPass(env)
	if err != nil {
		return err
	}
	defer p.Close() //nolint:errcheck // It was only read.
	p.inOrder = func(b *block) (flow.Morsel, error) { return nil, look(b) }
	err = flow.Run(env, keptOpen{p}, nil, func(*flow.Worker) flow.Emit { return nil })
	if err != nil || after == nil {
		return err
	}
	after(&p.part.scanner)
	return explain(s.at(0), p.part.finish())
}

type keptOpen struct{ flow.Scan }

func (keptOpen) Close() error { return nil }

func (p *pass) Close() error {
	p.env.Budget.Charge(-p.strings.size())
	return p.part.Close()
}

func (p *pass) Next() (flow.Morsel, error) {
	if p.rowsEnded || p.enough.Load() {
		return nil, nil
	}
	chunk := p.env.NewArena()
	text, last := p.part.cutRows(chunk, cmp.Or(p.env.MorselSize, chunkBytes))
	p.rowsEnded = last || p.part.err != nil
	cutErr := p.part.err
	if p.counted != nil {
		p.counted(len(text))
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		defer chunk.Release()
		place := w.NewBatch(0) // It holds the morsel's place in the turn.
		defer place.Release()
		place.Last = true
		b := parseRows(place.Arena, text, p.strings, &p.styles)
		var rest flow.Morsel
		err := p.turn.Do(place, func() (err error) {
			if err := p.numberRows(b, last, cutErr); err != nil {
				return err
			}
			rest, err = p.inOrder(b)
			return err
		})
		if err != nil || rest == nil {
			return err
		}
		return rest(w, emit)
	}, nil
}

// numberRows numbers the rows that have no number of their own, and reports the first
// fault in the block, or else the one after it.
func (p *pass) numberRows(b *block, last bool, after error) error {
	b.top = p.lastRow + 1
	for i := range b.rows {
		r := &b.rows[i]
		switch {
		case r.number == 0 && p.lastRow == maxRows:
			return explain(p.at(0), limitError{fmt.Errorf("it has more rows than the limit of %d", maxRows)})
		case r.number == 0:
			r.number = p.lastRow + 1
		case r.number <= p.lastRow:
			return explain(p.at(r.number), errors.New("its rows are out of order"))
		}
		p.lastRow = r.number
	}
	b.bottom = p.lastRow
	if last {
		b.bottom = maxRows
	}
	switch {
	case b.err != nil && b.errColumn >= 0:
		return explain(p.atCell(p.lastRow, b.errColumn), b.err)
	case b.err != nil:
		return explain(p.at(p.lastRow), b.err)
	}
	return explain(p.at(min(p.lastRow+1, maxRows)), after)
}

// cutRows takes about size bytes of whole rows into a, with mem.Slack. After the last,
// the scanner is at the end tag of the element that holds them.
func (s *scanner) cutRows(a *mem.Arena, size int) (rows []byte, last bool) {
	if s.isEmpty {
		return mem.Make[byte](a, 0), true
	}
	for s.err == nil {
		// A long row is gathered in the scanner's own buffer, so that a holds no outgrown copies.
		left := s.text[s.at:]
		text := left
		if len(left) < size {
			text = s.read(append(mem.Make[byte](a, size)[:0], left...), size-len(left))
		}
		end, last, err := rowsEnd(text)
		switch {
		case err != nil:
			s.fail(err)
		case (end > 0 || last) && len(left) >= size:
			s.at += end
			return mem.Clone(a, text[:end]), last
		case end > 0 || last:
			s.text, s.at = append(s.text[:0], text[end:]...), 0
			return text[:end], last
		case len(text) > s.limit:
			s.fail(tooLong("the row", s.limit))
		default:
			s.text, s.at = append(s.text[:0], text...), 0
			if !s.refill() {
				s.fail(errCutShort)
			}
		}
	}
	return mem.Make[byte](a, 0), false
}

// rowsEnd returns the size of the whole rows that text starts with, and whether they are the last.
func rowsEnd(text []byte) (end int, last bool, err error) {
	// With no comment or the like, whatever looks like a tag is one.
	if !follows(text, '<', '!') && !follows(text, '<', '?') && !mayEndRows(text) {
		for rest := text; ; {
			at := bytes.LastIndex(rest, []byte("row>"))
			if at < 0 {
				break
			}
			rest = rest[:max(bytes.LastIndexByte(rest[:at], '<'), 0)]
			if tag := text[len(rest):at]; hasPrefix(tag, "</") && (len(tag) == 2 || tag[len(tag)-1] == ':') && bytes.IndexByte(tag, '>') < 0 {
				return at + len("row>"), false, nil
			}
		}
	}
	s := scanner{text: text}
	for s.err == nil {
		if len(s.open) == 0 {
			end = s.at
			if hasPrefix(text[end:], "</") {
				return end, true, nil
			}
		}
		size := s.token(text[s.at:])
		if size == 0 {
			break
		}
		s.at += size
		if s.isEmpty {
			s.next()
		}
	}
	if end > 0 {
		return end, false, nil // The next chunk starts with the fault, if there is one.
	}
	return 0, false, s.err
}

// follows reports whether text has the rare byte right after the common one.
func follows(text []byte, common, rare byte) bool {
	for from := 1; from < len(text); from++ {
		at := bytes.IndexByte(text[from:], rare)
		if at < 0 {
			return false
		}
		from += at
		if text[from-1] == common {
			return true
		}
	}
	return false
}

// mayEndRows reports whether text may have the end tag of sheetData.
func mayEndRows(text []byte) bool {
	return follows(text, 't', 'D') && bytes.Contains(text, []byte("sheetData"))
}
