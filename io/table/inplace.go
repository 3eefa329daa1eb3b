package table

import (
	"io"
	"os"
)

// An inPlace is an output that cannot be replaced: a pipe, a device or standard
// output. It is opened on first use, since opening a pipe waits for its reader.
type inPlace struct {
	path string
	out  io.Writer
	// opened is out, if it has to be closed.
	opened *os.File
}

func newInPlace(path string, stdout io.Writer) *inPlace {
	if !isStdout(path) {
		return &inPlace{path: path}
	}
	if stdout == nil {
		stdout = os.Stdout
	}
	if file, ok := stdout.(*os.File); ok {
		widenPipe(file)
	}
	return &inPlace{path: "standard output", out: stdout}
}

func (p *inPlace) open() (err error) {
	if p.out == nil {
		// Appending keeps what a shell's >> put behind a descriptor.
		if p.opened, err = os.OpenFile(p.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return cannotWrite(p.path, err)
		}
		widenPipe(p.opened)
		p.out = p.opened
	}
	return nil
}

func (p *inPlace) Write(data []byte) (int, error) {
	if err := p.open(); err != nil {
		return 0, err
	}
	n, err := p.out.Write(data)
	return n, cannotWrite(p.path, err)
}

// Close opens an output that got no bytes, so that its reader sees the end.
func (p *inPlace) Close() error {
	if err := p.open(); err != nil || p.opened == nil {
		return err
	}
	return cannotWrite(p.path, p.opened.Close())
}

func (p *inPlace) abandon() {
	_ = p.opened.Close() // It may never have been opened, or be closed already.
}
