package trace

import (
	"time"

	"golang.org/x/sys/unix"
)

const supported = true

func threadID() int              { return unix.Gettid() }
func threadTime() time.Duration  { return clock(unix.CLOCK_THREAD_CPUTIME_ID) }
func processTime() time.Duration { return clock(unix.CLOCK_PROCESS_CPUTIME_ID) }

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // It fails only for a clock that does not exist.
	return time.Duration(now.Nano())
}
