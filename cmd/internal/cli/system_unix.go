//go:build unix

package cli

import (
	"errors"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
)

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// peakMemory is the most bytes that have been resident.
func peakMemory() int64 {
	// On Linux, getrusage also counts the process that started this one.
	status, _ := os.ReadFile("/proc/self/status")
	if found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); found != nil {
		kibibytes, _ := strconv.ParseInt(string(found[1]), 10, 64)
		return kibibytes << 10
	}
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss) //nolint:unconvert // Its type varies.
	}
	return int64(usage.Maxrss) << 10 //nolint:unconvert // Its type varies.
}
