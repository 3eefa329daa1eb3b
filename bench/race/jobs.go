package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A job is one task in the language of each tool.
type job struct {
	// swivel is the command's arguments, without input and output.
	swivel string
	// sql and polars hold each idiom that may be the peer's best. The last lines
	// of one are a query or a frame for each output, and any before them prepare.
	// The input is {t} in SQL and t in Python, where c is pl.col. Its path is
	// {path}, and further inputs are {1}, {2}... in all three.
	sql, polars []string
	parseDates  bool
	// compression is that of Parquet, if not Snappy. partitionBy makes the output a folder.
	compression, partitionBy string
	equivalence
}

func newJob(swivel, sql, polars string) job {
	return job{swivel: swivel, sql: []string{sql}, polars: []string{polars}}
}

func (j job) orSQL(idiom string) job {
	j.sql = append(slices.Clone(j.sql), idiom)
	return j
}

func (j job) orPolars(idiom string) job {
	j.polars = append(slices.Clone(j.polars), idiom)
	return j
}

// withInput returns j with the further input at path in place of placeholder.
func (j job) withInput(placeholder, path string) job {
	replaced := func(idioms []string, scan string) (all []string) {
		for _, idiom := range idioms {
			all = append(all, strings.ReplaceAll(idiom, placeholder, scan))
		}
		return all
	}
	j.swivel = strings.ReplaceAll(j.swivel, placeholder, `"`+strings.ReplaceAll(path, `"`, `""`)+`"`)
	j.sql, j.polars = replaced(j.sql, sqlScan(path)), replaced(j.polars, polarsScan(path, strconv.Quote(path), false))
	return j
}

func (j job) withFlags(flags string) job {
	j.swivel += " " + flags
	return j
}

// rounded lets the numbers outside the comma-separated keys differ in their last digits.
func (j job) rounded(keys string) job {
	j.keys, j.tolerance = strings.Split(keys, ","), 1e-9
	return j
}

// pythonList turns a,b into ['a', 'b'].
func pythonList(names string) string { return "['" + strings.ReplaceAll(names, ",", "', '") + "']" }

// An aggregate is an expression for each tool, and the name that swivel gives its result.
type aggregate struct{ name, swivel, sql, polars string }

// agg returns the aggregate that swivel writes as expression. The rows of
// tables that first, last, list and join read must have their order in id.
func agg(expression string) aggregate {
	function, column, _ := strings.Cut(strings.TrimSuffix(expression, ")"), "(")
	column, _, _ = strings.Cut(column, ",")
	if column == "" {
		return aggregate{"count", expression, "count(*)", "pl.len()"}
	}
	forms := map[string][2]string{
		"sum":      {"sum(%s)", "sum()"},
		"count":    {"count(%s)", "count()"},
		"distinct": {"count(DISTINCT %s)", "n_unique()"},
		"mean":     {"avg(%s)", "mean()"},
		"min":      {"min(%s)", "min()"},
		"max":      {"max(%s)", "max()"},
		"first":    {"arg_min(%s, id)", "first()"},
		"last":     {"arg_max(%s, id)", "last()"},
		"median":   {"median(%s)", "median()"},
		"stddev":   {"stddev(%s)", "std()"},
		"list":     {"list(%s ORDER BY id)", "implode()"},
		"join":     {"string_agg(%s, ';' ORDER BY id)", "str.join(';')"},
	}[function]
	return aggregate{function + "_" + column, expression, fmt.Sprintf(forms[0], column), fmt.Sprintf("c('%s').%s", column, forms[1])}
}

func group(by string, expressions ...string) job {
	swivel := "group --by " + by
	var sql, frame []string
	for _, expression := range expressions {
		a := agg(expression)
		swivel += " --agg " + a.swivel
		sql, frame = append(sql, a.sql+" AS "+a.name), append(frame, a.name+"="+a.polars)
	}
	return newJob(swivel,
		fmt.Sprintf("SELECT %s, %s FROM {t} GROUP BY ALL", by, strings.Join(sql, ", ")),
		fmt.Sprintf("t.group_by(%s).agg(%s)", pythonList(by), strings.Join(frame, ", "))).rounded(by)
}

// distinct counts the values of column by key.
func distinct(column, by string) job {
	name := "distinct_" + column
	return newJob(fmt.Sprintf("distinct -c %s --by %s", column, by),
		fmt.Sprintf("SELECT %s, count(DISTINCT %s) AS %s FROM {t} GROUP BY ALL", by, column, name),
		fmt.Sprintf("t.group_by(%s).agg(%s=c('%s').n_unique())", pythonList(by), name, column)).
		orSQL(fmt.Sprintf("SELECT %s, count(*) AS %s FROM (SELECT DISTINCT %[1]s, %[3]s FROM {t}) GROUP BY ALL", by, name, column)).
		orPolars(fmt.Sprintf("t.select(%s).unique().group_by(%s).len('%s')", pythonList(by+","+column), pythonList(by), name))
}

// pivot lets the peers group first and pivot the groups. If values lists those
// of on, as SQL and Python both write them, the peers may also use it to pivot
// in one step; swivel is never told.
func pivot(by, on, expression, values string) job {
	a := agg(expression)
	j := newJob(fmt.Sprintf("pivot --by %s --on %s --agg %s", by, on, a.swivel),
		fmt.Sprintf("CREATE TEMP TABLE g AS SELECT %s, %s, %s AS v FROM {t} GROUP BY ALL\nPIVOT g ON %[2]s USING first(v) GROUP BY %[1]s", by, on, a.sql),
		fmt.Sprintf("t.group_by(%s).agg(v=%s).collect(engine=engine).pivot('%s', index=%s, values='v')", pythonList(by+","+on), a.polars, on, pythonList(by))).
		orSQL(fmt.Sprintf("PIVOT {t} ON %s USING %s GROUP BY %s", on, a.sql, by)).rounded(by)
	if function, column, _ := strings.Cut(a.name, "_"); values != "" {
		j.polarsZeros = true
		j = j.orSQL(fmt.Sprintf("PIVOT {t} ON %s IN (%s) USING %s GROUP BY %s", on, values, a.sql, by)).
			orPolars(fmt.Sprintf("t.pivot('%s', [%s], index=%s, values='%s', aggregate_function='%s')", on, values, pythonList(by), column, function))
	}
	return j
}

// explode splits column at semicolons.
func explode(column string) job {
	return newJob(fmt.Sprintf("explode -c %s --sep ;", column),
		fmt.Sprintf("SELECT * REPLACE (unnest(string_split(%s, ';')) AS %[1]s) FROM {t}", column),
		fmt.Sprintf("t.with_columns(c('%s').str.split(';')).explode('%[1]s')", column))
}

// unpivot turns all columns but the kept ones into rows, without the nulls.
func unpivot(keep string) job {
	return newJob("unpivot --keep "+keep+" --drop-nulls",
		fmt.Sprintf("UNPIVOT {t} ON COLUMNS(* EXCLUDE (%s)) INTO NAME name VALUE value", keep),
		fmt.Sprintf("t.unpivot(index=%s, variable_name='name').drop_nulls('value')", pythonList(keep)))
}

func convert() job {
	j := newJob("convert", "FROM {t}", "t")
	j.parseDates = true
	return j
}

// then feeds the result of j, a job of one line, to next.
func (j job) then(next job) job {
	chained := job{swivel: j.swivel + " then " + next.swivel, equivalence: next.equivalence}
	for _, idiom := range next.sql {
		chained.sql = append(chained.sql, strings.ReplaceAll(idiom, "{t}", "("+j.sql[0]+")"))
	}
	for _, idiom := range next.polars {
		chained.polars = append(chained.polars, "t = "+j.polars[0]+"\n"+idiom)
	}
	return chained
}

// readingOnce keeps only a pivot's first SQL idiom; the others open the input twice.
func (j job) readingOnce() job {
	j.sql = j.sql[:1]
	return j
}
