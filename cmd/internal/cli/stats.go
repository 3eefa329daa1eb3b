package cli

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// report words the statistics of a run as "text" or "json".
func report(stats *flow.Stats, took time.Duration, format string) string {
	r := struct {
		RowsRead     int64   `json:"rows_read"`
		RowsWritten  int64   `json:"rows_written"`
		BytesRead    int64   `json:"bytes_read"`
		BytesWritten int64   `json:"bytes_written"`
		Seconds      float64 `json:"seconds"`
		Rate         float64 `json:"mb_per_second"`
		PeakMemory   int64   `json:"peak_memory_bytes"`
		BytesSpilled int64   `json:"bytes_spilled"`
		Passes       int64   `json:"passes"`
	}{
		RowsRead: stats.RowsRead.Load(), RowsWritten: stats.RowsWritten.Load(), BytesRead: stats.BytesRead.Load(), BytesWritten: stats.BytesWritten.Load(),
		Seconds: max(took, time.Microsecond).Seconds(), PeakMemory: peakMemory(), BytesSpilled: stats.BytesSpilled.Load(), Passes: stats.Passes.Load(),
	}
	r.Rate = float64(r.BytesRead) / 1e6 / r.Seconds
	if r.BytesRead == 0 {
		r.Rate = float64(r.BytesWritten) / 1e6 / r.Seconds
	}
	if format == "json" {
		text, _ := json.Marshal(r) // Its numbers are finite.
		return string(text)
	}
	size := func(n int64) string { return humanize.Bytes(uint64(n)) }
	return fmt.Sprintf("rows read: %s (%s), rows written: %s (%s), %.3f seconds, %.0f MB/s, peak memory %s, spilled %s",
		humanize.Comma(r.RowsRead), size(r.BytesRead), humanize.Comma(r.RowsWritten), size(r.BytesWritten), r.Seconds, r.Rate, size(r.PeakMemory), size(r.BytesSpilled))
}
