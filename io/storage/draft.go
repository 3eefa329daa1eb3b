package storage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A fileDraft is a regular file in the making. Where the system allows, it has
// no name until it is staged, so that not even a kill leaves anything behind.
type fileDraft struct {
	name string // as the user gave it
	// target is where the file will be, with links followed.
	target string
	file   *os.File
	// hidden is the name that the draft has beside its target, if any.
	hidden    string
	replacing bool
	written   int64
	// reserved is how long the file may have been made, ahead of the writes.
	reserved int64
}

func newFileDraft(name string) (*fileDraft, error) {
	d := &fileDraft{name: name, target: followLinks(name)}
	if err := d.create(); err != nil {
		d.discard()
		return nil, cannotWrite(name, err)
	}
	return d, nil
}

func (d *fileDraft) create() error {
	old, err := d.checkTarget()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	d.replacing = old != nil
	if d.replacing {
		// A rename needs no right to the file, but its owner may have protected it.
		if err := checkWritable(d.target); err != nil {
			return err
		}
		mode = 0o600
	}
	d.file = createNameless(filepath.Dir(d.target), mode)
	if d.file == nil {
		hidden := hiddenName(d.target)
		if d.file, err = os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return err
		}
		d.hidden = hidden
	}
	if d.replacing {
		inherit(d.file, old)
	}
	return nil
}

// checkTarget returns the file that the draft would replace, or nil.
func (d *fileDraft) checkTarget() (fs.FileInfo, error) {
	old, err := os.Stat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && old.IsDir():
		return nil, syscall.EISDIR
	}
	return old, err
}

// hiddenName returns a new name beside target that folder inputs pass over.
func hiddenName(target string) string {
	return filepath.Join(filepath.Dir(target), ".swivel-"+rand.Text()[:12]+".tmp")
}

// isDraft reports whether name is one that hiddenName gives.
func isDraft(name string) bool {
	return strings.HasPrefix(name, ".swivel-") && strings.HasSuffix(name, ".tmp")
}

func (d *fileDraft) Write(data []byte) (int, error) {
	d.reserve(int64(len(data)))
	n, err := d.file.Write(data)
	d.written += int64(n)
	return n, cannotWrite(d.name, err)
}

// Close ends the writing. A file that replaces another is synced, so that a
// crash cannot lose both.
func (d *fileDraft) Close() error {
	var err error
	if d.reserved > 0 {
		err = d.file.Truncate(d.written)
	}
	if err == nil && d.replacing {
		err = d.file.Sync()
	}
	return cannotWrite(d.name, err)
}

// probe has nothing left to try, as the draft is made at once.
func (*fileDraft) probe() error { return nil }
func (*fileDraft) wait() error  { return nil }

func (d *fileDraft) stage() error {
	if _, err := d.checkTarget(); err != nil {
		return cannotWrite(d.name, err)
	}
	if d.hidden == "" {
		hidden := hiddenName(d.target)
		if err := giveName(d.file, hidden); err != nil {
			return cannotWrite(d.name, err)
		}
		d.hidden = hidden
	}
	return cannotWrite(d.name, d.file.Close())
}

func (d *fileDraft) publish() error {
	if err := os.Rename(d.hidden, d.target); err != nil {
		return cannotWrite(d.name, err)
	}
	d.hidden = ""
	return nil
}

func (d *fileDraft) discard() {
	// The run has failed already, and its own error says why.
	_ = d.file.Close()
	if d.hidden != "" {
		_ = os.Remove(d.hidden)
	}
}
