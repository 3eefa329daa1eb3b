//go:build !linux

package storage

import (
	"errors"
	"io/fs"
	"os"
)

func createNameless(string, fs.FileMode) *os.File { return nil }
func giveName(*os.File, string) error             { return errors.ErrUnsupported }
func exchange(string, string) error               { return errors.ErrUnsupported }
func (*fileDraft) reserve(int64)                  {}
func widenPipe(*os.File)                          {}
