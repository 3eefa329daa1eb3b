package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// showProgress draws a bar on a terminal, from a second into the run until hide is called.
func (j *job) showProgress() (hide func()) {
	last := j.stages[len(j.stages)-1]
	printsRows := isTerminal(j.stdout) && slices.Contains(j.outputs(), "-") && last.hasOutputFlags
	if j.quiet || !isTerminal(j.stderr) || printsRows {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		select {
		case <-time.After(time.Second):
			j.drawProgress(done)
		case <-done:
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

func (j *job) drawProgress(done <-chan struct{}) {
	stats := j.settings.Stats
	var bar *progressbar.ProgressBar
	// Errors in drawing are ignored: the run matters more than its bar.
	defer func() { _ = bar.Clear() }()
	for pass, tick := int64(-1), time.Tick(100*time.Millisecond); ; {
		size, position, doing := stats.BytesToRead.Load(), stats.BytesRead.Load(), "reading"
		if position == 0 {
			size, position, doing = 0, stats.BytesWritten.Load(), "writing"
		}
		if now := stats.Passes.Load(); now != pass {
			if pass = now; size == 0 {
				size = -1
			}
			bar = progressbar.NewOptions64(size, progressbar.OptionSetWriter(j.stderr), progressbar.OptionShowBytes(true),
				progressbar.OptionSetWidth(24), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		if size > 0 && position >= size {
			position, doing = size-1, "finishing"
		}
		bar.Describe(doing)
		_ = bar.Set64(position)
		select {
		case <-tick:
		case <-done:
			return
		}
	}
}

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
	if r.Rate = float64(r.BytesRead) / 1e6 / r.Seconds; r.BytesRead == 0 {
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
