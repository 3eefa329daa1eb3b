//go:build !linux

package trace

import "time"

// Supported tells whether the system has the clocks.
const Supported = false

func threadID() int             { return 0 }
func threadTime() time.Duration { return 0 }

// ProcessTime is the processor time that the process has taken, if Supported is set.
func ProcessTime() time.Duration { return 0 }
