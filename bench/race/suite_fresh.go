package main

import "fmt"

// freshSuite is everyday jobs on shapes that no other suite has. It shows what tuning carries over.
func freshSuite() []workload {
	w := func(name string, in *input, j job, format string, others ...*input) workload {
		return newWorkload(name, in, j, format, faster(2), peerMemory).joining(others...)
	}
	byCountry := newJob("convert --partition-by country", "FROM {t}", "t")
	byCountry.partitionBy, byCountry.parseDates = "country", true
	return []workload{
		w("sensors-hourly", sensorReadings, newJob(`derive -e "hour = date_trunc('hour', at_time)" then group --by device,hour --agg mean(celsius) --agg max(humidity) --agg count()`,
			"SELECT device, date_trunc('hour', at_time) AS hour, avg(celsius) AS mean_celsius, max(humidity) AS max_humidity, count(*) AS count FROM {t} GROUP BY ALL",
			"t.group_by('device', hour=c('at_time').dt.truncate('1h')).agg(mean_celsius=c('celsius').mean(), max_humidity=c('humidity').max(), count=pl.len())",
		).rounded("device,hour"), "parquet"),
		w("contacts-clean", contacts, newJob(`derive -e "email = lower(trim(email))" -e "domain = split_part(email, '@', 2)" then filter --where "email like '%@%'" then select -c email,domain,city then unique`,
			"SELECT DISTINCT lower(trim(email)) AS email, split_part(lower(trim(email)), '@', 2) AS domain, city FROM {t} WHERE email LIKE '%@%'",
			"t.with_columns(c('email').str.strip_chars(' ').str.to_lowercase()).filter(c('email').str.contains('@', literal=True))"+
				".select('email', c('email').str.split('@').list.get(1).alias('domain'), 'city').unique()"), "parquet"),
		w("ratings-by-genre", filmRatings, newJob("join --with {1} --on film then explode -c genres --sep | then group --by genres --agg mean(stars) --agg count()",
			"SELECT genres, avg(stars) AS mean_stars, count(*) AS count FROM (SELECT stars, unnest(string_split(genres, '|')) AS genres FROM {t} LEFT JOIN {1} USING (film)) GROUP BY ALL",
			"t.join({1}.with_columns(c('genres').str.split('|')), on='film', how='left').explode('genres').group_by('genres').agg(mean_stars=c('stars').mean(), count=pl.len())",
		).rounded("genres"), "csv", films),
		w("flights-pivot", flights, newJob(`filter --where "cancelled = 0" --where "distance > 300"`,
			"FROM {t} WHERE cancelled = 0 AND distance > 300", "t.filter(c('cancelled') == 0, c('distance') > 300)").then(pivot("origin,carrier", "month", "mean(delay)", "")), "csv"),
		w("ledger-balance", payments, newJob(`derive -e "balance = cumsum(cents)" --by account`,
			"SELECT *, sum(cents) OVER (PARTITION BY account ORDER BY id)::BIGINT AS balance FROM {t}", "t.with_columns(balance=c('cents').cum_sum().over('account'))"), "csv"),

		w("survey-tally", survey, unpivot("respondent").then(group("name,value", "count()")), "csv"),
		w("features-to-parquet", features, convert(), "parquet"),
		w("open-accounts", payments, newJob("join --with {1} --on account --how anti",
			"FROM {t} AS t ANTI JOIN {1} USING (account)", "t.join({1}, on='account', how='anti')"), "parquet", closedAccounts),
		w("requests-by-path", accessLog, newJob(`separate -c request --sep " " --into method,path,protocol then filter --where "status >= 400" then group --by method,path --agg count() --agg sum(bytes)`,
			"SELECT split_part(request, ' ', 1) AS method, split_part(request, ' ', 2) AS path, count(*) AS count, sum(bytes)::BIGINT AS sum_bytes FROM {t} WHERE status >= 400 GROUP BY ALL",
			"t.filter(c('status') >= 400).with_columns(c('request').str.split_exact(' ', 2).struct.rename_fields(['method', 'path', 'protocol'])).unnest('request')"+
				".group_by('method', 'path').agg(count=pl.len(), sum_bytes=c('bytes').sum())"), "csv"),
		w("contacts-sorted", contacts, newJob("select -c id,name,city then sort --by city,name",
			"SELECT id, name, city FROM {t} ORDER BY city, name", "t.select('id', 'name', 'city').sort('city', 'name')"), "csv"),

		w("latest-orders", shopOrders, newJob("unique --by customer --keep last",
			"FROM {t} QUALIFY row_number() OVER (PARTITION BY customer ORDER BY id DESC) = 1", "t.unique('customer', keep='last')").
			orSQL("SELECT DISTINCT ON (customer) * FROM {t} ORDER BY customer, id DESC"), "csv"),
		w("plays-by-artist", plays, newJob(`flatten then filter --where "client.os != 'web'" then group --by track.artist --agg ms=sum(ms) --agg listeners=distinct(listener)`,
			`SELECT track.artist AS "track.artist", sum(ms)::BIGINT AS ms, count(DISTINCT listener) AS listeners FROM {t} WHERE client.os != 'web' GROUP BY ALL`,
			"t.filter(c('client').struct['os'] != 'web').group_by(c('track').struct['artist'].alias('track.artist')).agg(c('ms').sum(), listeners=c('listener').n_unique())"), "csv"),
		w("genes-unpivot", genes, unpivot("gene"), "parquet"),
		w("best-scores", scores, newJob("sort --by points,id --desc points then head -n 3 --by level",
			"FROM {t} QUALIFY row_number() OVER (PARTITION BY level ORDER BY points DESC, id) <= 3",
			"t.sort('points', 'id', descending=[True, False]).group_by('level').head(3).select(t.collect_schema().names())"), "csv"),
		w("orders-by-country", shopOrders, byCountry, "parquet").writing("out"),

		w("latency-medians", scores, group("level", "median(seconds)", "max(points)"), "csv"),
		w("word-count", reviews, newJob(`explode -c text --sep " " then group --by text --agg count()`,
			"SELECT text, count(*) AS count FROM (SELECT unnest(string_split(text, ' ')) AS text FROM {t}) GROUP BY ALL",
			"t.select(c('text').str.split(' ').explode()).group_by('text').agg(count=pl.len())"), "parquet"),
		w("orders-with-shipments", shopOrders, newJob("join --with {1} --on reference --how inner",
			"FROM {t} AS t JOIN {1} AS s USING (reference)", "t.join({1}, on='reference')"), "csv", shipments),
		w("reviews-parsed", reviews, newJob(`derive -e "posted = strptime(posted, '%b %d, %Y %H:%M')" -e "sku = regexp_extract(product, '[A-Z]{2}-[0-9]+')" -e "letters = length(text)"`,
			"SELECT * REPLACE (strptime(posted, '%b %d, %Y %H:%M') AS posted), regexp_extract(product, '[A-Z]{2}-[0-9]+') AS sku, length(text) AS letters FROM {t}",
			"t.with_columns(c('posted').str.to_datetime('%b %d, %Y %H:%M'), sku=c('product').str.extract('[A-Z]{2}-[0-9]+', 0), letters=c('text').str.len_chars())"), "parquet"),
		w("scores-extract", scores, newJob(`filter --where "mode in ('duel', 'team')" --where "seconds > 30"`,
			"FROM {t} WHERE mode IN ('duel', 'team') AND seconds > 30", "t.filter(c('mode').is_in(['duel', 'team']), c('seconds') > 30)"), "csv"),
	}
}

// uuid is SQL for text in the form of a UUID that stands for a number.
func uuid(number string) string { return fmt.Sprintf("md5((%s)::TEXT)::UUID::TEXT", number) }

var (
	sensorReadings = computed("sensors.parquet", 10e6, `printf('dev-%04d', i % 2000) AS device, TIMESTAMP '2024-03-01' + to_seconds(i // 2000 * 60 + dice(i, 1) % 5) AS at_time,
		if(dice(i, 2) % 50 = 0, NULL, 15 + dice(i, 3) % 1500 / 100) AS celsius, (30 + dice(i, 4) % 60)::INT AS humidity, dice(i, 5) % 400 / 100 AS volts`)
	contacts = computed("contacts.csv", 2e6, `i AS id, `+word("(dice(i, 1) % 9000)::INT")+` || ', ' || `+word("(dice(i, 2) % 3000)::INT")+` AS name,
		if(dice(i, 3) % 7 = 0, ' ', '') || if(dice(i, 4) % 5 = 0, 'M', 'm') || `+word("(dice(i, 5) % 1200000)::INT")+` || if(dice(i, 6) % 40 = 0, '.', '@') || `+word("(dice(i, 5) % 1200000 % 70)::INT")+` || '.example' AS email,
		`+word("(dice(i, 5) % 1200000 % 4000)::INT")+` AS city, printf('+1 555 %07d', dice(i, 7) % 10000000) AS phone`)
	filmRatings = computed("ratings.csv", 10e6, "i // 140 AS viewer, "+skewed("1", 60000)+" AS film, (1 + dice(i, 2) % 10) / 2 AS stars, 1100000000 + dice(i, 3) % 500000000 AS seconds")
	films       = &input{name: "films.csv", rows: 60001, fixed: true, query: "SELECT i AS film, " + phrase("10", 3) + ` AS title,
		array_to_string(list_transform(range(1 + (dice(i, 1) % 4)::INT), lambda k: 'Genre' || (5 * k + dice(i, 20 + k) % 5)), '|') AS genres FROM range({rows}) AS films(i)`}
	flights = computed("flights.csv", 4e6, `DATE '2023-01-01' + (i * 365 // {rows})::INT AS day, month(day) AS month, 'C' || `+skewed("1", 15)+` AS carrier, 'N' || dice(i, 2) % 5000 || 'X' AS tail,
		'A' || `+skewed("3", 350)+` AS origin, 'A' || `+skewed("4", 350)+` AS destination, (dice(i, 5) % 50 = 0)::INT AS cancelled, if(cancelled = 1, NULL, `+skewed("6", 400)+` - 12.0) AS delay,
		100 + dice(i, 7) % 2600 AS distance, `+listed(9, func(k int) string {
		return fmt.Sprintf("if(dice(i, %d) %% 3 = 0, NULL, dice(i, %d) %% 2400) AS minutes%d", 10+k, 30+k, k)
	}))
	payments = computed("ledger.parquet", 5e6, "i AS id, "+uuid(skewed("1", 200000))+` AS account, TIMESTAMP '2024-01-01' + to_seconds(i * 3) AS booked,
		(dice(i, 2) % 200000)::BIGINT - 100000 AS cents, ['card', 'transfer', 'fee', 'cash'][1 + (dice(i, 3) % 4)::INT] AS kind`)
	closedAccounts = computed("closed.parquet", 70e3, uuid("3 * i")+" AS account")

	survey = computed("survey.csv", 100e3, "i AS respondent, "+listed(120, func(k int) string {
		return fmt.Sprintf("['Agree', 'Strongly agree', 'Neither', 'Disagree', 'Strongly disagree', NULL][1 + %s] AS q%d", skewed(fmt.Sprint(k), 6), k)
	}))
	features = computed("features.csv", 400e3, "i AS id, dice(i, 99) % 2 AS label, "+listed(40, func(k int) string {
		return fmt.Sprintf("(dice(i, %d) %% 1000000007 / 1000000007 - 0.5) * %d AS f%[1]d", k, 1+k*k)
	}))
	accessLog = computed("requests.csv", 5e6, `concat_ws('.', 10, dice(i, 1) % 40, dice(i, 2) % 256, dice(i, 3) % 256) AS client, TIMESTAMP '2024-05-01' + to_seconds(i // 20) AS seen,
		if(dice(i, 4) % 8 = 0, 'POST /', 'GET /') || `+word(skewed("5", 30))+` || '/' || `+skewed("6", 3000)+` || ' HTTP/1.1' AS request,
		[200, 200, 200, 200, 200, 304, 301, 404, 500, 200][1 + (dice(i, 7) % 10)::INT] AS status, `+skewed("8", 2000000)+" AS bytes")

	shopOrders = computed("orders.csv", 3e6, `i AS id, printf('R%09d', i * 7919 % 1000000007) AS reference, 'c' || `+skewed("1", 900000)+` AS customer, 'L' || `+skewed("2", 60)+` AS country,
		dice(i, 3) % 300 || ' ' || `+word(skewed("4", 5000))+` || ' Street, ' || `+word(skewed("5", 800))+` AS address, DATE '2022-01-01' + (i * 700 // {rows})::INT AS placed,
		1 + `+skewed("6", 12)+" AS items, (199 + dice(i, 7) % 40000) / 100 AS total")
	shipments = computed("shipments.csv", 2e6, `printf('R%09d', (i * 1000003 % {rows} * 3 // 2) * 7919 % 1000000007) AS reference, 'carrier' || `+skewed("1", 9)+" AS carrier, dice(i, 2) % 20000 AS grams")
	plays     = computed("plays.jsonl", 1.5e6, `'u' || `+skewed("1", 400000)+` AS listener, {'artist': `+word(skewed("2", 8000))+`, 'title': `+phrase("10", 2)+`, 'explicit': dice(i, 3) % 9 = 0} AS track,
		{'os': ['ios', 'android', 'web'][1 + (dice(i, 4) % 3)::INT], 'version': '8.' || dice(i, 5) % 40} AS client, dice(i, 6) % 300000 AS ms`)
	genes = computed("genes.csv", 30e3, "printf('G%011d', i) AS gene, "+listed(500, func(k int) string {
		return fmt.Sprintf("if(dice(i, %d) %% 5 < 2, 0, dice(i, %d) %% (1000 + dice(i, 0) %% 900000) / 1000) AS s%[1]d", 1+k, 1000+k)
	}))
	scores = computed("scores.parquet", 8e6, "i AS id, 'player' || "+skewed("1", 500000)+" AS player, "+skewed("2", 5000)+` AS level, (dice(i, 3) % 1000000)::INT AS points,
		dice(i, 4) % 120000 / 1000 AS seconds, ['solo', 'solo', 'duel', 'team', 'trial'][1 + (dice(i, 5) % 5)::INT] AS mode`).with("COMPRESSION zstd")
	reviews = computed("reviews.csv", 1e6, `i AS id, strftime(TIMESTAMP '2020-01-01' + to_minutes((dice(i, 1) % 2000000)::INT), '%b %d, %Y %H:%M') AS posted,
		`+phrase("2", 2)+` || ' (' || upper(left(`+word(skewed("5", 90))+`, 2)) || '-' || dice(i, 6) % 90000 || ')' AS product, `+phrase("10", 18)+" AS text")
)
