package table_test

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const readBack = `
import json, duckdb, polars, pyarrow.dataset
def keys(table):
    return [row["Order Städte"] for row in table.sort_by("v").to_pylist()]
print(json.dumps({
    "DuckDB": keys(duckdb.sql("from read_parquet('t/**/*.parquet', hive_partitioning = true)").to_arrow_table()),
    "Polars": keys(polars.read_parquet("t", hive_partitioning=True).to_arrow()),
    "pyarrow": keys(pyarrow.dataset.dataset("t", partitioning="hive").to_table()),
}))
`

func TestPeersReadAwkwardKeys(t *testing.T) {
	peers := os.Getenv("SWIVEL_PEERS")
	if peers == "" {
		t.Skip("SWIVEL_PEERS is not set")
	}
	keys := []string{"Zürich", "東京 🙂", "a b+c", " x ", "../up", `c:\d`, "50%", "%41", "a=b", `#"'*?[]^{}`, "a,b;c&d<e>|", "x\ty\nz", "NULL", "007", "end.", "a._COPYING_"}
	var text strings.Builder
	rows := [][]string{{"v", "Order Städte"}}
	for i, key := range keys {
		rows = append(rows, []string{strconv.Itoa(i), key})
	}
	d := newDesk(t, nil)
	d.must(stdcsv.NewWriter(&text).WriteAll(rows))
	d.put("in.csv", text.String()+"98,\n99,\"\"\n")
	d.must(d.copy("in.csv", reading{}, "t", writing{PartitionBy: []string{"2"}}))

	python := exec.CommandContext(t.Context(), filepath.Join(peers, "python"), "-c", readBack)
	python.Stderr = t.Output()
	output, err := python.Output()
	d.must(err)
	var got map[string][]*string
	d.must(json.Unmarshal(output, &got))
	for _, peer := range []string{"DuckDB", "Polars", "pyarrow"} {
		var read []string
		for _, key := range got[peer] {
			if key == nil {
				key = new("(null)")
			}
			read = append(read, *key)
		}
		d.equal(peer+": "+strings.Join(read, " / "), peer+": "+strings.Join(keys, " / ")+" / (null) / (null)")
	}
}
