//go:build !linux

package trace

import "time"

const supported = false

func threadID() int              { return 0 }
func threadTime() time.Duration  { return 0 }
func processTime() time.Duration { return 0 }
