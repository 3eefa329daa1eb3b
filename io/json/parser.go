package json

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A gap is the text from an object's brace or one of its values up to its next
// value, such as `, "id": `, or up to its end. Most objects at one path have the
// same gaps, so comparing two words takes the place of parsing and finding a key.
type gap struct {
	words, masks [2]uint64
	text         []byte
	// field is nil if the gap ends the object.
	field *node
}

// A prediction is the two gaps that were last seen after something.
type prediction [2]gap

var noPrediction = prediction{{words: [2]uint64{1}}, {words: [2]uint64{1}}}

const wordsBytes, longestGap = 16, 256

func (g *gap) startsAt(raw mem.Raw, at int) bool {
	return raw.Word(at)&g.masks[0]^g.words[0]|(raw.Word(at+8)&g.masks[1]^g.words[1]) == 0
}

func (g *gap) isAt(text []byte, at int) bool { return bytes.HasPrefix(text[at:], g.text) }

func (p *prediction) learn(text []byte, field *node) {
	if len(text) > longestGap {
		return
	}
	g := gap{text: append(p[1].text[:0], text...), field: field}
	for i := range g.words {
		g.masks[i] = 1<<(8*max(len(text)-8*i, 0)) - 1
		g.words[i] = mem.RawOf(text).Word(8*i) & g.masks[i]
	}
	p[0], p[1] = g, p[0]
}

// A key is one of a map's, kept until the map ends to find a repeat.
type key struct {
	hash       uint64
	start, end int32
}

// A parser checks rows and gives each value to its node. It serves one worker.
type parser struct {
	lexer
	*tree
	limits limits
	// items counts the items and entries of the row.
	items int
	// crowded is set, and the row fails, if the objects of a node turn out to be maps.
	crowded *node
	// fatal is set if the flaw is not that of one row.
	fatal bool

	keys      []key
	unescaped []byte
}

type limits struct{ rowBytes, items, nodes int }

func limitsOf(settings flow.Settings) limits {
	const bytesPerItem, bytesPerNode, leastNodes = 8, 16 << 10, 8 << 10
	nodes := min(flow.MaxColumns, max(settings.MemoryLimit/bytesPerNode, leastNodes))
	return limits{settings.SizeLimit(), settings.SizeLimit() / bytesPerItem, int(nodes)}
}

// value reads a value of n, at the given depth, after any white space.
func (p *parser) value(n *node, parent int32, at, depth int) int {
	var end int
	var k kind
	switch c := p.raw.Byte(at); {
	case c == '"':
		end, k = p.nextStop(at+1)+1, stringKind
		if p.raw.Byte(end-1) != '"' {
			end, k = p.restOfString(end-1), stringKind|escaped
		}
	case startsNumber(c):
		end, k = p.number(at), numberKind
	case c == '{' || c == '[':
		return p.container(n, parent, at, depth)
	case isSpace(c):
		return p.value(n, parent, p.skipSpace(at), depth)
	default:
		end, k = p.literal(at)
	}
	n.add(at, end, parent, k)
	return end
}

func (p *parser) container(n *node, parent int32, at, depth int) (end int) {
	if depth >= flow.MaxDepth {
		return p.tooDeep(at)
	}
	self := int32(len(n.values))
	switch {
	case p.raw.Byte(at) == '[':
		n.add(at, at, parent, arrayKind)
		end = p.array(n, self, at, depth+1)
	case n.entry != nil:
		n.add(at, at, parent, objectKind)
		end = p.entries(n, self, at, depth+1)
	default:
		n.add(at, at, parent, objectKind)
		end = p.members(n, self, at, depth+1)
	}
	n.values[self].end = int32(end)
	return end
}

// members reads an object as a struct.
func (p *parser) members(n *node, self int32, at, depth int) int {
	raw, next := p.raw, &n.opening
	for {
		var field *node
		if g := &next[0]; g.startsAt(raw, at) && (len(g.text) <= wordsBytes || g.isAt(p.text, at)) {
			field, at = g.field, at+len(g.text)
		} else if g := &next[1]; g.startsAt(raw, at) && (len(g.text) <= wordsBytes || g.isAt(p.text, at)) {
			field, at = g.field, at+len(g.text)
		} else {
			field, at = p.unpredicted(n, next, at)
		}
		if field == nil {
			return at
		}
		if last := len(field.values) - 1; last >= 0 && field.values[last].parent == self {
			return p.repeated(at, field.name)
		}
		if at = p.value(field, self, at, depth); at < 0 {
			return failed
		}
		next = &field.following
	}
}

func (p *parser) repeated(at int, name string) int {
	return p.fail(at, "the key %s is repeated", fault.Quote(name))
}

// unpredicted reads a gap. The field is nil at the end of the object, and after a flaw.
func (p *parser) unpredicted(n *node, next *prediction, at int) (field *node, end int) {
	k, end := p.gap(at, next == &n.opening)
	if end < 0 {
		return nil, failed
	}
	if k.end > 0 {
		name := p.nameOf(k)
		if field = n.byName[string(name)]; field == nil {
			if field = p.newField(n, string(name), int(k.start)); field == nil {
				return nil, failed
			}
		}
	}
	next.learn(p.text[at:end], field)
	return field, end
}

func (p *parser) newField(n *node, name string, at int) *node {
	switch {
	case p.isFull(n):
		p.crowded = n
	case p.size > p.limits.nodes:
		p.fail(at, tooManyFields, p.limits.nodes)
		p.fatal = true
	default:
		field := p.addField(n, name)
		field.born = p.tried
		return field
	}
	return nil
}

const tooManyFields = "the rows have more different fields than the limit of %d (100,000, or one for each 16 KiB of --memory-limit)"

// gap parses a gap, and returns its key, which is zero at the end of the object.
func (p *parser) gap(at int, opens bool) (k key, end int) {
	if !opens {
		at = p.skipSpace(at)
		if c := p.raw.Byte(at); c == '}' {
			return k, at + 1
		} else if c != ',' {
			return k, p.expected(at, "a comma or }")
		}
	}
	at = p.skipSpace(at + 1)
	if c := p.raw.Byte(at); c == '}' && opens {
		return k, at + 1
	} else if c != '"' {
		return k, p.expected(at, "a key in double quotes")
	}
	if end = p.restOfString(at + 1); end < 0 {
		return k, failed
	}
	colon := p.skipSpace(end)
	if p.raw.Byte(colon) != ':' {
		return k, p.expected(colon, "a colon")
	}
	return key{start: int32(at), end: int32(end)}, p.skipSpace(colon + 1)
}

func (p *parser) hasEscape(k key) bool { return p.nextStop(int(k.start)+1) < int(k.end)-1 }

// nameOf returns the text of a key, which is valid until the next call.
func (p *parser) nameOf(k key) []byte {
	inside := p.text[k.start+1 : k.end-1]
	if !p.hasEscape(k) {
		return inside
	}
	p.unescaped = appendUnescaped(p.unescaped[:0], inside)
	return p.unescaped
}

// entries reads an object as a map.
func (p *parser) entries(n *node, self int32, at, depth int) int {
	outer := len(p.keys)
	defer func() { p.keys = p.keys[:outer] }()
	for opens := true; ; opens = false {
		k, end := p.gap(at, opens)
		if end < 0 || k.end == 0 && p.hasRepeat(p.keys[outer:]) {
			return failed
		} else if k.end == 0 {
			return end
		}
		keyKind := stringKind
		if p.hasEscape(k) {
			keyKind |= escaped
		}
		k.hash = xxh3.Hash(p.nameOf(k))
		p.keys = append(p.keys, k)
		n.keys.add(int(k.start), int(k.end), self, keyKind)
		if at = p.value(n.entry, self, end, depth); at < 0 || !p.countItem(at) {
			return failed
		}
	}
}

// hasRepeat fails if two of keys are the same.
func (p *parser) hasRepeat(keys []key) bool {
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.start, b.start)) })
	for i, k := range keys {
		for j := i - 1; j >= 0 && keys[j].hash == k.hash; j-- {
			if name := string(p.nameOf(k)); name == string(p.nameOf(keys[j])) {
				p.repeated(int(k.start), name)
				return true
			}
		}
	}
	return false
}

func (p *parser) array(n *node, self int32, at, depth int) int {
	at = p.skipSpace(at + 1)
	if p.raw.Byte(at) == ']' {
		return at + 1
	}
	item := p.itemOf(n)
	for {
		if at = p.value(item, self, at, depth); at < 0 || !p.countItem(at) {
			return failed
		}
		at = p.skipSpace(at)
		if c := p.raw.Byte(at); c == ']' {
			return at + 1
		} else if c != ',' {
			return p.expected(at, "a comma or ]")
		}
		at++
	}
}

func (p *parser) countItem(at int) bool {
	p.items++
	return p.items <= p.limits.items || p.tooManyItems(at)
}

func (p *parser) tooManyItems(at int) bool {
	p.fail(at, "the row has more values than the limit of %d (one for each 64 bytes of --memory-limit, up to 2 GiB)", p.limits.items)
	p.fatal = true
	return false
}

// check reads any value, and keeps nothing of it. Its flaws do not depend on what the parser has seen before.
func (p *parser) check(at int) int {
	anything := &node{keys: &node{}}
	anything.entry, anything.item, p.items = anything, anything, 0
	return p.value(anything, 0, at, 0)
}

// forget takes back the values from a position on, and the fields that the last row added.
func (p *parser) forget(from int) {
	p.forgot = true
	later := func(n *node) {
		for len(n.values) > 0 && int(n.values[len(n.values)-1].start) >= from {
			n.values = n.values[:len(n.values)-1]
		}
	}
	p.root.walk(func(n *node) {
		later(n)
		if n.keys != nil {
			later(n.keys)
		}
		kept := len(n.fields)
		for ; kept > 0 && n.fields[kept-1].born == p.tried; kept-- {
			delete(n.byName, n.fields[kept-1].name)
			n.fields[kept-1].walk(func(*node) { p.size-- })
		}
		if kept < len(n.fields) {
			n.fields, n.opening = n.fields[:kept], noPrediction
			for _, field := range n.fields {
				field.following = noPrediction
			}
		}
	})
}
