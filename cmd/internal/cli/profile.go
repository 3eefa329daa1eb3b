package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// profile writes a CPU profile to path, until stop is called.
func profile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // A profile that is cut short shows itself.
	}, pprof.StartCPUProfile(file)
}

// traced runs work, and records its tasks for bench/simulate if SWIVEL_TRACE names a file.
func traced(work func() error) error {
	path := os.Getenv("SWIVEL_TRACE")
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("SWIVEL_TRACE: %w", err)
	}
	stop, err := trace.Start()
	if err == nil {
		err = errors.Join(work(), stop(file))
	}
	return errors.Join(err, file.Close())
}
