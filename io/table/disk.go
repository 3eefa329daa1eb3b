package table

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// An origin gives the bytes of an input from their start.
type origin interface {
	// open is told whether another call may follow.
	open(again bool) (io.ReadCloser, error)
}

// A section is all the bytes of an input, for reading in any order.
type section struct {
	*io.SectionReader
	close func()
}

func (s section) Close() error {
	if s.close != nil {
		s.close()
	}
	return nil
}

// A diskFile is a regular file, as it was when it was found. Its readers share
// one descriptor, which is opened on demand: so it can be given up while
// batches of the file wait, though they may still look up a line for an error.
type diskFile struct {
	path string
	info fs.FileInfo
	// start is where a redirected standard input stood.
	start int64
	// borrowed is that standard input, which is never closed.
	borrowed *os.File

	mu   sync.RWMutex
	file *os.File
}

func (d *diskFile) size() int64 { return d.info.Size() - d.start }

func (d *diskFile) open(bool) (io.ReadCloser, error) { return d.section(), nil }

func (d *diskFile) section() section {
	return section{io.NewSectionReader(d, d.start, d.size()), d.rest}
}

// ReadAt is called only within the size that the file had.
func (d *diskFile) ReadAt(data []byte, at int64) (int, error) {
	d.mu.RLock()
	for d.file == nil {
		d.mu.RUnlock()
		if err := d.wake(); err != nil {
			return 0, err
		}
		d.mu.RLock()
	}
	defer d.mu.RUnlock()
	n, err := d.file.ReadAt(data, at)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		return n, d.changed()
	}
	return n, cannotRead(d.path, err)
}

func (d *diskFile) wake() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.file == nil {
		d.file = d.borrowed
	}
	if d.file != nil {
		return nil
	}
	file, err := os.Open(d.path)
	if err != nil {
		return cannotRead(d.path, err)
	}
	if err := d.compare(file.Stat()); err != nil {
		return errors.Join(err, file.Close())
	}
	d.file = file
	return nil
}

// rest gives up the descriptor until the next read.
func (d *diskFile) rest() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.file != nil && d.borrowed == nil {
		_ = d.file.Close() // It was only read.
	}
	d.file = nil
}

// verify reports a file that is no longer as it was found.
func (d *diskFile) verify() error {
	if d.borrowed != nil {
		return d.compare(d.borrowed.Stat())
	}
	return d.compare(os.Stat(d.path))
}

func (d *diskFile) compare(now fs.FileInfo, err error) error {
	if err != nil || !os.SameFile(now, d.info) || now.Size() != d.info.Size() || !now.ModTime().Equal(d.info.ModTime()) {
		return d.changed()
	}
	return nil
}

func (d *diskFile) changed() error {
	return fmt.Errorf("%s changed while it was being read; run again when it is complete", shown(d.path))
}
