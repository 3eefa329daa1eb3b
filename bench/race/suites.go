package main

import (
	"fmt"
	"slices"
)

var suiteNames = []string{"real", "fresh", "race", "wide", "options", "functions", "scaling", simulated, "memory", "api"}

var suites = map[string]func() []workload{
	"real": realSuite, "fresh": freshSuite, "race": raceSuite, "wide": wideSuite, "options": optionsSuite, "functions": functionsSuite,
	"scaling": scalingSuite, simulated: simulatedSuite, "memory": memorySuite, "api": apiSuite,
}

var (
	visitsCSV = generated("visits", 5e6)
	salesCSV  = generated("sales", 10e6)
	wideCSV   = generated("wide", 1e6)
	tripsCSV  = generated("trips", 3e6)

	salesParquet = salesCSV.copied("sales.parquet", "")
	wideParquet  = wideCSV.copied("wide.parquet", "")
	tripsParquet = tripsCSV.copied("trips.parquet", "")
)

const quarters, months = "'Q1', 'Q2', 'Q3', 'Q4'", "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12"

var byQuarter = pivot("year", "quarter", "sum(sales)", quarters)

// labels lists count names that are a format of 0, 1, 2..., for pivot.
func labels(format string, count int) string {
	return listed(count, func(i int) string { return fmt.Sprintf("'"+format+"'", i) })
}

func raceSuite() []workload {
	w := func(name string, in *input, j job, format string, times float64) workload {
		return newWorkload(name, in, j, format, faster(times), halfPeerMemory, peerSize)
	}
	return []workload{
		w("explode-csv", visitsCSV, explode("page"), "csv", 3),
		w("explode-to-parquet", visitsCSV, explode("page"), "parquet", 2),
		w("explode-distinct", visitsCSV, explode("page").then(distinct("email", "page")), "csv", 3),
		w("pivot-csv", salesCSV, byQuarter, "csv", 3),
		w("pivot-parquet", salesParquet, byQuarter, "csv", 2),
		w("pivot-many-rows", salesParquet, pivot("customer", "month", "sum(sales)", months), "parquet", 2),
		w("pivot-many-columns", salesParquet, pivot("year,month", "store", "sum(sales)", labels("store_%03d", 200)), "parquet", 2),
		w("distinct-parquet", salesParquet, distinct("customer", "store"), "csv", 2),
		w("unpivot-csv", wideCSV, unpivot("id,site"), "parquet", 2),
		w("unpivot-parquet", wideParquet, unpivot("id,site"), "parquet", 2),
		w("csv-to-parquet", tripsCSV, convert(), "parquet", 2),
		w("parquet-to-csv", tripsParquet, convert(), "csv", 2),
	}
}

// raceSample is the workloads of the race that bench/api also has.
func raceSample() []workload {
	names := []string{"explode-csv", "explode-distinct", "pivot-csv", "pivot-many-rows", "unpivot-parquet", "csv-to-parquet"}
	return slices.DeleteFunc(raceSuite(), func(w workload) bool { return !slices.Contains(names, w.name) })
}

const twoThreads, oneThread = "2 threads", "1 thread"

func scalingSuite() []workload {
	var rows, threads []workload
	for _, w := range raceSample() {
		goals := []goal{atMost("10x rows", 11, "swivel")}
		if streams := w.name != "explode-distinct" && w.name != "pivot-many-rows"; streams {
			goals = append(goals, flatMemory)
		}
		rows = append(rows, w.alone("rows-"+w.name, []entry{{label: "swivel"}, {label: "10x rows", growth: 10}}, goals...))
	}
	for _, w := range raceSuite() {
		entries := []entry{{label: twoThreads, flags: "--threads 2"}, {label: oneThread, flags: "--threads 1"}}
		threads = append(threads, w.alone("threads-"+w.name, entries, faster(1.7)))
	}
	kilobyte := &input{name: "sales.csv", table: "sales", rows: 23, fixed: true}
	return slices.Concat(rows, threads, []workload{
		newWorkload("kilobyte-pivot", kilobyte, byQuarter, "csv", within(0.015)),
		newWorkload("kilobyte-to-parquet", kilobyte, convert(), "parquet", within(0.015)),
	})
}

func memorySuite() []workload {
	const limit, keys, attributes = "512MB", 10e6, 30
	// Each key has every attribute, and its rows lie all over the file.
	facts := computed("facts.parquet", keys*attributes, `i * 1000003 % ({rows} // 30 + 1) AS entity,
		printf('a%02d', i // ({rows} // 30 + 1)) AS attribute, (hash(i) % 1000)::INT AS amount`)
	visitors := computed("visitors.parquet", 50e6, "printf('site%02d', dice(i, 1) % 50) AS site, printf('%016x', hash(i)) AS visitor")
	wideTable := pivot("entity", "attribute", "max(amount)", labels("a%02d", attributes))
	wideTable.equivalence = equivalence{}
	limited := func(name string, in *input, j job) workload {
		w := newWorkload(name, in, j, "parquet", peakUnder(1.2*512*megabyte), atMost("swivel", 2.5, "unlimited"))
		w.entries = []entry{{label: "swivel", flags: "--memory-limit " + limit}, {label: "unlimited", flags: "--memory-limit 1TB"}}
		w.peers, w.settings = []string{duckdbCLI, duckdbRunner}, "SET memory_limit = '"+limit+"'; SET preserve_insertion_order = false; "
		return w
	}
	return []workload{limited("spill-pivot", facts, wideTable), limited("spill-distinct", visitors, distinct("visitor", "site"))}
}

func apiSuite() []workload {
	var suite []workload
	for _, w := range raceSample() {
		entries := []entry{{label: "Go API", apiJob: w.name}, {label: "command"}}
		suite = append(suite, w.alone("api-"+w.name, entries, atMost("Go API", 1.1, "command")))
	}
	return suite
}
