package trace

import (
	"time"

	"golang.org/x/sys/unix"
)

// Supported tells whether the system has the clocks.
const Supported = true

func threadID() int             { return unix.Gettid() }
func threadTime() time.Duration { return clock(unix.CLOCK_THREAD_CPUTIME_ID) }

// ProcessTime is the processor time that the process has taken, if Supported is set.
func ProcessTime() time.Duration { return clock(unix.CLOCK_PROCESS_CPUTIME_ID) }

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // It fails only for a clock that does not exist.
	return time.Duration(now.Nano())
}
