package expr

import (
	"bytes"
	"crypto/md5" //nolint:gosec // The function md5 is a checksum that users ask for by name.
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/unicode/norm"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The functions in this file make new text.

// mostPadding bounds the characters of lpad and rpad, so that a usual batch of them fits a vector.
const mostPadding = 1 << 15

func buildingFunctions() []Function {
	one, pad := []Param{Text}, []Param{Text, Integer, Text}
	return []Function{
		{Name: "lower", Usage: "lower(text)", Takes: one, Returns: textType, Loop: lower.loop, Doc: "The text in lower case.", Example: "lower('ÉCOLE')"},
		{Name: "upper", Usage: "upper(text)", Takes: one, Returns: textType, Loop: upper.loop, Doc: "The text in upper case.", Example: "upper('école')"},
		{
			Name: "replace", Usage: "replace(text, old, new)", Takes: []Param{Text, Text, Text}, Returns: textType, Loop: replaceText,
			Doc: "The text with new for every old.", Example: "replace('1 200 000', ' ', '')",
		},
		{
			Name: "lpad", Usage: "lpad(text, count, fill)", Takes: pad, Returns: textType, Loop: padding(true),
			Doc: "The text filled on the left, or cut, to count characters, at most 32,768.", Example: "lpad(501, 5, '0')",
		},
		{
			Name: "rpad", Usage: "rpad(text, count, fill)", Takes: pad, Returns: textType, Loop: padding(false),
			Doc: "The same, filled on the right.", Example: "rpad('a', 3, '.')",
		},
		{
			Name: "concat", Usage: "concat(x, ...)", Takes: one, Returns: textType, Loop: concat, SeesNulls: true,
			Doc: "All as one text, leaving out nulls.", Example: "concat('a', null, 1)",
		},
		{
			Name: "concat_ws", Usage: "concat_ws(separator, x, ...)", Takes: []Param{Text, Text}, Returns: textType, Loop: concatWithSeparator, SeesNulls: true,
			Doc: "The same, with a separator between them.", Example: "concat_ws('-', 'a', null, 1)",
		},
		{
			Name: "nfc_normalize", Usage: "nfc_normalize(text)", Takes: one, Returns: textType, Loop: normalize,
			Doc: "The text with letters and their accents composed, as in Unicode's NFC.", Example: "length(nfc_normalize('e\u0301'))",
		},
		{
			Name: "md5", Usage: "md5(text)", Takes: []Param{Any}, bindNode: (*Scope).bindDigest,
			Doc: "The MD5 digest, in hex.", Example: "left(md5('abc'), 8)",
		},
		{
			Name: "sha256", Usage: "sha256(text)", Takes: []Param{Any}, bindNode: (*Scope).bindDigest,
			Doc: "The SHA-256 digest, in hex.", Example: "left(sha256('abc'), 8)",
		},
	}
}

// A letterCase maps the 26 ASCII letters from first to their other case, and other letters by other.
type letterCase struct {
	first uint64
	other func(rune) rune
}

var (
	lower = letterCase{'A', unicode.ToLower}
	upper = letterCase{'a', func(r rune) rune {
		if r == 'ß' {
			return 'ẞ' // as in DuckDB
		}
		return unicode.ToUpper(r)
	}}
)

func (c letterCase) loop(in *Input) (*vec.Vector, error) { return c.of(in.Arena, in.Args[0]), nil }

func (c letterCase) of(a *mem.Arena, text *vec.Vector) *vec.Vector {
	const ones = highBits >> 7
	v, seen := text.Clone(a), uint64(0)
	raw, fromFirst, pastLast := mem.RawOf(v.Data), (0x80-c.first)*ones, (0x80-c.first-26)*ones
	for at := 0; at < len(v.Data); at += 8 {
		word := raw.Word(at)
		ascii := word &^ highBits
		raw.SetWord(at, word^(ascii+fromFirst)&^(ascii+pastLast)&^word&highBits>>2)
		seen |= word & firstBytes(len(v.Data)-at)
	}
	if seen&highBits == 0 || c.changeOthers(v.Data) {
		return v
	}
	return rewritten(a, v, isASCII, func(out *vec.Builder, text []byte) {
		changed := out.Room(3 * len(text))
		for _, r := range mem.String(text) {
			if r >= utf8.RuneSelf {
				r = c.other(r)
			}
			changed = utf8.AppendRune(changed, r)
		}
		out.End(changed)
	})
}

// changeOthers changes the letters outside ASCII where they lie. It gives up at one whose other case has another length.
func (c letterCase) changeOthers(text []byte) (done bool) {
	raw := mem.RawOf(text)
	for at := 0; at < len(text); {
		high := raw.Word(at) & highBits & firstBytes(len(text)-at)
		at += bits.TrailingZeros64(high) / 8
		if high == 0 {
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		r = c.other(r)
		if utf8.RuneLen(r) != size {
			return false
		}
		at += utf8.EncodeRune(text[at:], r)
	}
	return true
}

func isASCII(text []byte) bool { return countChars(text) == len(text) }

// rewritten returns v with write's result for each value that is not fine as it is.
func rewritten(a *mem.Arena, v *vec.Vector, fine func(text []byte) bool, write func(out *vec.Builder, text []byte)) *vec.Vector {
	row := 0
	for row < v.Size && fine(v.Text(row)) {
		row++
	}
	if row == v.Size {
		return v
	}
	out := vec.NewBuilder(a, v.Size, v.TextSize())
	for i := range v.Size {
		if text := v.Text(i); i < row || fine(text) {
			out.Append(text)
		} else {
			write(out, text)
		}
	}
	result := out.Vector(textType)
	result.Null = v.Null
	return result
}

func normalize(in *Input) (*vec.Vector, error) {
	if allASCII(in.Args[0]) {
		return in.Args[0], nil
	}
	fine := func(text []byte) bool { return isASCII(text) || norm.NFC.QuickSpan(text) == len(text) }
	return rewritten(in.Arena, in.Args[0], fine, func(out *vec.Builder, text []byte) { out.Append(norm.NFC.Bytes(text)) }), nil
}

// A writer makes text of a size that is known beforehand, with no check per row.
type writer struct {
	v   *vec.Vector
	out mem.Raw
	at  int
}

func newWriter(in *Input, size int) writer {
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	offsets := mem.Make[int32](in.Arena, in.Rows+1)
	offsets[0] = 0
	v := &vec.Vector{Type: textType, Size: in.Rows, Data: mem.Make[byte](in.Arena, size), Starts: offsets[:in.Rows], Ends: offsets[1:]}
	return writer{v: v, out: mem.RawOf(v.Data)}
}

// write takes a span of a vector.
func (w *writer) write(text []byte) {
	w.out.Copy(w.at, mem.RawOf(text), 0, len(text))
	w.at += len(text)
}

// repeat writes count characters of fill, over and over.
func (w *writer) repeat(fill []byte, count int64) {
	if len(fill) == 1 {
		for at := 0; at < int(count); at += 8 {
			w.out.SetWord(w.at+at, uint64(fill[0])*(highBits>>7))
		}
		w.at += int(count)
		return
	}
	for each := int64(max(countChars(fill), 1)); count >= each; count -= each {
		w.write(fill)
	}
	w.write(fill[:skipChars(fill, count)])
}

// writeHex takes a multiple of four bytes, and spells each four in one word.
func (w *writer) writeHex(digest []byte) {
	const ones = highBits >> 7
	for ; len(digest) >= 4; digest, w.at = digest[4:], w.at+8 {
		n := uint64(binary.LittleEndian.Uint32(digest))
		n = (n | n<<16) & 0x0000ffff0000ffff
		n = (n | n<<8) & 0x00ff00ff00ff00ff
		n = (n>>4 | n<<8) & (0xf * ones)
		w.out.SetWord(w.at, n+'0'*ones+(n+6*ones)>>4&ones*('a'-'9'-1))
	}
}

func (w *writer) end(row int) { w.v.Ends[row] = int32(w.at) }

func (s *Scope) bindConcat(n *Node, _ plan.Form) *Expr {
	// a || b || c is one call, so that a is copied once.
	var args []*Expr
	for rest := n; rest != nil; {
		part := rest
		rest = nil
		if part.IsCall("||") {
			rest, part = part.Args[0], part.Args[1]
		}
		e := s.bind(part, plan.AsText)
		if isList(e.Type) {
			return s.fail(refuse(n, e, "text"))
		}
		args = append(args, s.convert(e, textType))
	}
	slices.Reverse(args)
	return s.loop(n, textType, concat, args...)
}

func textSize(args []*vec.Vector) (size int) {
	for _, v := range args {
		size += v.TextSize()
	}
	return size
}

// concat leaves out nulls, as they are empty.
func concat(in *Input) (*vec.Vector, error) {
	w := newWriter(in, textSize(in.Args))
	for row := range in.Rows {
		for _, v := range in.Args {
			w.write(v.Text(row))
		}
		w.end(row)
	}
	return w.v, nil
}

func concatWithSeparator(in *Input) (*vec.Vector, error) {
	separators, parts := in.Args[0], in.Args[1:]
	w := newWriter(in, textSize(parts)+separators.TextSize()*(len(parts)-1))
	for row := range in.Rows {
		separator := separators.Text(row)[:0]
		for _, v := range parts {
			if v.Null == nil || !v.Null[row] {
				w.write(separator)
				w.write(v.Text(row))
				separator = separators.Text(row)
			}
		}
		w.end(row)
	}
	in.Null = separators.Null
	return w.v, nil
}

func replaceText(in *Input) (*vec.Vector, error) {
	v := in.Args[0]
	out := vec.NewBuilder(in.Arena, in.Rows, v.TextSize()+4*in.Rows)
	for row := range in.Rows {
		text, old, with := v.Text(row), in.Args[1].Text(row), in.Args[2].Text(row)
		size := len(text)
		if len(with) > len(old) && len(old) > 0 {
			size += bytes.Count(text, old) * (len(with) - len(old))
		}
		if size > vec.MaxText {
			panic(vec.TooLarge{})
		}
		data := out.Room(size)
		w := writer{out: mem.RawOf(data), at: len(data)}
		for len(old) > 0 {
			at := index(text, old)
			if at < 0 {
				break
			}
			w.write(text[:at])
			w.write(with)
			text = text[at+len(old):]
		}
		w.write(text)
		out.End(data[:w.at])
	}
	return out.Vector(textType), nil
}

// Inlined, it would leave its loop with no call inlined.
//
//go:noinline
func padding(onLeft bool) Loop {
	return func(in *Input) (*vec.Vector, error) {
		out := vec.NewBuilder(in.Arena, in.Rows, in.Args[0].TextSize()+8*in.Rows)
		lengths := newRuler(in.Arena, in.Args[0]).lengths()
		for row, count := range vec.Values[int64](in.Args[1]) {
			text, fill := in.Args[0].Text(row), in.Args[2].Text(row)
			missing := max(count, 0) - lengths[row]
			switch {
			case in.IsNull(row):
				out.AppendNull()
				continue
			case count > mostPadding:
				return nil, fault.InRow(row, "text is padded to at most %d characters, and not %d", mostPadding, count)
			case missing <= 0:
				out.Append(text[:skipChars(text, count)])
				continue
			case len(fill) == 0:
				return nil, fault.InRow(row, "%s cannot be padded with empty text; give a character to fill with", fault.Quote(text))
			}
			data := out.Room(len(text) + utf8.UTFMax*int(missing) + len(fill))
			w := writer{out: mem.RawOf(data), at: len(data)}
			if !onLeft {
				w.write(text)
			}
			w.repeat(fill, missing)
			if onLeft {
				w.write(text)
			}
			out.End(data[:w.at])
		}
		return out.Vector(textType), nil
	}
}

// bindDigest takes binary values as they are, and not as they print.
func (s *Scope) bindDigest(n *Node, _ plan.Form) *Expr {
	x := s.bind(n.Args[0], plan.AsText)
	if vec.LayoutOf(x.Type) != vec.Text && x.Type.ID() != arrow.FIXED_SIZE_BINARY {
		x = s.convert(x, textType)
	}
	isMD5, size := n.IsCall("md5"), sha256.Size
	if isMD5 {
		size = md5.Size
	}
	return s.loop(n, textType, func(in *Input) (*vec.Vector, error) {
		w := newWriter(in, 2*size*in.Rows)
		for row := range in.Rows {
			if value := in.Args[0].Bytes(row); isMD5 {
				digest := md5.Sum(value) //nolint:gosec // See the import.
				w.writeHex(digest[:])
			} else {
				digest := sha256.Sum256(value)
				w.writeHex(digest[:])
			}
			w.end(row)
		}
		return w.v, nil
	}, x)
}
