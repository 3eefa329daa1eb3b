package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// generation is part of every cached input's path. Raise it when bench/gen changes its rows.
const generation = 1

// diceMacro hashes one number, as DuckDB's hashes of (i, 1) and (i, 2) are correlated.
const diceMacro = "CREATE MACRO dice(i, k) AS hash(i::BIGINT * 16384 + k); "

// An input is a file, or a folder of CSV files, that is made once and cached.
type input struct {
	// name ends in the format, or in a slash for a folder.
	name string
	// rows is the size at scale 1, or at every scale if fixed is set.
	rows  int64
	fixed bool
	// The rows come from a table of swivel gen, from another input, or from
	// query, where {rows} is their number and {t} the other input.
	table string
	from  *input
	query string
	// tpch, instead, names a table of TPC-H, whose scale is 1 at six million rows.
	tpch string
	// options go to DuckDB's COPY.
	options string
}

func generated(table string, rows int64) *input {
	return &input{name: table + ".csv", rows: rows, table: table}
}

// computed is an input whose columns are SQL expressions of the row number i.
// dice(i, 1), dice(i, 2)... serve as its random numbers.
func computed(name string, rows int64, columns string) *input {
	return &input{name: name, rows: rows, query: "SELECT " + columns + " FROM range({rows}) AS numbers(i)"}
}

// copied is the same rows, as DuckDB writes them under another name.
func (in *input) copied(name, options string) *input {
	return &input{name: name, rows: in.rows, from: in, options: options}
}

func (in *input) selected(name, columns string) *input {
	return &input{name: name, rows: in.rows, from: in, query: "SELECT " + columns + " FROM {t}"}
}

func (in *input) with(options string) *input {
	in.options = options
	return in
}

func (in *input) isFolder() bool { return strings.HasSuffix(in.name, "/") }

func (in *input) rowsAt(scale float64) int64 {
	if in.fixed {
		return in.rows
	}
	return max(int64(float64(in.rows)*scale), 1)
}

// recipe changes whenever the input's bytes would.
func (in *input) recipe() string {
	if in == nil {
		return ""
	}
	return fmt.Sprint(generation, in.name, in.table+in.tpch, in.query, in.options, in.from.recipe())
}

var errNeedsDuckDB = errors.New("its input is made with DuckDB, which is not in the race")

// inputPath returns the path of an input, which it makes unless it is cached.
func (t *harness) inputPath(ctx context.Context, in *input, scale float64) (string, error) {
	rows := strconv.FormatInt(in.rowsAt(scale), 10)
	writer, haveDuckDB := t.duckdb()
	plainCopy := in.query == "" && in.options == ""
	if in.table != "" || plainCopy && (!haveDuckDB || strings.HasSuffix(in.name, ".xlsx")) {
		writer = tool{Name: t.own.Name, path: t.own.path}
	} else if !haveDuckDB {
		return "", errNeedsDuckDB
	}
	if in.tpch != "" {
		i := slices.IndexFunc(t.peerTools, func(peer tool) bool { return peer.Name == duckdbRunner })
		if i < 0 {
			return "", errNeedsDuckDB // Only the build of 2.0 has the generator.
		}
		writer = t.peerTools[i]
	}
	hash := sha256.Sum256([]byte(in.recipe() + writer.Version))
	path := filepath.Join(t.cache, "data", fmt.Sprintf("%s-%s-%x-%s", rows, writer.Name, hash[:3], in.name))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	var source string
	if in.from != nil {
		var err error
		if source, err = t.inputPath(ctx, in.from, scale); err != nil {
			return "", err
		}
	}
	progress("making %s", path)
	temporary := filepath.Clean(in.name)
	args := []string{"gen", in.table, "--rows", rows, "-o", temporary}
	if in.tpch != "" {
		args = []string{"-c", fmt.Sprintf("CALL dbgen(sf = %s / 6e6); %s", rows, sqlCopy("FROM "+in.tpch, temporary, ""))}
	} else if writer.Name != t.own.Name {
		query := strings.NewReplacer("{rows}", rows, "{t}", sqlScan(source)).Replace(cmp.Or(in.query, "FROM {t}"))
		args = []string{"-c", diceMacro + sqlCopy(query, temporary, strings.ReplaceAll(in.options, "{rows}", rows))}
	} else if in.from != nil {
		args = []string{"convert", source, "-o", temporary}
	}
	return path, t.inScratch(func(dir string) error {
		if _, err := output(ctx, dir, writer.path, args...); err != nil {
			return fmt.Errorf("making %s: %w", in.name, err)
		}
		// Pages still on their way to the disk would slow the first runs.
		return errors.Join(eachFile(filepath.Join(dir, temporary), (*os.File).Sync), os.Rename(filepath.Join(dir, temporary), path))
	})
}

// inScratch runs work in a temporary folder on the disk of the inputs, so that a rename can move a file to them.
func (t *harness) inScratch(work func(dir string) error) error {
	data := filepath.Join(t.cache, "data")
	if err := os.MkdirAll(data, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(data, "scratch-")
	if err != nil {
		return err
	}
	return errors.Join(work(dir), os.RemoveAll(dir))
}

// eachFile opens the file at path, or each file in the folder there.
func eachFile(path string, use func(*os.File) error) error {
	return filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(use(file), file.Close())
	})
}

func sizeOf(path string) (size int64, err error) {
	err = eachFile(path, func(file *os.File) error {
		info, err := file.Stat()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
