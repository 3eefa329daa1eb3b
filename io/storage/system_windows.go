package storage

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func checkWritable(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}

// inherit does nothing: a new file has the access rules of its folder.
func inherit(*os.File, fs.FileInfo) {}

// brokenPipe gives a closed pipe the error that it has elsewhere.
func brokenPipe(err error) error {
	if errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA) {
		return syscall.EPIPE
	}
	return err
}
