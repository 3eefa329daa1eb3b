// Command simulate tells how long a swivel command would take with a core for each of its --threads.
//
//	simulate bin/swivel convert trips.csv -o trips.parquet --threads 16
//
// It runs the command once, on the cores that there are, with its tasks recorded (see
// kernels/base/trace). The run has the partitions, buffers and workers of the larger machine,
// and pays for them. The record is then replayed under the scheduler's rules.
//
// The replay knows nothing of memory bandwidth, of shared caches, or of contention for short
// locks, in swivel or in the kernel. A real machine is likely to be slower.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

func main() {
	if err := simulate(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
}

func simulate(command []string) error {
	if len(command) < 2 {
		return errors.New("give a swivel command that writes to a file, with --threads for the number of cores")
	}
	r, err := record(command)
	if err != nil {
		return err
	}
	result, err := replay(r)
	if err == nil {
		fmt.Print(result)
	}
	return err
}

// record runs a command, and adds the time that its process took to exit.
func record(command []string) (r trace.Record, err error) {
	file, err := os.CreateTemp("", "swivel-trace-")
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	run := exec.CommandContext(context.Background(), command[0], command[1:]...)
	run.Env, run.Stdin, run.Stderr = append(os.Environ(), "SWIVEL_TRACE="+file.Name()), os.Stdin, os.Stderr
	if err := run.Run(); err != nil {
		return r, err
	}
	var beforeExit time.Duration
	decoder := json.NewDecoder(file)
	if err := errors.Join(decoder.Decode(&r), decoder.Decode(&beforeExit)); err != nil {
		return r, fmt.Errorf("reading the record: %w", err)
	}
	exit := max(0, run.ProcessState.UserTime()+run.ProcessState.SystemTime()-beforeExit)
	r.Main = append(r.Main, &trace.Step{Name: len(r.Names), Time: exit})
	r.Names, r.Time = append(r.Names, "exit"), r.Time+exit
	return r, nil
}

// A result is the outcome of a replay. Its wall is work/cores and the sum of lost.
type result struct {
	cores      int
	wall, work time.Duration
	// busy is the processor time of each kind of work.
	busy map[string]time.Duration
	// lost is how much each kind of work added to wall by keeping other cores idle.
	lost map[string]time.Duration
}

// String ends with a line for programs: what bounds the job, and the simulated seconds.
func (r result) String() string {
	names := slices.SortedFunc(maps.Keys(r.busy), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.lost[b], r.lost[a]), cmp.Compare(a, b))
	})
	var text strings.Builder
	fmt.Fprintf(&text, "%.3f s of processor time keep %.1f of %d simulated cores busy.\n\n lost ms  busy ms\n", r.work.Seconds(), float64(r.work)/float64(r.wall), r.cores)
	for _, name := range names {
		if r.lost[name] > r.wall/100 || r.busy[name] > r.work/20 {
			fmt.Fprintf(&text, "%8.1f %8.1f  %s\n", 1000*r.lost[name].Seconds(), 1000*r.busy[name].Seconds(), name)
		}
	}
	fmt.Fprintf(&text, "\n%s (%d%%)\t%.4f\n", names[0], 100*r.lost[names[0]]/r.wall, r.wall.Seconds())
	return text.String()
}
