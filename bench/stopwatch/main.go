// Command stopwatch runs a command and prints its seconds and its peak bytes
// of resident memory, after whatever the command prints.
//
//	stopwatch TIMEOUT COMMAND [ARG...]
//
// It is a program apart, and a small one, because on Linux a child's peak
// starts from that of its parent, and the race grows large as it checks rows.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: stopwatch TIMEOUT COMMAND [ARG...] (TIMEOUT as in 90s)")
	}
	timeout, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), timeout, fmt.Errorf("stopped after %s", timeout))
	defer cancel()
	command := exec.CommandContext(ctx, args[1], args[2:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	fmt.Println(time.Since(start).Seconds(), peakBytes(command.ProcessState))
	return nil
}
