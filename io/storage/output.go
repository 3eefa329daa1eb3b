package storage

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Probe tries whether a file can be made at path.
func Probe(ctx context.Context, path string) error {
	if IsInPlace(path) {
		return nil
	}
	return withDraft(func() (fileOutput, error) { return storeOf(path).createFile(ctx, path) }, func(d fileOutput, _ *entry) error { return d.probe() })
}

// WriteFile writes data to path, whole or not at all; "-" is standard output.
func WriteFile(ctx context.Context, path string, data []byte) error {
	if IsInPlace(path) {
		return writeAndClose(newInPlace(path, nil), data)
	}
	return withDraft(func() (fileOutput, error) { return storeOf(path).createFile(ctx, path) }, func(d fileOutput, e *entry) error {
		if err := writeAndClose(d, data); err != nil {
			return err
		}
		return e.Commit()
	})
}

func writeAndClose(target io.WriteCloser, data []byte) error {
	_, err := target.Write(data)
	return cmp.Or(err, target.Close())
}

// Create returns where the bytes for path go. Close must succeed before the run
// commits. If stdout is nil, it is os.Stdout.
func Create(env *flow.Env, path string, stdout io.Writer) (io.WriteCloser, error) {
	if IsInPlace(path) {
		target := newInPlace(path, stdout)
		env.Enlist(Cleanup(target.Abandon))
		return target, nil
	}
	return registerDraft(env, path, func() (fileOutput, error) { return storeOf(path).createFile(env.Context, path) })
}

// A deferred holds bytes for a pipe until the run commits, as a scan may be
// dropped and made again.
type deferred struct {
	*spill.File
	path string
}

// CreateDeferred is Create for an output that an attempt must be able to take back.
func CreateDeferred(env *flow.Env, path string) (io.WriteCloser, error) {
	if !IsInPlace(path) {
		return Create(env, path, nil)
	}
	file, err := spill.Create(env.TempDir, &env.Stats.BytesSpilled)
	if err == nil {
		env.Enlist(deferred{file, path})
	}
	return deferred{file, path}, err
}

func (deferred) Close() error { return nil }
func (d deferred) Abort()     { d.File.Close() }

func (d deferred) Commit() error {
	defer d.File.Close()
	target := newInPlace(d.path, nil)
	_, err := io.Copy(target, io.NewSectionReader(d, 0, d.Size()))
	return cmp.Or(err, target.Close())
}

// Unclosed is a writer that Close leaves open.
type Unclosed struct{ io.Writer }

// Close does nothing.
func (Unclosed) Close() error { return nil }

// An OwnWriter takes the place of standard output, and is not called so in messages.
type OwnWriter struct{ io.Writer }

// An inPlace is written where it lies: a pipe, a device, standard output or a file
// of a Folder. It is opened on first use, since opening a pipe waits for its reader.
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
	name := "standard output"
	if own, ok := stdout.(OwnWriter); ok {
		name, stdout = "the output", own.Writer
	}
	if file, ok := stdout.(*os.File); ok {
		widenPipe(file)
	}
	return &inPlace{path: name, out: stdout}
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

// Abandon closes the output after a failure.
func (p *inPlace) Abandon() {
	_ = p.opened.Close() // It may never have been opened, or be closed already.
}
