package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

func createNameless(dir string) (*os.File, error) {
	// O_EXCL forbids giving the file a name later.
	if file, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink(dir) // Not every file system has O_TMPFILE.
}
