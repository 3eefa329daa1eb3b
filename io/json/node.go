package json

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A kind is one of JSON's kinds of value, or a set of them.
type kind uint8

const (
	nullKind kind = 1 << iota
	boolKind
	numberKind
	stringKind
	arrayKind
	objectKind
	// escaped goes with stringKind, on a string that has a backslash.
	escaped

	scalarKinds = boolKind | numberKind | stringKind
	anyKind     = escaped - 1
)

var kindNames = [...]string{"null", "a bool", "a number", "a string", "an array", "an object"}

func (k kind) ordinal() int { return bits.TrailingZeros8(uint8(k)) }

// maxStructFields is the most different keys that objects may have and be structs, not maps.
const maxStructFields = 200

// A value is one occurrence of a field in a chunk.
type value struct {
	start, end int32
	// parent is the position of the object or array that holds it, among the values of that one's node.
	parent int32
	kind   kind
}

// A position orders the values of a table.
type position struct {
	file   int
	offset int64
	place  fault.Place
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.offset, other.offset))
}

// A node stands for all the values at one path, such as the items of payload.commits.
// It holds evidence on their type, which only grows and merges in any order, and
// the values themselves while a batch is read. It belongs to one parser.
type node struct {
	// values are those of the batch, and batchKinds their kinds.
	values []value
	// opening predicts what starts an object here, and following what comes after a value.
	opening, following prediction
	batchKinds         kind
	// observed is set once evidence has been shown the batch.
	observed bool

	name string
	// fields are the members of objects, unless those are maps: then entry has
	// all their values, and keys their keys.
	fields      []*node
	byName      map[string]*node
	entry, keys *node
	item        *node
	// born counts the rows that had been tried when a parser added the node.
	born int64

	*fieldOptions
	kinds kind
	// first has the earliest value of each of kinds.
	first [len(kindNames)]position
	// evidence is on scalars. It means nothing if they are of several kinds, and no type is declared.
	evidence *cells.Evidence
	// notDates is set once a string is seen that is no date.
	notDates bool
}

// fieldOptions are what the user has said of a field.
type fieldOptions struct {
	// path is its name for options and messages, such as actor.id.
	path      string
	rules     *cells.Rules
	nullWords []string
	// saved is its type in a saved schema, or nil.
	saved arrow.DataType
}

func (o *fieldOptions) isDeclared() bool { return o.rules.Declared != nil || o.rules.DatesOnly }

// A tree is the nodes under that of the rows.
type tree struct {
	root    *node
	options *SharedOptions
	size    int
	// tried counts the rows that have been parsed, good and bad.
	tried int64
	// forgot is set if the batch has lost the values of a bad row.
	forgot bool
}

func newTree(options *SharedOptions) *tree {
	t := &tree{options: options}
	t.root = t.newNode(&fieldOptions{rules: new(cells.Rules)})
	if options.Saved != nil {
		t.pin(t.root, arrow.StructOf(options.Saved...))
	}
	return t
}

func (t *tree) newNode(options *fieldOptions) *node {
	t.size++
	return &node{fieldOptions: options, opening: noPrediction, following: noPrediction}
}

// optionsOf returns the options that name path, and those for all columns.
func (t *tree) optionsOf(path string) *fieldOptions {
	o := &fieldOptions{path: path, rules: new(cells.Rules)}
	if t.options.Text != nil {
		o.rules, o.nullWords = t.options.Text.For(path, "", nil)
	}
	o.rules.Source = cells.Source{Name: path}
	if o.rules.DecimalMark == 0 || !o.isDeclared() {
		o.rules.DecimalMark = '.'
	}
	return o
}

func (t *tree) addField(n *node, name string) *node {
	path := name
	if n != t.root {
		path = n.path + "." + name
	}
	field := t.newNode(t.optionsOf(path))
	if n.byName == nil {
		n.byName = map[string]*node{}
	}
	field.name, n.byName[name], n.fields = name, field, append(n.fields, field)
	return field
}

// itemOf returns the node of the items of n. What the user said of n is meant for them.
func (t *tree) itemOf(n *node) *node {
	if n.item == nil {
		n.item = t.newNode(&fieldOptions{path: n.path, rules: n.rules, nullWords: n.nullWords})
	}
	return n.item
}

// makeMap pools the fields of n.
func (t *tree) makeMap(n *node) {
	if n.entry != nil {
		return
	}
	n.entry, n.keys = t.newNode(t.optionsOf(n.path+".*")), &node{}
	for _, field := range n.fields {
		t.merge(n.entry, field)
		field.walk(func(*node) { t.size-- })
	}
	n.fields, n.byName, n.opening = nil, nil, noPrediction
}

// merge adds the evidence of from, which may be of another tree, to into.
func (t *tree) merge(into, from *node) {
	for k, first := range from.first {
		if from.kinds>>k&1 != 0 {
			into.see(1<<k, first)
		}
	}
	into.notDates = into.notDates || from.notDates
	if from.evidence != nil {
		into.scalarEvidence().Merge(from.evidence)
	}
	if from.item != nil {
		t.merge(t.itemOf(into), from.item)
	}
	if from.entry != nil {
		t.makeMap(into)
		t.merge(into.entry, from.entry)
	}
	for _, field := range from.fields {
		same := into.byName[field.name]
		if same == nil && t.isFull(into) {
			t.makeMap(into)
		}
		if same == nil && into.entry == nil {
			same = t.addField(into, field.name)
		}
		t.merge(cmp.Or(into.entry, same), field)
	}
}

// isFull reports whether one more key makes maps of the objects of n.
func (t *tree) isFull(n *node) bool {
	return len(n.fields) >= maxStructFields && n != t.root && n.saved == nil
}

// pin gives n the type that a saved schema has for it, unless the user declares another.
func (t *tree) pin(n *node, saved arrow.DataType) {
	// What is saved comes before all rows, in its own order.
	at, shown := position{file: -1, offset: int64(t.size)}, nullKind
	n.saved = saved
	switch saved := saved.(type) {
	case *arrow.StructType:
		shown = objectKind
		for _, field := range saved.Fields() {
			t.pin(t.addField(n, field.Name), field.Type)
		}
	case *arrow.MapType:
		shown = objectKind
		t.makeMap(n)
		t.pin(n.entry, saved.ItemType())
	case *arrow.ListType:
		shown = arrayKind
		t.pin(t.itemOf(n), saved.Elem())
	case *extensions.JSONType:
	default:
		if n.rules.Declared == nil && cells.CheckDeclared(saved) == nil {
			rules := *n.rules
			rules.Declared, rules.Pinned, n.rules = saved, true, &rules
		}
	}
	n.see(shown, at)
}

func (n *node) add(start, end int, parent int32, k kind) {
	n.batchKinds |= k
	n.values = append(n.values, value{int32(start), int32(end), parent, k})
}

// recount sets batchKinds after values have been changed or taken back.
func (n *node) recount() {
	n.batchKinds = 0
	for _, v := range n.values {
		n.batchKinds |= v.kind
	}
}

// isNews reports whether a value of kind k at an offset would be the earliest.
func (n *node) isNews(k kind, file int, offset int64) bool {
	return n.kinds&k == 0 || n.first[k.ordinal()].compare(position{file: file, offset: offset}) > 0
}

func (n *node) see(k kind, at position) {
	if n.isNews(k, at.file, at.offset) {
		n.kinds, n.first[k.ordinal()] = n.kinds|k, at
	}
}

// kindsInOrder returns those of kinds that n has, as first seen.
func (n *node) kindsInOrder(kinds kind) (all []kind) {
	for rest := n.kinds & kinds; rest != 0; rest &= rest - 1 {
		all = append(all, rest&-rest)
	}
	slices.SortFunc(all, func(a, b kind) int { return n.first[a.ordinal()].compare(n.first[b.ordinal()]) })
	return all
}

func (n *node) scalarEvidence() *cells.Evidence {
	if n.evidence == nil {
		n.evidence = cells.NewEvidence(n.rules)
		n.evidence.OnlySummed = true // JSON's numbers are never codes.
	}
	return n.evidence
}

// walk visits n and then the nodes under it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, field := range n.fields {
		field.walk(visit)
	}
	if n.entry != nil {
		n.entry.walk(visit)
	}
	if n.item != nil {
		n.item.walk(visit)
	}
}
