package e2e_test

import (
	"fmt"
	"slices"
	"strings"
)

// posers make up a question each. Their queries spell out what swivel chooses
// and SQL leaves open: the order of rows, and that no null drops one.
var posers = []func(*sample) question{
	poseConvert, poseSelect, poseFilter, poseFilter, poseExplode, poseExplode, poseExplodeNested, poseUnpivot, poseUnpivot, posePattern,
	poseGroup, poseGroup, poseGroup, poseDistinct, poseSplit, poseSplit, posePivot, posePivot, posePivot, posePivotValues, poseVisitors, poseRoundTrip,
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func quoted(columns []column) []string { return each(columns, column.sql) }

func (c column) sql() string { return `"` + c.name + `"` }

func commas(parts ...[]string) string { return strings.Join(slices.Concat(parts...), ", ") }

// option adds args to the command line now and then, and says whether it did.
func (q *question) option(s *sample, args ...string) bool {
	if !sometimes(s.Rand) {
		return false
	}
	q.args = append(q.args, args...)
	return true
}

func (q *question) columns(flag string, columns []column) {
	if len(columns) > 0 {
		q.args = append(q.args, flag, list(columns))
	}
}

// inOrder returns columns in the order of the table.
func (s *sample) inOrder(columns ...[]column) []column {
	chosen := names(slices.Concat(columns...))
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !slices.Contains(chosen, c.name) })
}

func poseConvert(s *sample) question {
	q := question{args: words("convert"), query: "SELECT " + commas(quoted(s.columns)) + " FROM t ORDER BY id"}
	if s.typed && sometimes(s.Rand) {
		rows := s.IntN(s.rows() + 3)
		q.args, q.query = words(fmt.Sprint("head -n ", rows)), fmt.Sprint(q.query, " LIMIT ", rows)
	}
	return q
}

func poseSelect(s *sample) question {
	cast := s.named("count")
	chosen := s.choose(2, 6, 0, cast)
	to := oneOf(s.Rand, [2]string{"int32", "INTEGER"}, [2]string{"float64", "DOUBLE"}, [2]string{"text", "VARCHAR"}, [2]string{"decimal(20,3)", "DECIMAL(20,3)"})
	return question{
		args:  words(fmt.Sprintf("select -c %s,count --rename %s=renamed --cast count=%s", list(chosen), chosen[0].name, to[0])),
		query: fmt.Sprintf("SELECT %s AS renamed, %s, count::%s AS count FROM t ORDER BY t.id", chosen[0].sql(), commas(quoted(chosen[1:])), to[1]),
	}
}

func poseFilter(s *sample) question {
	shown := s.inOrder(s.columns[:1], s.choose(1, 4, 0))
	q, conditions := question{args: words("filter")}, []string{}
	for _, c := range s.choose(1, 2, ordered, s.named("label"), s.columns[len(s.columns)-1]) {
		op, value := oneOf(s.Rand, "=", "!=", "<", "<=", ">", ">="), oneOf(s.Rand, c.cells...)
		if c.is(opaque) || value == nil {
			op = oneOf(s.Rand, "is null", "is not null")
			q.args, conditions = append(q.args, "--where", c.name+" "+op), append(conditions, c.sql()+" "+op)
		} else if sometimes(s.Rand) {
			q.args = append(q.args, "--where", fmt.Sprintf("%s in %s,%s", c.name, *value, *c.cells[0]))
			conditions = append(conditions, fmt.Sprintf("%s IN (%s, %s)", c.sql(), literal(*value), literal(*c.cells[0])))
		} else {
			q.args, conditions = append(q.args, "--where", c.name+" "+op+" "+*value), append(conditions, c.sql()+op+literal(*value))
		}
	}
	if pattern := oneOf(s.Rand, "^x+w", `[^a-z]`, "^$|a$"); q.option(s, "--where", "label ~ "+pattern) {
		conditions = append(conditions, "regexp_matches(label, "+literal(pattern)+")")
	}
	q.args = append(q.args, "then", "select", "-c", list(shown))
	q.query = fmt.Sprintf("SELECT %s FROM t WHERE %s ORDER BY id", commas(quoted(shown)), strings.Join(conditions, " AND "))
	return q
}

func poseExplode(s *sample) question {
	exploded := []column{s.named("tags"), s.named("notes")}[:1+s.IntN(2)]
	shown := s.inOrder(s.choose(1, 4, 0), exploded)
	separator, split := oneOf(s.Rand, ";", ";", "::", "é"), "string_split"
	q := question{args: words("explode --select " + list(shown) + " -c " + list(exploded))}
	if q.option(s, "--regex") {
		separator, split = "[;:]+", "string_split_regex"
	}
	q.args = append(q.args, "--sep", separator)
	item, filled := "%s(%s, %s)[nth]", []string{}
	if q.option(s, "--trim") {
		item = "trim(" + item + ")"
	}
	fields, lengths := quoted(shown), []string{"1"}
	for _, c := range exploded {
		value := fmt.Sprintf(item, split, "t."+c.name, literal(separator))
		fields[slices.Index(names(shown), c.name)], filled = value+" AS "+c.name, append(filled, value+" <> ''")
		lengths = append(lengths, fmt.Sprintf("len(%s(%s, %s))", split, c.name, literal(separator)))
	}
	if len(exploded) > 1 {
		q.args = append(q.args, "--pad")
	}
	if q.option(s, "--position", "nth") {
		fields = append(fields, "nth")
	}
	if !q.option(s, "--drop-empty") {
		filled = []string{"true"}
	}
	q.query = fmt.Sprintf("SELECT %s FROM (SELECT *, unnest(generate_series(1, greatest(%s))) AS nth FROM t) t WHERE %s ORDER BY t.id, nth",
		commas(fields), commas(lengths), strings.Join(filled, " OR "))
	// A row without items has no position.
	if slices.Contains(fields, "nth") {
		q.query = strings.Replace(q.query, ", nth FROM", ", CASE WHEN coalesce("+commas(each(exploded, func(c column) string { return "t." + c.name }))+") IS NOT NULL THEN nth END AS nth FROM", 1)
	}
	return q
}

func poseExplodeNested(s *sample) question {
	const rows = " FROM (SELECT *, unnest(generate_series(1, greatest(1, %s::BIGINT))) AS nth FROM t) ORDER BY id, nth"
	switch {
	case !s.typed:
		return poseExplode(s)
	case sometimes(s.Rand):
		return question{
			args:  words("explode --select id,lookup,pair -c lookup"),
			query: "SELECT id, map_keys(lookup)[nth] AS lookup_key, map_values(lookup)[nth] AS lookup_value, pair" + fmt.Sprintf(rows, "cardinality(lookup)"),
		}
	}
	return question{args: words("explode --select id,numbers,lookup -c numbers --as item"), query: "SELECT id, numbers[nth] AS item, lookup" + fmt.Sprintf(rows, "len(numbers)")}
}

func poseUnpivot(s *sample) question {
	q := question{args: words("unpivot")}
	var chosen []column
	var common string
	switch s.IntN(4) {
	case 0:
		chosen, common = s.choose(1, 5, whole), "HUGEINT"
	case 1:
		chosen, common = s.choose(1, 5, fraction), "DECIMAL(38,6)"
	case 2:
		chosen, common = []column{s.named("month"), s.named("day")}, "DATE"
	default:
		chosen, common = append(s.choose(1, 4, printable, s.named("label")), s.named("label")), "VARCHAR"
		if s.typed {
			q.args = append(q.args, "--as-text")
		}
	}
	kept := s.choose(1, 3, 0, chosen...)
	q.columns("-c", chosen)
	q.columns("--keep", kept)
	fields, condition := quoted(kept), "true"
	if !q.option(s, "--no-name-col") {
		fields = append(fields, "name")
	}
	fields = append(fields, "value")
	if q.option(s, "--row-number", "origin") {
		fields = append(fields, "id AS origin")
	}
	if q.option(s, "--position", "nth") {
		fields = append(fields, "nth")
	}
	if q.option(s, "--drop-nulls") {
		condition = "value IS NOT NULL"
	}
	var parts []string
	for i, c := range chosen {
		parts = append(parts, fmt.Sprintf("SELECT *, %s AS name, %s::%s AS value, %d AS nth FROM t", literal(c.name), c.sql(), common, i+1))
	}
	q.query = fmt.Sprintf("SELECT %s FROM (%s) WHERE %s ORDER BY id, nth", commas(fields), strings.Join(parts, " UNION ALL "), condition)
	return q
}

func posePattern(s *sample) question {
	q := question{args: words(`select -c id,small,money,count,day --rename small=qty_a --rename money=price_a --rename count=qty_b --rename day=due_b
		then unpivot --keep id --pattern (?P<value>[a-z]+)_(?P<part>.)`)}
	q.query = `FROM (SELECT id, 'a' AS part, small AS qty, money AS price, NULL::DATE AS due FROM t UNION ALL SELECT id, 'b', count, NULL, day FROM t)`
	if q.option(s, "--drop-nulls") {
		q.query += " WHERE qty IS NOT NULL OR price IS NOT NULL OR due IS NOT NULL"
	}
	q.query += " ORDER BY id, part"
	return q
}

func poseVisitors(s *sample) question {
	c := s.one(key, s.named("tags"))
	return question{
		args: words("explode -c tags --sep ; then distinct --by tags --as n -c " + c.name),
		query: fmt.Sprintf(`SELECT parts[nth] AS tags, count(DISTINCT %s) AS n FROM (SELECT *, string_split(tags, ';') AS parts,
			unnest(generate_series(1, greatest(1, len(string_split(tags, ';'))))) AS nth FROM t) GROUP BY 1 ORDER BY min(id * 100 + nth)`, c.sql()),
	}
}

func poseRoundTrip(s *sample) question {
	chosen := s.choose(1, 4, whole)
	return question{
		args:  words(fmt.Sprintf("unpivot --keep id -c %[1]s then pivot --on name --values value then select -c id,%[1]s", list(chosen))),
		query: "SELECT id, " + commas(quoted(chosen)) + " FROM t ORDER BY id",
	}
}

func poseDistinct(s *sample) question {
	by := s.choose(0, 2, key)
	chosen := s.choose(1, 3, key, by...)
	q := question{args: words("distinct -c " + list(chosen))}
	q.columns("--by", by)
	count := fmt.Sprintf("count(DISTINCT row(%s)) FILTER (%s IS NOT NULL) AS distinct_%s",
		commas(quoted(chosen)), strings.Join(quoted(chosen), " IS NOT NULL AND "), strings.Join(names(chosen), "_"))
	q.query = grouped(by, []string{count})
	return q
}

func grouped(by []column, fields []string) string {
	return fmt.Sprintf("SELECT %s FROM t GROUP BY (%s) ORDER BY min(t.id)", commas(quoted(by), fields), commas(quoted(by)))
}

func poseSplit(s *sample) question {
	by := s.choose(1, 2, key)
	chosen, choice := s.choose(1, 3, key, by...), oneOf(s.Rand, "first", "last", "all", "")
	q := question{args: words(fmt.Sprintf("split --key %s --to OUT=%s --to other.arrow=%s", list(by), list(chosen), s.one(key, by...).name))}
	if choice == "" {
		q.args, choice = q.args[:len(q.args)-2], "first"
		if s.combinations(by) < s.combinations(slices.Concat(by, chosen)) {
			q.refusal = "--on-conflict"
		}
	} else {
		q.args = append(q.args, "--on-conflict", choice)
	}
	q.query = grouped(by, each(chosen, func(c column) string { return fmt.Sprintf("%s(%s ORDER BY id) AS %[2]s", choice, c.sql()) }))
	if choice == "all" {
		q.query = grouped(slices.Concat(by, chosen), nil)
	}
	return q
}

// combinations counts the different rows of some columns.
func (s *sample) combinations(columns []column) int {
	seen := map[string]bool{}
	for row := range s.rows() {
		seen[strings.Join(each(columns, func(c column) string { return c.literal(row) }), ",")] = true
	}
	return len(seen)
}

func (c column) literal(row int) string {
	if c.cells[row] == nil {
		return "NULL"
	}
	return literal(*c.cells[row])
}
