package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pbnjay/memory"
)

// A report is the results of one suite, and what they were measured with.
type report struct {
	Suite   string
	Date    string
	Machine string
	Tools   []tool
	Scale   float64
	Runs    int
	Results []result
}

func (t *harness) newReport(suite string) report {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		processor = string(model[1])
	}
	machine := fmt.Sprintf("%s, %d cores, %.0f GiB, %s/%s, %s",
		processor, runtime.GOMAXPROCS(0), float64(memory.TotalMemory())/(1<<30), runtime.GOOS, runtime.GOARCH, runtime.Version())
	return report{suite, time.Now().Format(time.DateOnly), machine, append([]tool{t.own}, t.peerTools...), t.scale, t.runs, nil}
}

func loadReport(path string) (r report, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	if err != nil || !slices.Contains(suiteNames, r.Suite) {
		return r, errors.Join(fmt.Errorf("%s does not hold the results of a suite", path), err)
	}
	return r, nil
}

func (r report) save(folder string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	err = cmp.Or(err, os.MkdirAll(folder, 0o755))
	for extension, content := range map[string]string{".json": string(data) + "\n", ".md": r.text(true), ".svg": r.chart()} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, r.Suite+extension), []byte(content), 0o644))
	}
	return err
}

// title is how readers know the tool with a label.
func (r report) title(label string) string {
	name := map[string]string{duckdbCLI: "DuckDB", duckdbRunner: "DuckDB", polars: "Polars"}[label]
	for _, t := range r.Tools {
		if t.Name == label && name != "" {
			return name + " " + t.Version
		}
	}
	return label
}

func (r report) conditions() string {
	return fmt.Sprintf("%s. Scale %g, best of %d, %s", r.Machine, r.Scale, r.Runs, r.Date)
}

func (r result) labels() []string {
	var labels []string
	for _, run := range r.Runs {
		labels = append(labels, run.Label)
	}
	return labels
}

// text has a table for each sequence of results with the same labels.
func (r report) text(markdown bool) string {
	var versions, notes []string
	for _, t := range r.Tools {
		versions = append(versions, strings.TrimSuffix(r.title(t.Name), " "+t.Version)+" "+t.Version)
	}
	paragraphs := []string{fmt.Sprintf("Suite %s: %s.\n%s.\n", r.Suite, strings.Join(versions, ", "), r.conditions())}
	for _, result := range r.Results {
		notes = append(notes, r.notes(result)...)
	}
	for left := r.measured(); len(left) > 0; {
		n := 1
		for n < len(left) && slices.Equal(left[n].labels(), left[0].labels()) {
			n++
		}
		if r.Suite == simulated {
			paragraphs = append(paragraphs, simulatedTable(left[:n], markdown))
		} else {
			paragraphs = append(paragraphs, table(r.rows(left[:n]), markdown), summary(left[:n]))
		}
		left = left[n:]
	}
	if len(notes) > 0 {
		paragraphs = append(paragraphs, "- "+strings.Join(notes, "\n- ")+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (r report) measured() []result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(result result) bool { return len(result.Runs) == 0 })
}

func (r report) notes(result result) []string {
	var notes []string
	if result.Skipped != "" {
		notes = append(notes, result.Workload+" was skipped: "+result.Skipped)
	}
	for _, fault := range result.Faults {
		notes = append(notes, result.Workload+": "+fault)
	}
	for _, run := range result.Runs {
		if run.Peer && run.Error != "" {
			notes = append(notes, fmt.Sprintf("%s: %s failed: %.100s", result.Workload, r.title(run.Label), run.Error))
		}
	}
	return notes
}

func seconds(s float64) string {
	if s < 0.1 {
		return fmt.Sprintf("%.4f", s)
	}
	return fmt.Sprintf("%.2f", s)
}

func megabytes(bytes int64) string {
	if bytes < 10*megabyte {
		return fmt.Sprintf("%.3g", float64(bytes)/megabyte)
	}
	return fmt.Sprintf("%.0f", float64(bytes)/megabyte)
}

// rows gives memory and size as swivel's, then the fastest rival's.
func (r report) rows(results []result) [][]string {
	header := []string{"workload"}
	for _, label := range results[0].labels() {
		header = append(header, r.title(label))
	}
	rows := [][]string{append(header, "ratio", "peak MB", "output MB", "bare I/O", "rows", "goals")}
	for _, result := range results {
		ratio, peak, size := "", megabytes(result.Runs[0].PeakBytes), megabytes(result.Runs[0].OutputBytes)
		if rival, ok := result.fastest(); ok {
			ratio = fmt.Sprintf("%.2fx", rival.Seconds/result.Runs[0].Seconds)
			peak, size = peak+" / "+megabytes(rival.PeakBytes), size+" / "+megabytes(rival.OutputBytes)
		}
		rows = append(rows, append(result.times(), ratio, peak, size, seconds(result.CopySeconds), result.agreement(), result.outcome()))
	}
	return rows
}

// times starts the row of a result.
func (r result) times() []string {
	row := []string{r.Workload}
	for _, run := range r.Runs {
		row = append(row, seconds(run.Seconds))
		if run.Error != "" {
			row[len(row)-1] = "failed"
		}
	}
	return row
}

func (r result) agreement() string {
	switch {
	case len(r.Faults) > 0:
		return "FAULT"
	case r.Compared == 0:
		return "not compared"
	}
	return "agree"
}

func (r result) outcome() string {
	var missed []string
	for _, v := range r.Verdicts {
		if !v.Met {
			missed = append(missed, v.Goal)
		}
	}
	switch {
	case len(missed) > 0:
		return "missed " + strings.Join(missed, ", ")
	case len(r.Verdicts) > 0:
		return "met"
	}
	return "-"
}

// meanRatio is the geometric mean over the results that have a ratio and no fault.
func meanRatio(results []result) (mean float64, count int) {
	for _, r := range results {
		if ratio, ok := r.ratio(); ok && len(r.Faults) == 0 {
			mean, count = mean+math.Log(ratio), count+1
		}
	}
	return math.Exp(mean / float64(count)), count
}

func summary(results []result) string {
	met, judged := 0, 0
	for _, r := range results {
		if len(r.Verdicts) > 0 {
			judged++
		}
		if r.outcome() == "met" {
			met++
		}
	}
	text := fmt.Sprintf("Times are in seconds. Goals are met on %d of %d workloads judged.", met, judged)
	mean, count := meanRatio(results)
	if count > 0 {
		text += fmt.Sprintf(" The geometric mean of %d ratios is %.2fx.", count, mean)
	}
	return text + "\n"
}

// table aligns rows, of which the first is the header. In Markdown, all but
// the first column and the last two hold numbers.
func table(rows [][]string, markdown bool) string {
	var text strings.Builder
	if markdown {
		for i, row := range rows {
			text.WriteString("| " + strings.Join(row, " | ") + " |\n")
			if i == 0 {
				text.WriteString("|---|" + strings.Repeat("---:|", len(row)-3) + "---|---|\n")
			}
		}
		return text.String()
	}
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(aligned, strings.Join(row, "\t")) // A strings.Builder never fails.
	}
	_ = aligned.Flush()
	return text.String()
}
