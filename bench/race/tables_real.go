package main

import (
	"fmt"
	"strings"
)

// The tables of the real suite: TPC-H from its generator, and tables of our own
// that have the shapes of well-known public ones.
var (
	lineitem    = &input{name: "lineitem.parquet", rows: 6e6, tpch: "lineitem"}
	orders      = &input{name: "orders.parquet", rows: 6e6, tpch: "orders"}
	lineitemCSV = lineitem.copied("lineitem.csv", "")

	// retailSales has a column for each day, mostly zeros, as in the M5 competition.
	retailSales = &input{name: "retail.csv", rows: retailRows, query: "SELECT " + retailKeys("i") + ", " +
		listed(retailDays, func(day int) string { return fmt.Sprintf("sold[%d] AS d_%[1]d", day+1) }) + ` FROM (SELECT i, list_transform(range(1941), lambda d:
		if(d < dice(i, 1) % 1200 OR dice(i, 10 + d) % 100 < 52, 0, 1 + dice(i, 4000 + d) % (1 + dice(i, 2) % 6))) AS sold FROM range({rows}) AS items(i))`}
	retailCalendar = &input{name: "calendar.csv", rows: retailDays, fixed: true, query: `SELECT 'd_' || (i + 1) AS d, DATE '2011-01-29' + i::INT AS date,
		11101 + i // 7 AS week, if(dice(i, 1) % 12 = 0, 'event' || dice(i, 2) % 30, NULL) AS event FROM range({rows}) AS days(i)`}
	retailPrices = &input{name: "prices.parquet", rows: retailRows, query: "SELECT " + retailKeys("i") + `, 11101 + w AS week,
		(100 + dice(i, 3) % 900 + dice(i, 5 + w // 40) % 50) / 100 AS price
		FROM range({rows}) AS items(i), range(278) AS weeks(w) WHERE 7 * w + 6 >= dice(i, 1) % 1200 ORDER BY i, w`}

	// titles has \N for null and a list in its last column, as IMDb's files do.
	titles = computed("titles.tsv.gz", 3e6, `printf('tt%08d', i) AS id, ['movie', 'short', 'tvEpisode', 'tvEpisode', 'video'][1 + (dice(i, 1) % 5)::INT] AS kind,
		`+phrase("200", 3)+` AS title, if(dice(i, 3) % 9 = 0, NULL, 1920 + i * 100 // {rows} + dice(i, 4) % 5) AS year, if(dice(i, 5) % 3 > 0, NULL, dice(i, 6) % 180) AS minutes,
		array_to_string(list_transform(range(1 + (dice(i, 7) % 3)::INT), lambda k: 'Genre' || `+skewed("k + 20", 28)+`), ',') AS genres`).with(`DELIMITER '\t', NULLSTR '\N'`)

	// hits is a log of 80 columns, most of them small integers, as in ClickBench.
	hitsCSV = computed("hits.csv", 1e6, `(hash(i) >> 1)::BIGINT AS id, (hash(i // 6) >> 1)::BIGINT AS visitor, TIMESTAMP '2013-07-01' + to_seconds(i // 3) AS seen,
		'https://' || `+word(skewed("1", 300))+` || '.example/' || `+word(skewed("2", 40))+` || '/' || `+skewed("3", 50000)+` || if(dice(i, 4) % 4 = 0, '?page=' || dice(i, 5) % 30, '') AS url,
		if(dice(i, 6) % 3 = 0, NULL, 'https://' || `+word(skewed("7", 900))+` || '.example/') AS referer, `+phrase("300", 4)+` AS title, `+
		listed(74, func(k int) string {
			return fmt.Sprintf("%s AS n%d", skewed(fmt.Sprint(100+k), []int{2, 2, 3, 10, 2, 60, 2, 2000}[k%8]), k)
		}))
	hits = hitsCSV.copied("hits.parquet", "")

	documents = computed("documents.parquet", 300e3, "i AS id, list_transform(range(1 + (dice(i, 1) % 8)::INT), lambda k: "+phrase("100 + 30 * k", 24)+") AS paragraphs").with("COMPRESSION zstd")
)

const retailRows, retailDays = 30490, 1941

func retailKeys(row string) string {
	return fmt.Sprintf("printf('ITEM_%%04d', %s // 10) AS item, printf('STORE_%%d', %[1]s %% 10) AS store", row)
}

func listed(count int, item func(int) string) string {
	items := make([]string, count)
	for k := range items {
		items[k] = item(k)
	}
	return strings.Join(items, ", ")
}

// skewed is SQL for a number below count that is small far more often than large.
func skewed(die string, count int) string {
	return fmt.Sprintf("floor(pow(%d, dice(i, %s) %% 100000 / 100000) - 0.7)::INT", count+1, die)
}

// word is SQL for a word of four to nine letters that stands for a number.
func word(number string) string {
	return fmt.Sprintf("substr(translate(md5((%s)::TEXT), '0123456789abcdef', 'aeiouetnsrlmkdat'), 1, 4 + (%[1]s) %% 6)", number)
}

// phrase is SQL for count words of a skewed vocabulary, from the dice that start at first.
func phrase(first string, count int) string {
	return "concat_ws(' ', " + listed(count, func(k int) string {
		return word(skewed(fmt.Sprint(first, " + ", k), 20000))
	}) + ")"
}
