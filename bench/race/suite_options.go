package main

import (
	"fmt"
	"slices"
	"strings"
)

// optionsSuite has a workload for each option and aggregate; none may be slower than a peer.
func optionsSuite() []workload {
	return slices.Concat(explodeOptions(), unpivotOptions(), pivotOptions(), aggregateOptions(), splitOptions(), smallSteps())
}

func option(name string, in *input, j job) workload {
	return newWorkload(name, in, j, "parquet", faster(1))
}

// reported is a workload that is timed and has no goal.
func reported(name string, in *input, j job) workload { return newWorkload(name, in, j, "parquet") }

func explodeOptions() []workload {
	const items, frame = "string_split(page, ';')", "t.with_columns(c('page').str.split(';'))"
	spaced := visitsCSV.selected("spaced.csv", "email, replace(page, ';', ' ; ') AS page")
	gappy := visitsCSV.selected("gappy.csv", "email, replace(page, ';M', ';;M') AS page")
	pairs := visitsCSV.selected("pairs.csv", "email, page, lower(page) AS path, array_to_string(string_split(page, ';')[:2], ';') AS top")
	maps := listsParquet.selected("maps.parquet", "email, map(page, list_transform(page, lambda p: length(p))) AS page")
	inStep := func(flags, other, list string) job {
		return newJob("explode -c page,"+other+" --sep ; --select email,page,"+other+flags,
			fmt.Sprintf("SELECT email, unnest(%s) AS page, unnest(string_split(%s, ';')) AS %[2]s FROM {t}", items, other),
			fmt.Sprintf("%s.select('email', 'page', c('%s').str.split(';')%s).explode('page', '%[2]s')", frame, other, list))
	}
	return []workload{
		option("explode-long-sep", spaced, newJob(`explode -c page --sep " ; "`,
			"SELECT email, unnest(string_split(page, ' ; ')) AS page FROM {t}", "t.with_columns(c('page').str.split(' ; ')).explode('page')")),
		option("explode-trim", spaced, newJob("explode -c page --sep ; --trim",
			"SELECT email, trim(unnest("+items+")) AS page FROM {t}", frame+".explode('page').with_columns(c('page').str.strip_chars())")),
		option("explode-drop-empty", gappy, newJob("explode -c page --sep ; --drop-empty",
			"FROM (SELECT email, unnest("+items+") AS page FROM {t}) WHERE page <> ''", frame+".explode('page').filter(c('page') != '')")),
		option("explode-position-as", visitsCSV, newJob("explode -c page --sep ; --position n --as item",
			"SELECT email, unnest(l) AS item, generate_subscripts(l, 1) AS n FROM (SELECT email, "+items+" AS l FROM {t})",
			frame+".select('email', item='page', n=pl.int_ranges(1, c('page').list.len() + 1)).explode('item', 'n')")),
		option("explode-in-step", pairs, inStep("", "path", "")),
		option("explode-pad", pairs, inStep(" --pad", "top", ".list.gather(pl.int_ranges(c('page').list.len()), null_on_oob=True)")),
		option("explode-map", maps, newJob("explode -c page",
			"SELECT email, unnest(map_keys(page)) AS page_key, unnest(map_values(page)) AS page_value FROM {t}",
			"t.explode('page').unnest('page').rename({'key': 'page_key', 'value': 'page_value'})")),
		reported("explode-regex", visitsCSV, newJob("explode -c page --sep [;/] --regex",
			"SELECT email, unnest(string_split_regex(page, '[;/]')) AS page FROM {t}",
			"t.with_columns(c('page').str.extract_all('[^;/]+')).explode('page')")),
	}
}

func unpivotOptions() []workload {
	const frame = "unpivot(cs.starts_with('m'), variable_name='name', index="
	query := func(columns, from string) string {
		return "SELECT " + columns + " FROM " + from + " UNPIVOT INCLUDE NULLS (value FOR name IN (COLUMNS('^m')))"
	}
	// Each row is one ready-made line of CSV, and the first is the header.
	columns := computed("columns.csv", 2000, `if(i = 0, 'id', i::TEXT) || ',' ||
		array_to_string(list_transform(range(10000), lambda k: if(i = 0, 'm' || k, (dice(i, k) % 1000)::TEXT)), ',')`).with("HEADER false, DELIMITER '|'")
	var paired, pairs, frames []string
	for i := 1; i <= 12; i++ {
		paired = append(paired, fmt.Sprintf("m%02d AS qty_w%d, m%02d AS price_w%[2]d", i, i, i+12))
		pairs = append(pairs, fmt.Sprintf("(qty_w%d, price_w%[1]d) AS w%[1]d", i))
		frames = append(frames, fmt.Sprintf("t.select('id', week=pl.lit('w%d'), qty='qty_w%[1]d', price='price_w%[1]d')", i))
	}
	return []workload{
		option("unpivot-nulls", wideParquet, newJob("unpivot -c m01:m24", query("*", "{t}"), "t."+frame+"['id', 'site'])")),
		option("unpivot-no-name-col", wideParquet, newJob("unpivot --keep id,site --no-name-col --value-col v",
			query("id, site, value AS v", "{t}"), "t."+frame+"['id', 'site']).select('id', 'site', v='value')")),
		option("unpivot-numbered", wideParquet, newJob("unpivot --keep id,site --position n --row-number r",
			query("*, name[2:]::INT AS n", "(SELECT row_number() OVER () AS r, * FROM {t})"),
			"t.with_row_index('r', 1)."+frame+"['r', 'id', 'site']).with_columns(n=c('name').str.slice(1).cast(int))")),
		option("unpivot-as-text", salesParquet, newJob("unpivot --keep customer -c year,quarter,units --as-text",
			"UNPIVOT (SELECT customer, year::TEXT AS year, quarter, units::TEXT AS units FROM {t}) ON year, quarter, units",
			"t.unpivot(['year', 'quarter', 'units'], index='customer', variable_name='name')")),
		option("unpivot-pattern", wideParquet.selected("paired.parquet", "id, "+strings.Join(paired, ", ")),
			newJob(`unpivot --keep id --pattern (?P<value>qty|price)_(?P<week>w\d+)`,
				"FROM {t} UNPIVOT INCLUDE NULLS ((qty, price) FOR week IN ("+strings.Join(pairs, ", ")+"))", "pl.concat(["+strings.Join(frames, ", ")+"])")),
		option("unpivot-10000-columns", columns, unpivot("id")),
	}
}

func pivotOptions() []workload {
	const cells = "t.group_by('store', 'units', 'quarter').agg(v=c('sales').sum()).collect(engine=engine)"
	const spread = "pivot('quarter', index=['store', 'units'], values='v')"
	long := wideParquet.selected("long.parquet", "id, unnest(['a', 'b', 'c', 'd', 'e', 'f']) AS name, unnest([m01, m02, m03, m04, m05, m06]) AS value")
	thousand := computed("thousand.parquet", 10e6, "(dice(i, 1) % ({rows} // 1000 + 1))::INT AS k, printf('f%03d', dice(i, 2) % 1000) AS feature, "+randomAmount)
	plain := pivot("store,units", "quarter", "sum(sales)", quarters)
	custom := func(flags, sql, polars string) job {
		return newJob(plain.swivel+" "+flags, sql, polars).rounded("store,units")
	}
	onlyValue := newJob("pivot --on name --values value", "PIVOT {t} ON name IN ('a', 'b', 'c', 'd', 'e', 'f') USING first(value)",
		"t.pivot('name', list('abcdef'), index='id', values='value')").orPolars("t.collect().pivot('name', index='id', values='value')")
	return []workload{
		option("pivot-values", long, onlyValue),
		option("pivot-first-seen", salesParquet, plain.withFlags("--column-order first-seen")),
		option("pivot-in", salesParquet, custom("--in Q1=spring,Q3=autumn",
			"PIVOT {t} ON quarter IN ('Q1' AS spring, 'Q3' AS autumn) USING sum(sales) GROUP BY store, units",
			cells+"."+spread+".select('store', 'units', spring='Q1', autumn='Q3')")),
		option("pivot-fill", salesParquet, newJob("pivot --by customer --on quarter --agg sum(sales) --fill 0",
			"SELECT customer, coalesce(COLUMNS('^Q'), 0) FROM (PIVOT {t} ON quarter IN ("+quarters+") USING sum(sales) GROUP BY customer)",
			"t.pivot('quarter', ["+quarters+"], index='customer', values='sales', aggregate_function='sum')").rounded("customer")),
		option("pivot-aggregates-name", salesParquet, custom("--agg top=max(sales) --name {on}_{agg}",
			"PIVOT {t} ON quarter IN ("+quarters+") USING sum(sales) AS sum_sales, max(sales) AS top GROUP BY store, units",
			"t.group_by('store', 'units', 'quarter').agg(sum_sales=c('sales').sum(), top=c('sales').max()).collect(engine=engine)"+
				".pivot('quarter', index=['store', 'units']).rename(lambda n: n[-2:] + '_' + n[:-3] if '_Q' in n else n)")),
		option("pivot-two-on", salesParquet, newJob("pivot --by store --on year,quarter --agg sum(sales)",
			"CREATE TEMP TABLE g AS SELECT store, year, quarter, sum(sales) AS v FROM {t} GROUP BY ALL\nPIVOT g ON year, quarter USING first(v)",
			"t.group_by('store', 'year', 'quarter').agg(v=c('sales').sum()).select('store', 'v', on=pl.format('{}_{}', 'year', 'quarter'))"+
				".collect(engine=engine).pivot('on', index='store')").rounded("store")),
		option("pivot-totals", salesParquet, newJob("pivot --by store --on quarter --agg sum(sales) --totals",
			"CREATE TEMP TABLE g AS SELECT store, quarter, sum(sales) AS v FROM {t} GROUP BY ALL\n"+
				"PIVOT (SELECT coalesce(store, 'total') AS store, coalesce(quarter, 'total') AS q, sum(v) AS v FROM g GROUP BY CUBE (g.store, quarter)) ON q USING first(v)",
			"p = t.group_by('store', 'quarter').agg(c('sales').sum()).collect(engine=engine).pivot('quarter', index='store').with_columns(total=pl.sum_horizontal(cs.float()))\n"+
				"pl.concat([p, p.select(pl.lit('total').alias('store'), cs.float().sum())])").rounded("store")),
		option("pivot-1000-columns", thousand, pivot("k", "feature", "sum(amount)", "")),
		option("unpivot-then-pivot", wideParquet, unpivot("id,site").then(pivot("name", "site", "mean(value)", "").readingOnce())),
		option("pivot-then-filter", salesParquet, newJob(`pivot --by customer --on quarter --agg max(sales) then filter --where "Q1 > 900"`,
			"FROM (PIVOT {t} ON quarter IN ("+quarters+") USING max(sales) GROUP BY customer) WHERE Q1 > 900",
			"t.pivot('quarter', ["+quarters+"], index='customer', values='sales', aggregate_function='max').filter(c('Q1') > 900)")),
	}
}

func aggregateOptions() []workload {
	events := computed("events.parquet", 10e6, "i AS id, 'k' || dice(i, 1) % ({rows} // 100 + 1) AS k, "+randomPart+", "+randomAmount)
	var suite []workload
	for expression := range strings.FieldsSeq(`sum(amount) count(amount) count() distinct(amount) mean(amount) min(amount) max(amount) min(part)
		first(amount) last(amount) median(amount) stddev(amount) list(amount) join(part,';')`) {
		suite = append(suite, option("group-"+strings.ReplaceAll(agg(expression).name, "_", "-"), events, group("k", expression)))
	}
	approximate := newJob("distinct -c customer --by store --approx --as n",
		"SELECT store, approx_count_distinct(customer) AS n FROM {t} GROUP BY ALL", "t.group_by('store').agg(n=c('customer').approx_n_unique())").rounded("store")
	approximate.tolerance = 0.6 // DuckDB's sketch is that far off.
	return append(suite,
		option("group-no-key", events, newJob("group --agg total=sum(amount)", "SELECT sum(amount) AS total FROM {t}", "t.select(total=c('amount').sum())").rounded("")),
		option("distinct-no-key", salesParquet, newJob("distinct -c customer --as n", "SELECT count(DISTINCT customer) AS n FROM {t}", "t.select(n=c('customer').n_unique())")),
		option("distinct-tuples", salesParquet, newJob("distinct -c customer,month --by year --as n",
			"SELECT year, count(*) AS n FROM (SELECT DISTINCT year, customer, month FROM {t}) GROUP BY ALL",
			"t.select('year', 'customer', 'month').unique().group_by('year').len('n')")),
		option("distinct-approx", salesParquet, approximate))
}

func splitOptions() []workload {
	changing := computed("changing.parquet", 5e6, `i AS id, (hash(i) % ({rows} // 4 + 1))::BIGINT AS person,
		'name ' || dice(person, i % 2) % 50000 AS name, printf('555-%07d', dice(person, 2 + i % 3) % 10000000) AS phone`)
	split := func(rule, sql, polars string) workload {
		j := newJob(splitPeople+" --on-conflict "+rule, sql, polars)
		return option("split-"+rule, changing, j).writing("names.csv", "phones.csv")
	}
	one := func(rule, function string) workload {
		return split(rule,
			fmt.Sprintf("CREATE TEMP TABLE d AS SELECT person, %s(name, id) AS name, %[1]s(phone, id) AS phone FROM {t} GROUP BY ALL\n", function)+
				"SELECT person, name FROM d\nSELECT person, phone FROM d",
			"d = t.drop('id').unique('person', keep='"+rule+"')\nd.select('person', 'name')\nd.select('person', 'phone')")
	}
	return []workload{one("first", "arg_min"), one("last", "arg_max"), split("all",
		"SELECT DISTINCT person, name FROM {t}\nSELECT DISTINCT person, phone FROM {t}",
		"t.select('person', 'name').unique()\nt.select('person', 'phone').unique()")}
}

func smallSteps() []workload {
	filter := func(where, sql, polars string) job {
		return newJob(`filter --where "`+where+`"`, "FROM {t} WHERE "+sql, "t.filter("+polars+")")
	}
	return []workload{
		option("select-rename", salesParquet, newJob("select -c customer,sales --rename sales=amount",
			"SELECT customer, sales AS amount FROM {t}", "t.select('customer', amount='sales')")),
		option("select-drop-cast", salesParquet, newJob("select --drop customer,store --cast units=float64 --cast year=text",
			"SELECT * EXCLUDE (customer, store) REPLACE (units::DOUBLE AS units, year::TEXT AS year) FROM {t}",
			"t.drop('customer', 'store').cast({'units': pl.Float64, 'year': pl.String})")),
		option("filter-equal", salesParquet, filter("quarter = Q2", "quarter = 'Q2'", "c('quarter') == 'Q2'")),
		option("filter-range", salesCSV, filter("sales >= 900", "sales >= 900", "c('sales') >= 900")),
		option("filter-in", salesParquet, filter("month in 1,6,12", "month IN (1, 6, 12)", "c('month').is_in([1, 6, 12])")),
		option("filter-null", wideParquet, filter("m01 is null", "m01 IS NULL", "c('m01').is_null()")),
		reported("filter-regex", salesParquet, filter("customer ~ 1.3$", "regexp_matches(customer, '1.3$')", "c('customer').str.contains('1.3$')")),
		option("head", salesCSV, newJob("head -n 1000", "FROM {t} LIMIT 1000", "t.head(1000)")),
	}
}
