package options

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/flow"
)

const mostThreads = 1024

// Run holds what applies to all the steps of a chain.
type Run struct {
	flow.Settings
	Quiet bool
}

// Flags returns the flags of the run.
func (r *Run) Flags() []Flag {
	return []Flag{
		Count("threads", "the number of threads (default: one for each core)", 1, func(n int64) { r.Threads = int(min(n, mostThreads)) }),
		Parsed("memory-limit", "SIZE", "the most memory to use, such as 512MB (default: half of what there is)", func(text string) error {
			size, err := humanize.ParseBytes(text)
			if err != nil || size < humanize.MiByte || size > math.MaxInt64 {
				return errors.New("it takes a size from 1MiB up, with its unit, such as 512MB or 4GB")
			}
			r.MemoryLimit = int64(size)
			return nil
		}),
		Text(&r.TempDir, "temp-dir", "DIR", "where to keep what does not fit in memory (default: the system's)"),
		Toggle(&r.InstanceRole, "instance-role", "for S3: take keys from the machine's instance metadata service"),
		Toggle(&r.Quiet, "quiet", "show no notes and no progress").WithShort("q"),
	}
}
