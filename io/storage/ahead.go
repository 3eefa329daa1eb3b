package storage

import (
	"io"

	"github.com/swivel-etl/swivel/io/internal/prefetch"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// DecompressAhead starts on f, which is to be read after place other files, unless it is too large
// to gain much. It reports false if there is no room for a file so far ahead.
func (f *File) DecompressAhead(settings flow.Settings, place int) bool {
	const mostFiles, bytesPerThread, limitPerFile = 8, 4 << 20, 512 << 20
	if place >= min(settings.Threads/2, mostFiles, int(settings.MemoryLimit/limitPerFile)) {
		return false
	}
	room := min(settings.Threads*bytesPerThread, limitPerFile/8)
	c, _ := f.content.(compressed)
	if section, isLocal := c.onDisk(); isLocal && section.Size() <= int64(room) {
		single := c
		single.threads = 1
		if plain, err := single.open(true); err == nil { // An error will come again, in its turn.
			f.content = &startedContent{prefetch.Start(room, plain.Read), plain, f, c}
		}
	}
	return true
}

// onDisk returns the compressed bytes, if they are a local file.
func (c compressed) onDisk() (section Section, isLocal bool) {
	section, isStored := c.inner.(Section)
	if isStored {
		file, _, _ := section.Outer()
		_, isLocal = file.(*diskFile)
	}
	return section, isLocal
}

// StopDecompressing undoes DecompressAhead, if f has not been opened since.
func (f *File) StopDecompressing() {
	if e, ok := f.content.(*startedContent); ok {
		f.content = e.usual
		_ = e.Close() // Nothing of it is used.
		f.Suspend()
	}
}

// A startedContent is the content of a file for one Open, and already under way.
type startedContent struct {
	ahead *prefetch.Reader
	plain io.Closer
	file  *File
	usual opener
}

func (e *startedContent) open(bool) (io.ReadCloser, error) {
	e.file.content = e.usual
	return e, nil
}

func (e *startedContent) Read(data []byte) (int, error) { return e.ahead.Read(data) }

func (e *startedContent) Close() error {
	e.ahead.Stop()
	err := e.plain.Close()
	e.ahead.Wait()
	return err
}
