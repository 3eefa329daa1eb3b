package main

// ledger has a column of each kind of cell. swivel writes its workbook, as DuckDB needs an extension for that.
var ledger = computed("ledger.parquet", 300e3, `i AS id, DATE '2020-01-01' + (dice(i, 1) % 1500)::INT AS day, TIMESTAMP '2020-01-01' + to_seconds(dice(i, 2) % 100000000) AS seen,
	'customer ' || dice(i, 3) % 50000 AS customer, 'store' || dice(i, 4) % 200 AS store, ['food', 'toys', 'tools & parts', 'garden'][1 + (dice(i, 5) % 4)::INT] AS category,
	(dice(i, 6) % 100)::INT AS quantity, dice(i, 7) % 100000 / 100 AS price, dice(i, 8) % 1000000 / 999983 AS rate, dice(i, 9) % 2 = 0 AS paid,
	if(dice(i, 10) % 3 = 0, NULL, `+phrase("200", 4)+`) AS note`).copied("ledger.xlsx", "")

func xlsxWorkloads() []workload {
	w := newWorkload("xlsx-to-parquet", ledger, job{swivel: "convert", polars: []string{"pl.read_excel({path})"}}, "parquet", faster(2), peerMemory, peerSize)
	w.peers = []string{polars} // Its Python needs fastexcel.
	return []workload{w}
}
