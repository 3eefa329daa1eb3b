package main

// itemList is SQL for 1 to 7 items, where item is an expression of i and the position k.
func itemList(item string) string {
	return "list_transform(range(1 + (dice(i, 9) % 7)::INT), lambda k: " + item + ")"
}

const (
	randomAmount = "dice(i, 8) % 100000 / 100 AS amount"
	randomPart   = "'p' || dice(i, 7) % 8 AS part"
	parts        = "'p0', 'p1', 'p2', 'p3', 'p4', 'p5', 'p6', 'p7'"
)

var (
	listsParquet = visitsCSV.selected("lists.parquet", "email, string_split(page, ';') AS page")
	// peopleCSV repeats each person about four times, always with the same name and phone.
	peopleCSV = computed("people.csv", 5e6, `(hash(i) % ({rows} // 4 + 1))::BIGINT AS person,
		'name ' || dice(person, 1) % 50000 AS name, printf('555-%07d', dice(person, 2) % 10000000) AS phone`)
)

const splitPeople = "split --key person --to names.csv=name --to phones.csv=phone"

func wideSuite() []workload {
	w := func(name string, in *input, j job, format string) workload {
		return newWorkload(name, in, j, format, faster(1), faster(2))
	}
	keyed := func(name, key string) *input {
		return computed(name, 10e6, key+" AS k, "+randomPart+", "+randomAmount)
	}
	byPart := pivot("k", "part", "sum(amount)", parts)
	foreign := computed("foreign.csv", 5e6, `['Zürich', '東京都', 'Москва', 'القاهرة', 'São Paulo', 'Αθήνα'][1 + (dice(i, 1) % 6)::INT] || dice(i, 2) % 5000 AS city,
		array_to_string(`+itemList("['größe', '天气', 'новости', 'música', '🎵'][1 + (dice(i, k + 10) % 5)::INT] || dice(i, k + 20) % 40")+", ';') AS tag")
	tags := computed("tags.csv", 5e6, "'u' || dice(i, 1) % ({rows} // 5 + 1) AS reader, array_to_string("+itemList("'tag' || dice(i, k + 10) % 100000")+", ';') AS tag")
	sparse := computed("sparse.parquet", 1e6, "'k' || dice(i, 1) % ({rows} // 5 + 1) AS k, printf('f%03d', dice(i, 2) % 500) AS feature, "+randomAmount)
	quoted := tripsCSV.copied("quoted.csv", "FORCE_QUOTE *")
	longKeys := keyed("long-keys.csv", "'https://shop.example.com/catalogue/spring/outdoor/items/' || md5((hash(i) % ({rows} // 20 + 1))::TEXT)")
	files := salesCSV.selected("files/", "*, (row_number() OVER () - 1) * 1000 // {rows} AS file").with("FORMAT csv, PARTITION_BY file, WRITE_PARTITION_COLUMNS true")
	split := newJob(splitPeople,
		"CREATE TEMP TABLE d AS SELECT DISTINCT * FROM {t}\nSELECT person, name FROM d\nSELECT person, phone FROM d",
		"d = t.unique()\nd.select('person', 'name')\nd.select('person', 'phone')")
	return append([]workload{
		w("quoted-convert", quoted, convert(), "parquet"),
		w("quoted-pivot", salesCSV.copied("quoted-sales.csv", "FORCE_QUOTE *"), byQuarter, "csv"),
		w("non-ascii-explode", foreign, explode("tag"), "csv"),
		w("non-ascii-distinct", foreign, explode("tag").then(distinct("city", "tag")), "csv"),
		w("long-keys", longKeys, byPart, "parquet"),
		w("two-column-keys", salesParquet, pivot("store,units", "month", "sum(sales)", months), "parquet"),
		w("three-column-keys", salesCSV, pivot("year,store,units", "quarter", "sum(sales)", quarters), "parquet"),
		w("integer-keys", keyed("integer-keys.parquet", "(hash(hash(i) % ({rows} // 10 + 1)) >> 2)::BIGINT"), byPart, "parquet"),
		w("hot-key", keyed("hot-key.parquet", "if(dice(i, 1) % 10 > 0, 'hot', 'k' || dice(i, 2) % ({rows} // 10 + 1))"), byPart, "parquet"),
		w("all-keys-different", keyed("unique-keys.parquet", "printf('%016x', hash(i))"), group("k", "sum(amount)"), "parquet"),
		w("sparse-pivot", sparse, pivot("k", "feature", "sum(amount)", ""), "parquet"),
		w("many-items-explode", tags, explode("tag"), "parquet"),
		w("many-items-distinct", tags, explode("tag").then(distinct("reader", "tag")), "csv"),
		w("parquet-lists", listsParquet, newJob("explode -c page", "SELECT email, unnest(page) AS page FROM {t}", "t.explode('page')"), "parquet"),
		w("zstd-csv", salesCSV.copied("sales.csv.zst", ""), byQuarter, "csv"),
		w("zstd-parquet", salesCSV.copied("zstd.parquet", "COMPRESSION zstd"), byQuarter, "csv"),
		w("one-row-group", salesCSV.copied("one-group.parquet", "ROW_GROUP_SIZE 2000000000"), byQuarter, "csv"),
		w("tiny-row-groups", salesCSV.copied("tiny-groups.parquet", "ROW_GROUP_SIZE 2048"), byQuarter, "csv"),
		w("thousand-files", files, byQuarter, "csv"),
		newWorkload("gzip", salesCSV.copied("sales.csv.gz", ""), byQuarter, "csv"),
		w("stdin-explode", visitsCSV, explode("page"), "csv").throughPipe(),
		w("stdin-pivot", salesCSV, byQuarter.readingOnce(), "csv").throughPipe(),
		w("split", peopleCSV, split, "csv").writing("names.csv", "phones.csv"),
	}, h2oWorkloads(w)...)
}

// h2oWorkloads are the group-by questions of H2O's db-benchmark, on a table of
// its shape. Question 7 stops before its subtraction, and 8 and 9 are left out.
func h2oWorkloads(w func(string, *input, job, string) workload) []workload {
	table := computed("h2o.parquet", 10e6, `printf('id%03d', 1 + dice(i, 1) % 100) AS id1, printf('id%03d', 1 + dice(i, 2) % 100) AS id2,
		printf('id%010d', 1 + dice(i, 3) % ({rows} // 100 + 1)) AS id3, (1 + dice(i, 4) % 100)::INT AS id4, (1 + dice(i, 5) % 100)::INT AS id5,
		(1 + dice(i, 6) % ({rows} // 100 + 1))::INT AS id6, (1 + dice(i, 7) % 5)::INT AS v1, (1 + dice(i, 8) % 15)::INT AS v2,
		dice(i, 9) % 100000000 / 1e6 AS v3`)
	return []workload{
		w("h2o-q1", table, group("id1", "sum(v1)"), "parquet"),
		w("h2o-q2", table, group("id1,id2", "sum(v1)"), "parquet"),
		w("h2o-q3", table, group("id3", "sum(v1)", "mean(v3)"), "parquet"),
		w("h2o-q4", table, group("id4", "mean(v1)", "mean(v2)", "mean(v3)"), "parquet"),
		w("h2o-q5", table, group("id6", "sum(v1)", "sum(v2)", "sum(v3)"), "parquet"),
		w("h2o-q6", table, group("id4,id5", "median(v3)", "stddev(v3)"), "parquet"),
		w("h2o-q7", table, group("id3", "max(v1)", "min(v2)"), "parquet"),
		w("h2o-q10", table, group("id1,id2,id3,id4,id5,id6", "sum(v3)", "count()"), "parquet"),
	}
}
