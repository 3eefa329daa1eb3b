// Command s3 times a pivot of tables in S3 beside Polars. The store is
// a MinIO on this machine, behind a proxy that delays each request.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/swivel-etl/swivel/bench/loopback"
)

var (
	swivel = flag.String("swivel", "bin/swivel", "the command to time")
	minio  = flag.String("minio", "minio", "the MinIO server")
	python = flag.String("python", "python3", "a Python with Polars; empty to leave it out")
	rows   = flag.Int("rows", 10_000_000, "the rows of the table")
	delay  = flag.Duration("delay", 30*time.Millisecond, "what the proxy adds to each request")
	runs   = flag.Int("runs", 3, "the runs of each tool, of which the best counts")
)

// A layout is one way to store the table.
type layout struct {
	name, key string
	// flags write it, and glob follows key for Polars.
	flags, glob, format string
}

var layouts = []layout{
	{"Parquet", "sales.parquet", "", "", "parquet"},
	{"Parquet, small row groups", "groups.parquet", "--row-group-size 50000", "", "parquet"},
	{"Parquet, Hive folders", "sales", "--partition-by year,quarter", "/**/*.parquet", "parquet"},
	{"CSV", "sales.csv", "", "", "csv"},
}

// A tool writes the pivot of a layout as CSV. If it prints a number, that is its time in seconds.
type tool struct {
	name    string
	command func(l layout, endpoint, output string) []string
}

var tools = []tool{
	{"swivel", func(l layout, _, output string) []string {
		return []string{*swivel, "pivot", "s3://bench/" + l.key, "--by", "store", "--on", "quarter", "--agg", "sum(units)", "-o", output}
	}},
	{"Polars", func(l layout, endpoint, output string) []string {
		hive := ""
		if l.glob != "" {
			hive = ", hive_partitioning=True"
		}
		return []string{*python, "-c", fmt.Sprintf(`import time, polars as pl
start = time.perf_counter()
options = dict(aws_access_key_id=%q, aws_secret_access_key=%q, aws_region=%q, aws_endpoint_url=%q, aws_allow_http="true")
t = pl.scan_%s("s3://bench/%s", storage_options=options, credential_provider=None%s)
cells = t.group_by("store", "quarter").agg(pl.col("units").sum()).collect(engine="streaming")
cells.pivot("quarter", index="store", values="units", sort_columns=True).write_csv(%q)
print(time.perf_counter() - start)`, loopback.AccessKey, loopback.SecretKey, loopback.Region, endpoint, l.format, l.key+l.glob, hive, output)}
	}},
}

func main() {
	flag.Parse()
	if err := race(); err != nil {
		fmt.Fprintln(os.Stderr, "s3:", err)
		os.Exit(1)
	}
}

func race() error {
	store, err := loopback.StartMinIO(*minio)
	if err != nil {
		return err
	}
	defer store.Stop()
	dir, err := os.MkdirTemp("", "swivel-s3-")
	if err = errors.Join(err, store.MakeBucket("bench")); err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It holds only the small results.
	proxy := loopback.NewProxy(store.URL, *delay)
	defer proxy.Close()
	fmt.Println("| table | tool | seconds | requests | MB |\n|---|---|---:|---:|---:|")
	for _, l := range layouts {
		if _, err := run(store.URL, append([]string{*swivel, "gen", "sales", "-n", strconv.Itoa(*rows), "-o", "s3://bench/" + l.key}, strings.Fields(l.flags)...)); err != nil {
			return err
		}
		if err := compare(l, proxy, filepath.Join(dir, "out.csv")); err != nil {
			return err
		}
	}
	return nil
}

// compare times the tools on one layout, and demands the same rows of all.
func compare(l layout, proxy *loopback.Proxy, output string) error {
	var first []string
	for _, t := range tools {
		command := t.command(l, proxy.URL, output)
		if command[0] == "" {
			continue
		}
		var times []float64
		for range max(*runs, 1) {
			proxy.Requests.Store(0)
			proxy.Bytes.Store(0)
			seconds, err := run(proxy.URL, command)
			if err != nil {
				return err
			}
			times = append(times, seconds)
		}
		text, err := os.ReadFile(output)
		if err = errors.Join(err, os.Remove(output)); err != nil {
			return err
		}
		if lines := slices.Sorted(strings.Lines(string(text))); first == nil {
			first = lines
		} else if !slices.Equal(lines, first) {
			return fmt.Errorf("%s gives other rows than swivel for %s", t.name, l.name)
		}
		fmt.Printf("| %s | %s | %.2f | %d | %.1f |\n", l.name, t.name, slices.Min(times), proxy.Requests.Load(), float64(proxy.Bytes.Load())/1e6)
	}
	return nil
}

func run(endpoint string, args []string) (seconds float64, err error) {
	command := exec.Command(args[0], args[1:]...)
	command.Env, command.Stderr = loopback.Environ(endpoint), os.Stderr
	start := time.Now()
	printed, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", args[0], err)
	}
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64); err == nil {
		return seconds, nil
	}
	return time.Since(start).Seconds(), nil
}
