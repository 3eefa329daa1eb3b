// Package meta holds the parts of Parquet's footer and page headers that swivel
// uses. Field ids and codes are those of the format's parquet.thrift.
package meta

import "github.com/swivel-etl/swivel/io/parquet/internal/thrift"

// A Physical type says how values are stored.
type Physical int

// The physical types. Group marks an element that has children instead.
const (
	Group Physical = iota - 1
	Boolean
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedBytes
)

// A Repetition says how often a field occurs in its parent.
type Repetition int

// The repetitions.
const (
	Required Repetition = iota
	Optional
	Repeated
)

// A Meaning is the kind of a logical type.
type Meaning int

// The meanings, by their field ids. Interval exists only as a converted type.
const (
	Bare Meaning = iota
	String
	Map
	List
	Enum
	Decimal
	Date
	Time
	Timestamp
	Interval
	Integer
	Null
	JSON
	BSON
	UUID
	Float16
	Variant
	Geometry
	Geography
)

// A Unit is the unit of a time or timestamp.
type Unit int

// The units, by their field ids.
const (
	Millis Unit = iota + 1
	Micros
	Nanos
)

// A Logical type says what stored values mean.
type Logical struct {
	Meaning          Meaning
	Precision, Scale int
	Unit             Unit
	UTC              bool
	Bits             int
	Signed           bool
	// Details is the encoded struct of a Variant, Geometry or Geography.
	Details string
}

// converted lists the older annotations by their codes.
var converted = [...]Logical{
	0: {Meaning: String}, 1: {Meaning: Map}, mapKeyValue: {Meaning: Map}, 3: {Meaning: List},
	4: {Meaning: Enum}, 5: {Meaning: Decimal}, 6: {Meaning: Date},
	7: {Meaning: Time, Unit: Millis}, 8: {Meaning: Time, Unit: Micros},
	9: {Meaning: Timestamp, Unit: Millis, UTC: true}, 10: {Meaning: Timestamp, Unit: Micros, UTC: true},
	11: {Meaning: Integer, Bits: 8}, 12: {Meaning: Integer, Bits: 16},
	13: {Meaning: Integer, Bits: 32}, 14: {Meaning: Integer, Bits: 64},
	15: {Meaning: Integer, Bits: 8, Signed: true}, 16: {Meaning: Integer, Bits: 16, Signed: true},
	17: {Meaning: Integer, Bits: 32, Signed: true}, 18: {Meaning: Integer, Bits: 64, Signed: true},
	19: {Meaning: JSON}, 20: {Meaning: BSON}, 21: {Meaning: Interval},
}

// mapKeyValue belongs on the pairs of a map, but some writers put it on the map.
const mapKeyValue = 2

// An Element is a node of the schema, which is stored depth first.
type Element struct {
	Name       string
	Physical   Physical
	Length     int // of FixedBytes
	Repetition Repetition
	Children   int
	Logical    Logical
	FieldID    int // or -1
}

func readElement(r *thrift.Reader) Element {
	e := Element{Physical: Group, FieldID: -1}
	var old Logical
	var precision, scale int
	for id := range r.Struct() {
		switch id {
		case 1:
			e.Physical = Physical(r.Int())
		case 2:
			e.Length = r.Int()
		case 3:
			e.Repetition = Repetition(r.Int())
		case 4:
			e.Name = string(r.Bytes())
		case 5:
			e.Children = r.Int()
		case 6:
			if code := r.Int(); code >= 0 && code < len(converted) {
				old = converted[code]
			}
		case 7:
			scale = r.Int()
		case 8:
			precision = r.Int()
		case 9:
			e.FieldID = r.Int()
		case 10:
			e.Logical = readLogical(r)
		}
	}
	if e.Logical.Meaning == Bare {
		e.Logical = old
		if old.Meaning == Decimal {
			e.Logical.Precision, e.Logical.Scale = precision, scale
		}
	}
	if e.Children > 0 {
		e.Physical = Group
	}
	return e
}

// readLogical gives Bare for a type that is newer than this package.
func readLogical(r *thrift.Reader) (l Logical) {
	for meaning := range r.Struct() {
		if meaning < 0 || Meaning(meaning) > Geography {
			continue
		}
		l.Meaning = Meaning(meaning)
		start, temporal := r.Offset(), l.Meaning == Time || l.Meaning == Timestamp
		for id := range r.Struct() {
			switch {
			case l.Meaning == Decimal && id == 1:
				l.Scale = r.Int()
			case l.Meaning == Decimal && id == 2:
				l.Precision = r.Int()
			case l.Meaning == Integer && id == 1:
				l.Bits = r.Int()
			case l.Meaning == Integer && id == 2:
				l.Signed = r.Bool()
			case temporal && id == 1:
				l.UTC = r.Bool()
			case temporal && id == 2:
				for unit := range r.Struct() {
					l.Unit = Unit(unit)
				}
			}
		}
		if l.Meaning >= Variant {
			l.Details = string(r.Since(start))
		}
	}
	return l
}

func (e Element) write(w *thrift.Writer, root bool) {
	w.Begin(thrift.Element)
	if e.Physical != Group {
		w.I32(1, int(e.Physical))
	}
	if e.Physical == FixedBytes {
		w.I32(2, e.Length)
	}
	if !root {
		w.I32(3, int(e.Repetition))
	}
	w.String(4, e.Name)
	if e.Physical == Group {
		w.I32(5, e.Children)
	}
	e.Logical.writeConverted(w)
	if e.FieldID >= 0 {
		w.I32(9, e.FieldID)
	}
	if e.Logical.Meaning != Bare && e.Logical.Meaning != Interval {
		e.Logical.write(w)
	}
	w.End()
}

// writeConverted serves older readers. The format asks that local times get
// the same converted types as those in UTC.
func (l Logical) writeConverted(w *thrift.Writer) {
	old := Logical{Meaning: l.Meaning, Unit: l.Unit, UTC: l.Meaning == Timestamp, Bits: l.Bits, Signed: l.Signed}
	for code := range converted {
		if converted[code] == old {
			w.I32(6, code)
			break
		}
	}
	if l.Meaning == Decimal {
		w.I32(7, l.Scale)
		w.I32(8, l.Precision)
	}
}

func (l Logical) write(w *thrift.Writer) {
	w.Begin(10)
	defer w.End()
	if l.Details != "" {
		w.Encoded(int(l.Meaning), thrift.Struct, []byte(l.Details))
		return
	}
	w.Begin(int(l.Meaning))
	defer w.End()
	switch l.Meaning {
	case Decimal:
		w.I32(1, l.Scale)
		w.I32(2, l.Precision)
	case Integer:
		w.Byte(1, byte(l.Bits))
		w.Bool(2, l.Signed)
	case Time, Timestamp:
		w.Bool(1, l.UTC)
		w.Begin(2)
		w.Empty(int(l.Unit))
		w.End()
	}
}
