package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/items"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func nestedOperators() []Function {
	return []Function{
		{Name: ".", Usage: "struct.field", bindNode: (*Scope).bindField, Doc: "A field of a struct. A column whose own name has the dot wins."},
		{
			Name: "[]", Usage: "list[n], map[key]", bindNode: (*Scope).bindSubscript,
			Doc: "Item n, from 1, or from the end if negative; or the value of a key. Null if there is none.", Example: "string_split('a,b', ',')[-1]",
		},
	}
}

func listFunctions() []Function {
	return []Function{
		{
			Name: "string_split", Aliases: []string{"str_split"}, Usage: "string_split(text, separator)", Takes: []Param{Text, Text}, Returns: arrow.ListOf(textType), Bind: bindSplit,
			Doc: "The list of the parts. An empty separator gives the characters.", Example: "string_split('a,b', ',')",
		},
		{
			Name: "list_contains", Usage: "list_contains(list, x)", Takes: []Param{List, Any}, bindNode: (*Scope).bindListContains,
			Doc: "Whether an item equals x.", Example: "list_contains(string_split('a,b', ','), 'b')",
		},
		{
			Name: "array_to_string", Usage: "array_to_string(list, separator)", Takes: []Param{List, Text}, Returns: textType, Loop: joinItems,
			Doc: "The items as one text, leaving out nulls; null if all are.", Example: "array_to_string(string_split('a,b', ','), '+')",
		},
	}
}

func isList(t arrow.DataType) bool {
	_, ok := vec.StorageType(t).(arrow.ListLikeType)
	return ok
}

// itemType is that of the items of a list, or of the keys of a map.
func itemType(list arrow.DataType) arrow.DataType {
	if m, ok := vec.StorageType(list).(*arrow.MapType); ok {
		return vec.ValueType(m.KeyType())
	}
	return vec.ValueType(vec.StorageType(list).(arrow.ListLikeType).Elem())
}

// nestedLoop is Scope.loop for a first argument that is nested, and so dear to
// copy: it keeps its Index, and its nulls are the loop's to mind.
func (s *Scope) nestedLoop(n *Node, t arrow.DataType, loop Loop, args ...*Expr) *Expr {
	return s.computed(n, t, args, func(f *frame) (*vec.Vector, error) {
		nested, err := f.eval(args[0])
		in := &Input{Arena: f.arena, Rows: f.rows, Args: []*vec.Vector{nested, nil}}
		if err == nil && len(args) > 1 {
			in.Args[1], err = f.flat(args[1])
		}
		if err != nil {
			return nil, err
		}
		if nested.Size == 0 {
			return vec.Nulls(f.arena, t, f.rows), nil
		}
		in.Null = nested.NullRows(f.arena)
		if len(args) > 1 {
			in.Null = arith.Or(f.arena, in.Null, in.Args[1].Null)
		}
		v, err := loop(in)
		if err != nil {
			return nil, n.locate(err)
		}
		return WithNulls(f.arena, v, in.Null), nil
	})
}

func (s *Scope) bindField(n *Node, want plan.Form) *Expr {
	name, isName := dottedName(n)
	if _, isColumn := s.Column(n); isColumn || isName && !s.startsWithColumn(n) {
		column := n.AsColumn(name)
		column.mark = n.start
		return s.bindColumn(column, want)
	}
	if field, found := s.node.Inputs[0].Schema.FindField(name); found && isName && s.onlyField == nil {
		s.onlyField = &field
		defer func() { s.onlyField = nil }()
	}
	return s.field(n, s.bind(n.Args[0], plan.AsText), n.Args[1])
}

// startsWithColumn reports whether a.b.c, a.b or a is a column.
func (s *Scope) startsWithColumn(n *Node) bool {
	_, isColumn := s.Column(n)
	return isColumn || n.IsCall(".") && s.startsWithColumn(n.Args[0])
}

func (s *Scope) field(n *Node, x *Expr, name *Node) *Expr {
	if isNull(x) {
		return x
	}
	if vec.StorageType(x.Type).ID() == arrow.MAP {
		return s.valueOfKey(n, x, name)
	}
	t, isStruct := vec.StorageType(x.Type).(*arrow.StructType)
	if !isStruct {
		return s.fail(name.Errorf("%s has the type %s, and so no field %s; text goes in single quotes", x.description(), cast.TypeName(x.Type), fault.Quote(name.Text)))
	}
	names := make([]string, t.NumFields())
	for i, field := range t.Fields() {
		names[i] = field.Name
	}
	i, err := columns.NewFinder(names).One(name.Text)
	if err != nil {
		return s.fail(name.Errorf("%s has no field %s; its fields are %s", x.description(), fault.Quote(name.Text), columns.List(names)))
	}
	return s.nestedLoop(n, vec.ValueType(t.Field(i).Type), func(in *Input) (*vec.Vector, error) {
		v := in.Args[0]
		field := items.Storage(v).(*array.Struct).Field(i)
		if v.Index != nil {
			return vec.TakeArrow(in.Arena, field, v.Index), nil
		}
		return vec.FromArrow(in.Arena, field), nil
	}, x)
}

func (s *Scope) bindSubscript(n *Node, _ plan.Form) *Expr {
	x := s.bind(n.Args[0], plan.AsText)
	switch id := vec.StorageType(x.Type).ID(); {
	case id == arrow.MAP:
		return s.valueOfKey(n, x, n.Args[1])
	case id == arrow.STRUCT && n.Args[1].Kind == TextNode, isNull(x):
		return s.field(n, x, n.Args[1])
	case !isList(x.Type):
		return s.fail(n.Errorf("%s has the type %s, and so no items; use substr or split_part on text", x.description(), cast.TypeName(x.Type)))
	}
	return s.nestedLoop(n, itemType(x.Type), func(in *Input) (*vec.Vector, error) {
		v, lists, chosen := in.Args[0], items.Storage(in.Args[0]).(array.ListLike), mem.Filled[int32](in.Arena, in.Rows, -1)
		for row, position := range vec.Values[int64](in.Args[1]) {
			if in.IsNull(row) {
				continue
			}
			from, to := lists.ValueOffsets(v.At(row))
			at := from + bounded(position) - 1
			if position < 0 {
				at = to + bounded(position)
			}
			if at >= from && at < to {
				chosen[row] = int32(at)
			}
		}
		if v.Items != nil {
			return v.Items.Take(in.Arena, chosen, true), nil
		}
		return vec.TakeArrow(in.Arena, lists.ListValues(), chosen), nil
	}, x, s.bindParam(n, n.Args[1], Integer))
}

func (s *Scope) listLength(n *Node, list *Expr) *Expr {
	return s.nestedLoop(n, intType, func(in *Input) (*vec.Vector, error) {
		v, lists, out := in.Args[0], items.Storage(in.Args[0]).(array.ListLike), mem.Make[int64](in.Arena, in.Rows)
		for row := range out {
			from, to := lists.ValueOffsets(max(v.At(row), 0))
			out[row] = to - from
		}
		return vec.Of(intType, out, nil), nil
	}, list)
}

// A search finds, in each list, the first slot whose item or key equals a value, or -1.
type search func(in *Input) (lists *items.Lists, slots []int32, err error)

// bindSearch binds the value to look for in list.
func (s *Scope) bindSearch(n *Node, list *Expr, sought *Node) (*Expr, search) {
	want := plan.Typed
	if vec.IsString(itemType(list.Type)) {
		want = plan.AsText
	}
	args := []*Expr{s.null(list.node, itemType(list.Type)), s.bind(sought, want)}
	t := comparableType(s.unify(n, args))
	x, equal := s.convert(args[1], t), equalLoop(t)
	return x, func(in *Input) (*items.Lists, []int32, error) {
		a, lists := in.Arena, items.Splitter{}.Of(in.Arena, in.Args[0])
		parents := lists.Parents(a)
		all, err := cast.Exact(a, lists.Items[0], t)
		if err != nil {
			return nil, nil, amongRows(err, parents)
		}
		all, same := all.Flat(a), mem.Make[bool](a, len(parents))
		if x.constant != nil {
			equal(same, all, repeated(a, x.constant, len(parents)))
		} else {
			equal(same, all, in.Args[1].Take(a, parents, false).Flat(a))
		}
		slots := mem.Filled[int32](a, in.Rows, -1)
		for _, slot := range slices.Backward(vec.Where(a, arith.AndNot(a, same, all.Null), true)) {
			slots[parents[slot]] = slot
		}
		return lists, slots, nil
	}
}

func (s *Scope) bindListContains(n *Node, _ plan.Form) *Expr {
	return s.listContains(n, s.bindParam(n, n.Args[0], List))
}

func (s *Scope) listContains(n *Node, list *Expr) *Expr {
	x, find := s.bindSearch(n, list, n.Args[1])
	return s.nestedLoop(n, boolType, func(in *Input) (*vec.Vector, error) {
		_, slots, err := find(in)
		out := mem.Make[bool](in.Arena, len(slots))
		for row, slot := range slots {
			out[row] = slot >= 0
		}
		return bools(out), err
	}, list, x)
}

func (s *Scope) valueOfKey(n *Node, m *Expr, key *Node) *Expr {
	x, find := s.bindSearch(n, m, key)
	return s.nestedLoop(n, vec.ValueType(vec.StorageType(m.Type).(*arrow.MapType).ItemType()), func(in *Input) (*vec.Vector, error) {
		lists, slots, err := find(in)
		if err != nil {
			return nil, err
		}
		return lists.Items[1].Take(in.Arena, slots, true), nil
	}, m, x)
}

func joinItems(in *Input) (*vec.Vector, error) {
	a, lists := in.Arena, items.Splitter{}.Of(in.Arena, in.Args[0])
	text, separators := format.Text(a, lists.Items[0]).Flat(a), in.Args[1]
	size := text.TextSize()
	for row := range in.Rows {
		size += int(lists.Len(row)) * len(separators.Text(row))
	}
	w, null := newWriter(in, size), mem.Make[bool](a, in.Rows)
	for row := range in.Rows {
		separator, written := separators.Text(row)[:0], false
		for slot := int(lists.Offsets[row]); slot < int(lists.Offsets[row+1]); slot++ {
			if text.Null == nil || !text.Null[slot] {
				w.write(separator)
				w.write(text.Text(slot))
				separator, written = separators.Text(row), true
			}
		}
		w.end(row)
		null[row] = !written && lists.Count(row) > 0
	}
	w.v.Null = null
	return w.v, nil
}

func bindSplit(c *Call) error {
	return c.compiled(1, func(separator string) (Loop, error) {
		splitter := items.Splitter{Separator: []byte(separator)}
		if separator == "" {
			splitter.Pattern = regex.MustCompile("")
		}
		return func(in *Input) (*vec.Vector, error) {
			a, lists := in.Arena, splitter.Of(in.Arena, in.Args[0])
			parts := lists.Items[0]
			// The arena has the buffers, so nothing has to release the array. The offsets of a clone are one slice.
			packed := parts.Clone(a)
			buffer := func(offsets []int32) *memory.Buffer { return memory.NewBufferBytes(mem.Cast[byte](offsets)) }
			child := array.NewData(textType, packed.Size, []*memory.Buffer{nil, buffer(packed.Starts[:packed.Size+1]), memory.NewBufferBytes(packed.Data)}, nil, 0, 0)
			data := array.NewData(c.Returns, in.Rows, []*memory.Buffer{nil, buffer(lists.Offsets)}, []arrow.ArrayData{child}, 0, 0)
			return &vec.Vector{Type: c.Returns, Size: in.Rows, Nested: array.MakeFromData(data), Items: parts}, nil
		}, nil
	})
}
