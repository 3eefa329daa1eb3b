// Command swivel reshapes tables and converts them between formats.
package main

import (
	"os"

	"github.com/swivel-etl/swivel/cmd/internal/cli"
)

// version is set when a release is linked.
var version = ""

func main() { cli.Main(os.Args[1:], version) }
