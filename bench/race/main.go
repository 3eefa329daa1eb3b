// Command race times swivel beside DuckDB and Polars, as whole commands on the
// same files, and checks that their rows agree. docs/performance.md has the method.
//
// A workload is an input, a job and goals. A job is one task in three
// languages: swivel's arguments, SQL and Polars, with every idiom that might
// be a peer's best. The race imports nothing of swivel, so that swivel's
// readers never vouch for its writers.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

type options struct {
	suites, peers            []string
	only                     string
	scale                    float64
	runs, checks             int
	timeout                  time.Duration
	swivel, cache, out, from string
	markdown, list, prepare  bool
}

func parseOptions(args []string) (options, error) {
	var o options
	cache, _ := os.UserCacheDir()
	flags := pflag.NewFlagSet("race", pflag.ContinueOnError)
	flags.StringSliceVar(&o.suites, "suite", []string{"real"}, "suites to run: "+strings.Join(suiteNames, ", ")+", or all")
	flags.StringVar(&o.only, "only", "", "run the workloads whose names match this regular expression")
	flags.Float64Var(&o.scale, "scale", 1, "multiply the rows of every input by this")
	flags.IntVar(&o.runs, "runs", 3, "runs of each command; the fastest counts")
	flags.IntVar(&o.checks, "checks", 100, "the most outputs to compare with swivel's in each workload; large ones take longer to check than to make")
	flags.StringSliceVar(&o.peers, "peers", peerNames, "peers to race, or none")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "longest that one run may take")
	flags.StringVar(&o.swivel, "swivel", "bin/swivel", "the swivel command")
	flags.StringVar(&o.cache, "cache", filepath.Join(cache, "swivel"), "folder for peers, inputs and outputs")
	flags.StringVar(&o.out, "out", "bin/results", "folder for the JSON, Markdown and SVG of each suite")
	flags.StringVar(&o.from, "from", "", "show the results in this JSON file and run nothing")
	flags.BoolVar(&o.markdown, "markdown", false, "print the tables as Markdown")
	flags.BoolVar(&o.list, "list", false, "list the workloads and their commands")
	flags.BoolVar(&o.prepare, "prepare", false, "make the inputs and time nothing")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if slices.Contains(o.suites, "all") {
		o.suites = suiteNames
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; choose workloads with --suite and --only", flags.Arg(0))
	}
	if !(o.scale > 0) || o.runs < 1 {
		return o, errors.New("--scale and --runs must be above 0")
	}
	return o, errors.Join(allAmong("--suite", o.suites, suiteNames), allAmong("--peers", o.peers, append([]string{"none"}, peerNames...)))
}

func allAmong(flag string, chosen, known []string) error {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: %q is not one of %s", flag, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	o, err := parseOptions(os.Args[1:])
	if err == nil {
		err = o.run(ctx, os.Stdout)
	}
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		progress("race: %v", err)
		os.Exit(1)
	}
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (o options) run(ctx context.Context, stdout io.Writer) error {
	if o.from != "" {
		r, err := loadReport(o.from)
		if err != nil {
			return err
		}
		return o.publish(stdout, r)
	}
	chosen, err := o.workloads()
	if err != nil {
		return err
	}
	if o.list {
		return listWorkloads(stdout, o.suites, chosen)
	}
	t, err := newHarness(ctx, o)
	if err != nil {
		return err
	}
	var faults []error
	for _, suite := range o.suites {
		r := t.newReport(suite)
		for _, w := range chosen[suite] {
			result, err := t.race(ctx, w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			r.Results = append(r.Results, result)
			for _, fault := range result.Faults {
				faults = append(faults, fmt.Errorf("%s: %s", w.name, fault))
			}
		}
		if len(r.Results) > 0 && !o.prepare {
			faults = append(faults, o.publish(stdout, r))
		}
	}
	return errors.Join(faults...)
}

// workloads returns the chosen workloads of each suite.
func (o options) workloads() (map[string][]workload, error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return nil, fmt.Errorf("--only: %w", err)
	}
	chosen := map[string][]workload{}
	for _, suite := range o.suites {
		for _, w := range suites[suite]() {
			if only.MatchString(w.name) {
				chosen[suite] = append(chosen[suite], w)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload of %s matches %q; --list shows them", strings.Join(o.suites, ", "), o.only)
	}
	return chosen, nil
}

func listWorkloads(stdout io.Writer, names []string, chosen map[string][]workload) error {
	rows := [][]string{{"suite", "workload", "command"}}
	for _, suite := range names {
		for _, w := range chosen[suite] {
			rows = append(rows, []string{suite, w.name, "swivel " + strings.Join(w.arguments(w.input.name), " ")})
		}
	}
	_, err := io.WriteString(stdout, table(rows, false))
	return err
}

// publish prints a report and writes its files.
func (o options) publish(stdout io.Writer, r report) error {
	if _, err := io.WriteString(stdout, r.text(o.markdown)+"\n"); err != nil {
		return err
	}
	progress("writing %s.{json,md,svg}", filepath.Join(o.out, r.Suite))
	return r.save(o.out)
}
