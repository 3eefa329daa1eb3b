// Package cli is the command line, for the program swivel and for the command in Python's wheel.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	exitData  = 1
	exitUsage = 2
)

// interrupted is held for good once a signal has come.
var interrupted sync.Mutex

// Main runs the command that args give, and ends the process. The release may be empty.
func Main(args []string, release string) {
	version = release
	handleSignals()
	os.Exit(run(args, os.Stdout, os.Stderr))
}

// handleSignals makes a closed pipe an error and not a signal, and removes
// unfinished files on an interrupt. It does not wait for the run to wind down,
// as that may be blocked on a read.
func handleSignals() {
	signal.Ignore(syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // as under nohup
			signal.Notify(interrupts, s)
		}
	}
	go func() {
		number, _ := (<-interrupts).(syscall.Signal)
		interrupted.Lock() // The run must not end first, with another status.
		hideProgress()
		storage.AbortAll()
		os.Exit(128 + int(number))
	}()
}

// run does what args say, and returns the exit status.
func run(args []string, stdout, stderr io.Writer) int {
	j := &job{stdout: stdout, stderr: stderr}
	err := j.parse(args)
	if err == nil && len(j.Stages) > 0 {
		err = traced(func() error { return j.run(context.Background()) })
	}
	interrupted.Lock()
	defer interrupted.Unlock()
	if err == nil || isClosedPipe(err) {
		return 0
	}
	say(stderr, "swivel: "+storage.Redact(err.Error(), args))
	if _, isUsage := errors.AsType[*flow.UsageError](err); isUsage {
		return exitUsage
	}
	return exitData
}

// say writes a message, with what could act on a terminal escaped.
func say(to io.Writer, message string) {
	_, _ = fmt.Fprintln(to, escapeLines(message)) // There is nowhere left to report to.
}
