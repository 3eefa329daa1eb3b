//go:build !linux && !windows

package spill

import "os"

func createNameless(dir string) (*os.File, error) { return createAndUnlink(dir) }
