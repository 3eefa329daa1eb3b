// Command duckdb2 runs SQL in DuckDB 2.0, for the race. It takes the two
// arguments of DuckDB's own command that the race needs: --version and -c SQL.
// It is a module of its own because it needs cgo.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "--version":
		fmt.Println(mapping.LibraryVersion())
	case len(args) == 2 && args[0] == "-c":
		err = run(args[1])
	default:
		err = errors.New("usage: duckdb2 --version | -c SQL")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run uses the C API. Package database/sql would prepare each statement before
// it runs it, and so open and sample every input twice.
func run(sql string) error {
	var db mapping.Database
	var problem string
	if mapping.OpenExt(":memory:", &db, mapping.Config{}, &problem) == mapping.StateError {
		return errors.New(problem)
	}
	defer mapping.Close(&db)
	var connection mapping.Connection
	if mapping.Connect(db, &connection) == mapping.StateError {
		return errors.New("cannot connect to the database")
	}
	defer mapping.Disconnect(&connection)
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if mapping.Query(connection, sql, &result) == mapping.StateError {
		return errors.New(mapping.ResultError(&result))
	}
	return nil
}
