//go:build !linux

package table

import (
	"errors"
	"io/fs"
	"os"
)

func createNameless(string, fs.FileMode) *os.File { return nil }
func giveName(*os.File, string) error             { return errors.ErrUnsupported }
func (*fileDraft) advise(int64)                   {}
func (*fileDraft) trim() error                    { return nil }
func widenPipe(*os.File)                          {}
