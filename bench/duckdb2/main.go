// Command duckdb2 runs SQL in DuckDB 2.0, for the race. It takes the two
// arguments of DuckDB's own command that the race needs: --version and -c SQL.
// It is a module of its own because it needs cgo.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "duckdb2:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	switch {
	case len(args) == 1 && args[0] == "--version":
		var version string
		if err = db.QueryRow("SELECT version()").Scan(&version); err == nil {
			fmt.Println(version)
		}
	case len(args) == 2 && args[0] == "-c":
		_, err = db.Exec(args[1])
	default:
		err = errors.New("usage: duckdb2 --version | -c SQL")
	}
	return err
}
