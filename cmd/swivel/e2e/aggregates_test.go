package e2e_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An aggregate is an --agg and its SQL, in which ROWS stands for the condition on rows.
type aggregate struct {
	flag, name, sql string
	// numeric results can take a --fill of digits.
	numeric bool
}

func (a aggregate) over(condition string) string { return strings.ReplaceAll(a.sql, "ROWS", condition) }

var functions = []struct {
	name  string
	needs trait
	sql   string
}{
	{"sum", number, "sum(X) FILTER (ROWS)"},
	{"count", 0, "count(X) FILTER (ROWS)"},
	{"distinct", key, "count(DISTINCT X) FILTER (ROWS)"},
	{"mean", number, "avg(X) FILTER (ROWS)"},
	{"min", ordered, "min(X) FILTER (ROWS)"},
	{"max", ordered, "max(X) FILTER (ROWS)"},
	{"first", 0, "first(X ORDER BY t.id) FILTER (ROWS AND X IS NOT NULL)"},
	{"last", 0, "last(X ORDER BY t.id) FILTER (ROWS AND X IS NOT NULL)"},
	{"median", number, "median(X::DOUBLE) FILTER (ROWS)"},
	{"stddev", number, "stddev_samp(X) FILTER (ROWS)"},
	{"list", printable, "list(X ORDER BY t.id) FILTER (ROWS)"},
	{"join", printable, "string_agg(X::VARCHAR, '; ' ORDER BY t.id) FILTER (ROWS)"},
}

func (s *sample) aggregates(most int) (all []aggregate) {
	for _, i := range s.Perm(len(functions) + 1)[:1+s.IntN(most)] {
		if i == len(functions) {
			all = append(all, aggregate{"count()", "count", "count(*) FILTER (ROWS)", true})
			continue
		}
		f := functions[i]
		c := s.one(f.needs)
		a := aggregate{f.name + "(" + c.name + ")", f.name + "_" + c.name, strings.ReplaceAll(f.sql, "(X", "(t."+c.sql()), f.needs == number}
		a.sql = strings.ReplaceAll(a.sql, " X", " t."+c.sql())
		if f.name == "join" {
			a.flag = "join(" + c.name + ",'; ')"
		}
		if sometimes(s.Rand) {
			a.name = fmt.Sprint("a", i)
			a.flag = a.name + "=" + a.flag
		}
		all = append(all, a)
	}
	return all
}

func poseGroup(s *sample) question {
	q, by := question{args: words("group"), inexact: true}, s.choose(0, 3, key, s.named("count"))
	q.columns("--by", by)
	q.query = grouped(by, each(s.aggregates(6), func(a aggregate) string {
		q.args = append(q.args, "--agg", a.flag)
		return a.over("true") + " AS " + a.name
	}))
	return q
}

// A pivotColumn is a combination of --on values.
type pivotColumn struct {
	name, condition string
	ranks           []int
}

// pivotColumns lists the combinations that occur, as first seen or sorted.
func (s *sample) pivotColumns(q *question, on []column) (all []pivotColumn) {
	seen := map[string]bool{}
	for row := range s.rows() {
		var parts, conditions []string
		var ranks []int
		for _, c := range on {
			part, rank := "null", math.MaxInt
			if cell := c.cells[row]; cell != nil {
				part = *cell
				rank, _ = strconv.Atoi(strings.NewReplacer("wk", "", "2024-", "", "-01", "").Replace(part))
			}
			parts, ranks = append(parts, part), append(ranks, rank)
			conditions = append(conditions, "t."+c.sql()+" IS NOT DISTINCT FROM "+c.literal(row))
		}
		if name := strings.Join(parts, "_"); !seen[name] {
			seen[name], all = true, append(all, pivotColumn{name, strings.Join(conditions, " AND "), ranks})
		}
	}
	if !q.option(s, "--column-order", "first-seen") {
		slices.SortFunc(all, func(x, y pivotColumn) int { return slices.Compare(x.ranks, y.ranks) })
	}
	return all
}

func posePivot(s *sample) question {
	on := s.choose(1, 1+s.IntN(4)/3, heading)
	q := question{args: words("pivot --on " + list(on)), inexact: true}
	by, totals := s.choose(1, 2, key, append(on, s.columns[0])...), q.option(s, "--totals")
	if totals {
		by = s.choose(1, 1, key|printable, on...)
	}
	q.columns("--by", by)
	columns, aggregates, counted := s.pivotColumns(&q, on), s.aggregates(3-len(on)), "true"
	if sometimes(s.Rand) || len(columns) > 40 {
		columns = columns[:1+s.IntN(min(len(columns), 8))]
		s.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		q.args = append(q.args, "--in="+strings.Join(each(columns, func(c pivotColumn) string { return c.name }), ",")+"=last")
		columns[len(columns)-1].name = "last"
		counted = "(" + strings.Join(each(columns, func(c pivotColumn) string { return c.condition }), " OR ") + ")"
	}
	if totals {
		columns = append(columns, pivotColumn{name: "total", condition: counted})
	}
	template, fill := "", false
	if q.option(s, "--name", "{agg} of {on}") {
		template = "{agg} of {on}"
	} else if len(aggregates) > 1 {
		template = "{on}_{agg}"
	}
	if !slices.ContainsFunc(aggregates, func(a aggregate) bool { return !a.numeric }) {
		fill = q.option(s, "--fill=-1")
	}
	var fields []string
	for i, c := range columns {
		for _, a := range aggregates {
			if i == 0 {
				q.args = append(q.args, "--agg", a.flag)
			}
			cell := a.over(c.condition)
			if fill {
				cell = fmt.Sprintf("CASE WHEN bool_or(%s) THEN %s ELSE -1 END", c.condition, cell)
			}
			fields = append(fields, cell+` AS "`+strings.NewReplacer("{on}", c.name, "{agg}", a.name).Replace(cmp.Or(template, "{on}"))+`"`)
		}
	}
	q.query = grouped(by, fields)
	if totals {
		q.query = fmt.Sprintf("SELECT if(grouping(t.%[1]s) = 1, 'total', t.%[1]s::VARCHAR) AS %[1]s, %[2]s FROM t GROUP BY ROLLUP (t.%[1]s) ORDER BY grouping(t.%[1]s), min(t.id)", by[0].sql(), commas(fields))
	}
	return q
}

func posePivotValues(s *sample) question {
	on := s.one(heading)
	by := oneOf(s.Rand, s.columns[:1], s.choose(1, 3, key, on))
	values := s.choose(1, 2, 0, append([]column{on}, by...)...)
	q := question{args: words(fmt.Sprintf("pivot --select %s,%s,%s --on %[2]s --values %[3]s", list(by), on.name, list(values)))}
	if s.combinations(append([]column{on}, by...)) < s.rows() {
		q.refusal = "--agg"
	}
	var fields []string
	for _, c := range s.pivotColumns(&q, []column{on}) {
		for _, v := range values {
			name := c.name
			if len(values) > 1 {
				name += "_" + v.name
			}
			fields = append(fields, fmt.Sprintf(`first(t.%s) FILTER (%s) AS "%s"`, v.sql(), c.condition, name))
		}
	}
	q.query = grouped(by, fields)
	return q
}
