package e2e_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A trait is something that a column can be used for.
type trait int

const (
	key trait = 1 << iota
	ordered
	number
	// heading values sort by their digits.
	heading
	// printable values are written alike by swivel and DuckDB.
	printable
	// whole numbers and fractions each have a type in common.
	whole
	fraction
	// typedOnly kinds have no spelling in CSV.
	typedOnly
	// opaque kinds are not compared through CSV output.
	opaque
)

// A kind is a sort of column. Its values are text that DuckDB casts to sqlType.
type kind struct {
	name, sqlType string
	traits        trait
	value         func(r *rand.Rand) string
}

var awkward = []string{"", " ", " lead", "trail ", "a,b", "a;b", "a|b", "tab\there", `5" pipe`, `"quoted"`, "two\nlines", "cr\r\nlf", `back\`, "it's", "Zoë", "日本語", "🙂", "=sum", "#hash", "NA", "null"}

func word(r *rand.Rand) string {
	if r.IntN(4) == 0 {
		return oneOf(r, awkward...)
	}
	return strings.Repeat("x", oneOf(r, 0, 0, 3, 7, 14, 40)) + "w" + strconv.FormatInt(r.Int64N(1<<r.IntN(30)+1), 36)
}

func integers(least, most int64) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return strconv.FormatInt(oneOf(r, least, most, least+r.Int64N(most-least), least+r.Int64N(most-least)), 10)
	}
}

func moments(layout string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return time.UnixMicro(r.Int64N(6e15) - 2e15).In(time.FixedZone("", 2*60*60)).Format(layout)
	}
}

func items(r *rand.Rand, separator string, choices ...string) string {
	return strings.Join(each(make([]int, r.IntN(5)), func(int) string { return oneOf(r, choices...) }), separator)
}

func tags(r *rand.Rand) string {
	return items(r, ";", "", "red", " green", "blue ", "a,b", "é", "x::y", " ")
}

var kinds = []kind{
	{"small", "BIGINT", key | ordered | number | heading | printable | whole | fraction, integers(-3, 12)},
	{"count", "BIGINT", key | ordered | number | printable | whole | fraction, integers(-1e5, 1e9)},
	{"huge", "BIGINT", key | ordered | number | printable | whole, func(r *rand.Rand) string {
		return fmt.Sprint(oneOf(r, math.MaxInt64, math.MinInt64, 1<<53+1, int64(r.Uint64())))
	}},
	{"money", "DECIMAL(18,2)", key | ordered | number | printable | fraction, func(r *rand.Rand) string {
		return fmt.Sprintf("%s%d.%02d", oneOf(r, "", "", "-"), 1+r.IntN(5000), r.IntN(100))
	}},
	{"precise", "DECIMAL(30,6)", key | ordered | number | printable | fraction, func(r *rand.Rand) string {
		return fmt.Sprintf("%s%d.%06d", oneOf(r, "", "-"), 1e17+r.Int64N(1e18), r.IntN(1e6))
	}},
	{"ratio", "DOUBLE", key | ordered | number, func(r *rand.Rand) string {
		return strconv.FormatFloat(r.Float64()*oneOf(r, 1e-9, 1, 1e7), 'g', -1, 64)
	}},
	{"flag", "BOOLEAN", key | ordered | printable, func(r *rand.Rand) string { return oneOf(r, "true", "false") }},
	{"day", "DATE", key | ordered | printable, moments(time.DateOnly)},
	{"month", "DATE", key | ordered | heading | printable, func(r *rand.Rand) string { return fmt.Sprintf("2024-%02d-01", 1+r.IntN(12)) }},
	{"stamp", "TIMESTAMP", key | ordered, moments("2006-01-02T15:04:05.999999")},
	{"instant", "TIMESTAMPTZ", key | ordered, moments("2006-01-02T15:04:05.999-07:00")},
	{"week", "VARCHAR", key | ordered | heading | printable, func(r *rand.Rand) string { return fmt.Sprint("wk", 1+r.IntN(14)) }},
	{"label", "VARCHAR", key | ordered | printable, word},
	{"code", "VARCHAR", key | printable, func(r *rand.Rand) string {
		return fmt.Sprintf(oneOf(r, "%05d", "%d", "+%d", "%d.10", "%d.1"), r.IntN(30))
	}},
	{"tags", "VARCHAR", key | printable, tags},
	{"notes", "VARCHAR", key | printable, tags},
	{"tiny", "TINYINT", key | ordered | number | printable | whole | typedOnly, integers(math.MinInt8, math.MaxInt8)},
	{"short", "USMALLINT", key | ordered | number | printable | whole | typedOnly, integers(0, math.MaxUint16)},
	{"medium", "INTEGER", key | ordered | number | printable | whole | fraction | typedOnly, integers(math.MinInt32, math.MaxInt32)},
	{"unsigned", "UBIGINT", key | ordered | number | printable | whole | typedOnly, func(r *rand.Rand) string { return fmt.Sprint(r.Uint64() >> r.IntN(3)) }},
	{"single", "FLOAT", key | ordered | number | typedOnly, func(r *rand.Rand) string { return fmt.Sprint(float32(r.IntN(4000)-2000) / 8) }},
	{"special", "DOUBLE", key | ordered | typedOnly, func(r *rand.Rand) string { return oneOf(r, "NaN", "Inf", "-Inf", "0", "1e300", "5e-324") }},
	{"clock", "TIME", key | ordered | typedOnly, moments("15:04:05.999999")},
	{"bytes", "BLOB", key | ordered | typedOnly | opaque, func(r *rand.Rand) string { return items(r, "", `\x00`, `\xFF`, "a") }},
	{"numbers", "INTEGER[]", typedOnly | opaque, func(r *rand.Rand) string { return "[" + items(r, ",", "1", "-7", "NULL", "400") + "]" }},
	{"pair", "STRUCT(a INTEGER, b VARCHAR[])", typedOnly | opaque, func(r *rand.Rand) string {
		return fmt.Sprintf("{a: %s, b: [%s]}", oneOf(r, "1", "NULL"), items(r, ",", "p", "NULL"))
	}},
	{"lookup", "MAP(VARCHAR, INTEGER)", typedOnly | opaque, func(r *rand.Rand) string { return oneOf(r, "{}", "{a=1}", "{b=NULL, a=2}") }},
}

// A column has nil for a null.
type column struct {
	kind
	cells []*string
}

func (c column) is(t trait) bool { return c.traits&t == t }

// A sample is a random table. Its first column, id, numbers the rows.
type sample struct {
	*rand.Rand
	columns []column
	typed   bool
}

func newSample(r *rand.Rand, rows int, typed bool) *sample {
	id := column{kind: kind{name: "id", sqlType: "BIGINT", traits: key | printable}}
	for row := range rows {
		id.cells = append(id.cells, new(strconv.Itoa(row+1)))
	}
	s := &sample{r, []column{id}, typed}
	for _, k := range kinds {
		if !typed && k.traits&typedOnly != 0 {
			continue
		}
		pool := each(make([]int, oneOf(r, 1, 3, 20, rows)), func(int) *string { return new(k.value(r)) })
		nulls, skewed, c := oneOf(r, 0, 0, 0.05, 0.6), sometimes(r), column{k, make([]*string, rows)}
		for row := range c.cells {
			c.cells[row] = oneOf(r, pool...)
			if skewed && r.IntN(10) > 0 {
				c.cells[row] = pool[0]
			}
			if row > 0 && r.Float64() < nulls {
				c.cells[row] = nil
			}
		}
		// In CSV it takes a word to make a column text.
		if k.sqlType == "VARCHAR" && !c.is(heading) {
			c.cells[r.IntN(rows)] = new("word")
		}
		s.columns = append(s.columns, c)
	}
	return s
}

func (s *sample) rows() int { return len(s.columns[0].cells) }

func (s *sample) named(name string) column {
	return s.columns[slices.IndexFunc(s.columns, func(c column) bool { return c.name == name })]
}

// choose returns from least to most columns that have the traits and are not taken.
func (s *sample) choose(least, most int, traits trait, taken ...column) (chosen []column) {
	count := least + s.IntN(most-least+1)
	for _, i := range s.Perm(len(s.columns)) {
		if c := s.columns[i]; len(chosen) < count && c.is(traits) && !slices.Contains(names(taken), c.name) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func (s *sample) one(traits trait, taken ...column) column {
	return s.choose(1, 1, traits, taken...)[0]
}

func names(columns []column) []string { return each(columns, func(c column) string { return c.name }) }

func list(columns []column) string { return strings.Join(names(columns), ",") }

func (s *sample) csv(delimiter, lineEnd string, quoteAll bool) string {
	var text strings.Builder
	text.WriteString(strings.Join(names(s.columns), delimiter) + lineEnd)
	for row := range s.rows() {
		text.WriteString(strings.Join(each(s.columns, func(c column) string {
			cell := c.cells[row]
			if cell == nil {
				return ""
			}
			if quoteAll || *cell == "" || strings.ContainsAny(*cell, delimiter+"\"\r\n") {
				return `"` + strings.ReplaceAll(*cell, `"`, `""`) + `"`
			}
			return *cell
		}), delimiter) + lineEnd)
	}
	return text.String()
}
