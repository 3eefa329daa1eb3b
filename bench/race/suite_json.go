package main

var (
	// requests is a flat log, a line of about 200 bytes for each row.
	requests = computed("requests.parquet", 2e6, `i AS id, TIMESTAMP '2024-01-01' + to_seconds(i // 3) AS seen, 'user' || dice(i, 1) % 200000 AS visitor,
		['GET', 'GET', 'GET', 'POST', 'PUT'][1 + (dice(i, 2) % 5)::INT] AS method, '/' || `+word(skewed("3", 40))+` || '/' || `+skewed("4", 50000)+` AS path,
		[200, 200, 200, 304, 404, 500][1 + (dice(i, 5) % 6)::INT] AS status, (dice(i, 6) % 100000)::INT AS bytes, dice(i, 7) % 100000 / 100 AS millis,
		dice(i, 8) % 4 = 0 AS cached, if(dice(i, 9) % 10 = 0, NULL, `+phrase("200", 2)+`) AS query`)
	requestLines = requests.copied("requests.jsonl", "")

	// events has the shape of GitHub Archive's push events.
	events = computed("events.jsonl", 800e3, `(30000000000 + i)::TEXT AS id, ['PushEvent', 'PushEvent', 'WatchEvent', 'CreateEvent'][1 + (dice(i, 1) % 4)::INT] AS type,
		{id: `+skewed("2", 500000)+`, login: `+word(skewed("2", 500000))+`} AS actor,
		{id: `+skewed("3", 200000)+`, name: `+word(skewed("3", 200000))+` || '/' || `+word(skewed("3", 200000)+" + 1")+`} AS repo,
		{ref: 'refs/heads/' || `+word(skewed("4", 30))+`, size: (dice(i, 5) % 3)::INT, commits: list_transform(range((dice(i, 5) % 3)::INT), lambda k:
			{sha: md5((3 * i + k)::TEXT), author: {name: `+word(skewed("6", 50000))+`}, message: `+phrase("100 + 10 * k", 5)+`, "distinct": dice(i, 7 + k) % 5 > 0})} AS payload,
		true AS public, TIMESTAMP '2024-01-01' + to_seconds(i // 200) AS created_at`)
)

func jsonWorkloads() []workload {
	// Polars leaves the timestamps of JSON as text unless it is told.
	toParquet := func(timestamps string) job {
		return newJob("convert", "FROM {t}", "t.with_columns(c('"+timestamps+"').str.to_datetime('%Y-%m-%d %H:%M:%S'))")
	}
	return []workload{
		newWorkload("json-flat", requestLines, toParquet("seen"), "parquet", faster(2), peerMemory, peerSize),
		newWorkload("json-nested", events, toParquet("created_at"), "parquet", faster(2), peerMemory, peerSize),
		newWorkload("json-output", requests, convert(), "jsonl", faster(2), peerMemory),
	}
}
