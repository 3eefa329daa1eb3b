package main

import "slices"

// realSuite is whole jobs on the shapes that users' tables have. Each has its own floor.
func realSuite() []workload {
	w := func(name string, in *input, j job, times float64, others ...*input) workload {
		return newWorkload(name, in, j, "parquet", faster(times), peerMemory, peerSize).joining(others...)
	}
	zstd, folders := convert().withFlags("--compression zstd"), newJob("convert --partition-by l_shipmode", "FROM {t}", "t")
	zstd.compression, folders.partitionBy = "zstd", "l_shipmode"
	h2o := slices.DeleteFunc(h2oWorkloads(func(name string, in *input, j job, _ string) workload { return w("real-"+name, in, j, 2) }),
		func(w workload) bool {
			return !slices.Contains([]string{"real-h2o-q2", "real-h2o-q4", "real-h2o-q5", "real-h2o-q10"}, w.name)
		})

	return slices.Concat([]workload{
		w("lineitem-to-parquet", lineitemCSV, convert(), 3),
		w("lineitem-to-zstd", lineitemCSV, zstd, 2),
		w("lineitem-partitions", lineitem, folders, 2).writing("out"),
		w("lineitem-pivot", lineitem, pivot("l_suppkey", "l_returnflag", "sum(l_extendedprice)", "'A', 'N', 'R'"), 2),
		w("lineitem-range", lineitem, newJob(`filter --where "l_orderkey >= 300000" --where "l_orderkey < 420000"`,
			"FROM {t} WHERE l_orderkey >= 300000 AND l_orderkey < 420000", "t.filter(c('l_orderkey') >= 300000, c('l_orderkey') < 420000)"), 1),
		w("retail-unpivot", retailSales, unpivot("item,store"), 3),
		w("titles-explode", titles, newJob("explode -c genres --sep ,",
			`SELECT * REPLACE (unnest(string_split(genres, ',')) AS genres) FROM read_csv({path}, delim = '\t', nullstr = '\N')`,
			`pl.scan_csv({path}, separator='\t', null_values='\\N').with_columns(c('genres').str.split(',')).explode('genres')`), 2),
		w("hits-to-parquet", hitsCSV, convert(), 3),
		w("hits-regex", hits, newJob(`filter --where "url ~ [a-z]+t/[0-9]{4}[?]page" then select -c id,url`,
			"SELECT id, url FROM {t} WHERE regexp_matches(url, '[a-z]+t/[0-9]{4}[?]page')",
			"t.filter(c('url').str.contains('[a-z]+t/[0-9]{4}[?]page')).select('id', 'url')"), 1),
		w("documents-explode", documents, newJob("explode -c paragraphs", "SELECT id, unnest(paragraphs) AS paragraphs FROM {t}", "t.explode('paragraphs')"), 2),
	}, h2o, []workload{
		w("tpch-q1", lineitem, pricingSummary, 2),
		w("tpch-q6", lineitem, revenueChange, 2),
		w("derive", tripsCSV, derivedTrips, 2),
		w("lineitem-sort", lineitem, newJob("sort --by l_shipdate,l_partkey", "FROM {t} ORDER BY l_shipdate, l_partkey", "t.sort('l_shipdate', 'l_partkey')"), 2),
		w("top-urls", hits, newJob("group --by url --agg count() then sort --by count,url --desc count then head -n 10",
			"SELECT url, count(*) AS count FROM {t} GROUP BY ALL ORDER BY count DESC, url LIMIT 10",
			"t.group_by('url').len('count').sort('count', 'url', descending=[True, False]).head(10)"), 2),
		w("unique-pairs", salesCSV, newJob("select -c customer,store then unique", "SELECT DISTINCT customer, store FROM {t}", "t.select('customer', 'store').unique()"), 2),
		w("lineitem-join", lineitem, newJob("join --with {1} --on l_orderkey=o_orderkey -c o_orderdate,o_custkey,o_orderpriority",
			"SELECT l.*, o_orderdate, o_custkey, o_orderpriority FROM {t} AS l LEFT JOIN {1} ON l_orderkey = o_orderkey",
			"t.join({1}.select('o_orderkey', 'o_orderdate', 'o_custkey', 'o_orderpriority'), left_on='l_orderkey', right_on='o_orderkey', how='left')"), 2, orders),
		w("retail-join", retailSales, retailJoin, 3, retailCalendar, retailPrices),
		w("prices-lag", retailPrices, newJob(`sort --by week then derive -e "previous = lag(price)" --by item,store`,
			"SELECT *, lag(price) OVER (PARTITION BY item, store ORDER BY week) AS previous FROM {t} ORDER BY week",
			"t.sort('week').with_columns(previous=c('price').shift().over('item', 'store'))"), 2),
	}, jsonWorkloads(), xlsxWorkloads())
}

var (
	pricingSummary = newJob(`filter --where "l_shipdate <= 1998-09-02" then group --by l_returnflag,l_linestatus --agg qty=sum(l_quantity) --agg base=sum(l_extendedprice)`+
		` --agg "net=sum(l_extendedprice * (1 - l_discount))" --agg "charge=sum(l_extendedprice * (1 - l_discount) * (1 + l_tax))"`+
		` --agg mean_qty=mean(l_quantity) --agg mean_price=mean(l_extendedprice) --agg mean_discount=mean(l_discount) --agg count() then sort --by l_returnflag,l_linestatus`,
		`SELECT l_returnflag, l_linestatus, sum(l_quantity) AS qty, sum(l_extendedprice) AS base, sum(l_extendedprice * (1 - l_discount)) AS net,`+
			` sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charge, avg(l_quantity) AS mean_qty, avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount,`+
			` count(*) AS count FROM {t} WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY 1, 2`,
		// Polars rounds a product of decimals to the scale of its factors, so it gets floats.
		`t.filter(c('l_shipdate') <= pl.date(1998, 9, 2)).with_columns(cs.decimal().cast(pl.Float64)).with_columns(net=c('l_extendedprice') * (1 - c('l_discount')))`+
			`.group_by('l_returnflag', 'l_linestatus').agg(qty=c('l_quantity').sum(), base=c('l_extendedprice').sum(), net=c('net').sum(), charge=(c('net') * (1 + c('l_tax'))).sum(),`+
			` mean_qty=c('l_quantity').mean(), mean_price=c('l_extendedprice').mean(), mean_discount=c('l_discount').mean(), count=pl.len()).sort('l_returnflag', 'l_linestatus')`,
	).rounded("l_returnflag,l_linestatus")

	revenueChange = newJob(`filter --where "l_shipdate >= 1994-01-01" --where "l_shipdate < 1995-01-01" --where "l_discount between 0.05 and 0.07" --where "l_quantity < 24"`+
		` then group --agg "revenue=sum(l_extendedprice * l_discount)"`,
		`SELECT sum(l_extendedprice * l_discount) AS revenue FROM {t}`+
			` WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`,
		`t.filter(c('l_shipdate').is_between(pl.date(1994, 1, 1), pl.date(1995, 1, 1), closed='left'), c('l_discount').is_between(0.05, 0.07), c('l_quantity') < 24)`+
			`.select(revenue=(c('l_extendedprice').cast(pl.Float64) * c('l_discount').cast(pl.Float64)).sum())`,
	).rounded("")

	derivedTrips = newJob(`derive -e "rate = fare / (distance + 1)" -e "hour = hour(started)" -e "kind = upper(category)" -e "size = case when distance > 10 then 'long' else 'short' end"`,
		"SELECT *, fare / (distance + 1) AS rate, hour(started) AS hour, upper(category) AS kind, CASE WHEN distance > 10 THEN 'long' ELSE 'short' END AS size FROM {t}",
		"pl.scan_csv({path}, try_parse_dates=True).with_columns(rate=c('fare') / (c('distance') + 1), hour=c('started').dt.hour(), kind=c('category').str.to_uppercase(),"+
			" size=pl.when(c('distance') > 10).then(pl.lit('long')).otherwise(pl.lit('short')))",
	).rounded("id")

	retailJoin = newJob("unpivot --keep item,store --name-col d then join --with {1} --on d then join --with {2} --on item,store,week",
		"FROM (UNPIVOT {t} ON COLUMNS(* EXCLUDE (item, store)) INTO NAME d VALUE value) LEFT JOIN {1} USING (d) LEFT JOIN {2} USING (item, store, week)",
		"t.unpivot(index=['item', 'store'], variable_name='d').join({1}.with_columns(c('date').str.to_date()), on='d', how='left').join({2}, on=['item', 'store', 'week'], how='left')")
)
