package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// localDisk is the store of the machine's own files, pipes and devices.
type localDisk struct{}

func (localDisk) createFile(_ context.Context, path string) (fileOutput, error) {
	return newFileDraft(path)
}

func (localDisk) createFolder(_ context.Context, path string, merge *Merge) (folderOutput, error) {
	return newFolderDraft(path, merge), nil
}

func (localDisk) cutArchive(path string) (archive, inside string, ok bool) { return cutArchive(path) }

// openLocal gives a file on disk its object or stream. A remote one has that from when it was found.
func (f *File) openLocal() {
	switch {
	case f.info == nil:
	case f.info.Mode().IsRegular() && (f.info.Size() > 0 || isEmpty(f.Path)):
		f.object = &diskFile{path: f.Path, info: f.info}
	default:
		f.stream = &namedPipe{path: f.Path}
	}
}

// redirectedFile returns the regular file that stdin is, or nil.
func redirectedFile(name string, stdin io.Reader) object {
	file, ok := stdin.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil && start < info.Size() {
			return &diskFile{path: name, info: info, start: start, borrowed: file}
		}
	}
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		widenPipe(file)
	}
	return nil
}

// isEmpty tells an empty file from one, as in /proc, that only says so.
func isEmpty(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	_, err = file.Read(make([]byte, 1))
	return file.Close() == nil && errors.Is(err, io.EOF)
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

// ReadAt is called only within the size that the file had.
func (d *diskFile) ReadAt(data []byte, at int64) (int, error) {
	d.mu.RLock()
	for d.file == nil {
		d.mu.RUnlock()
		if err := d.openFile(); err != nil {
			return 0, err
		}
		d.mu.RLock()
	}
	defer d.mu.RUnlock()
	n, err := d.file.ReadAt(data, d.start+at)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		return n, d.changed()
	}
	return n, cannotRead(d.path, err)
}

func (d *diskFile) openFile() error {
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

func (d *diskFile) closeFile() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.file != nil && d.borrowed == nil {
		_ = d.file.Close() // It was only read.
	}
	d.file = nil
}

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
	return fmt.Errorf("%s changed while it was being read; run again when it is complete", Display(d.path))
}
