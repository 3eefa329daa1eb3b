package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// HeadBytes is how much of an input is looked at to tell its format.
const HeadBytes = 4096

// A File is one input: a regular file, a pipe, standard input or a member of an archive.
type File struct {
	// Path is fit to show: that of a URL has no user info and no query.
	Path string
	// Base is the folder that the user named, or the one that holds what they named.
	Base string
	// Named is set if the user gave the path itself, and not a folder or a glob.
	Named bool
	// Name is how messages refer to the file. It is set by Start, as is Size.
	Name string
	// Size is the number of bytes after any decompression, or -1 if that is unknown.
	Size int64

	// info is set for a file on disk.
	info fs.FileInfo
	// object is nil for a pipe. That has a stream, unless it is standard input.
	object object
	stream io.ReadCloser
	// content gives the bytes after any decompression.
	content opener
	pipes   []*pipe

	// member is set if the file lies in an archive.
	member *member
	// members is set if the path led on into the file, which must then be an archive.
	members *memberPattern
	// expanded counts the bytes that an archive's members claim.
	expanded atomic.Int64
}

// An OwnReader takes the place of standard input, and is not called so in messages.
type OwnReader struct{ io.Reader }

// An opener gives the bytes of an input from their start.
type opener interface {
	// open is told whether another call may follow.
	open(again bool) (io.ReadCloser, error)
}

// A Section is all the bytes of an input, for reading in any order.
type Section struct {
	*io.SectionReader
	close func()
}

// Close gives up the descriptor, which a later read takes again.
func (s Section) Close() error {
	s.close()
	return nil
}

func (s Section) open(bool) (io.ReadCloser, error) { return s.fromStart(), nil }

func (s Section) fromStart() Section { return Section{io.NewSectionReader(s.Outer()), s.close} }

// ReadFile returns the bytes of a small file, which may be remote.
func ReadFile(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, err := Find(ctx, []string{path})
	if err != nil {
		return nil, err
	}
	f := found[0]
	if !f.Named || f.members != nil {
		return nil, cannotRead(path, errors.New("it is not a file of its own; name one"))
	}
	defer f.Close()
	f.openRaw(ctx, nil)
	r, err := f.Open(false)
	if err != nil {
		return nil, err
	}
	limit := flow.SettingsOf(ctx).SizeLimit()
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		err = f.faultf("it has more than %d bytes; check the path", limit)
	}
	return data, errors.Join(err, r.Close())
}

// Start finds how the file is compressed, and returns the first HeadBytes of what
// it holds. Reads of a pipe end with ctx. If stdin is nil, it is os.Stdin.
func (f *File) Start(ctx context.Context, stdin io.Reader) ([]byte, error) {
	const mostLayers = 3
	settings := flow.SettingsOf(ctx)
	f.openRaw(ctx, stdin)
	for layer := 0; ; layer++ {
		head, err := readHead(f.content)
		codec := detectCodec(head)
		if err != nil || codec == nil {
			return head, err
		}
		if layer == mostLayers {
			return nil, f.faultf("it is compressed more than %d times over; decompress it first", mostLayers)
		}
		f.content, f.Size = f.decompressed(f.content, codec, settings), -1
	}
}

func (f *File) openRaw(ctx context.Context, stdin io.Reader) {
	if f.member != nil {
		f.content, f.Size = f.decompressed(f.member, f.member.codec(), flow.SettingsOf(ctx)), int64(f.member.entry.UncompressedSize64)
		return
	}
	if isStdin(f.Path) {
		if stdin == nil {
			stdin = os.Stdin
		}
		f.Name = "standard input"
		if own, ok := stdin.(OwnReader); ok {
			f.Name, stdin = "the input", own.Reader
		}
		f.object = redirectedFile(f.Name, stdin)
	} else {
		f.Name = f.Path
		f.openLocal()
	}
	switch {
	case f.object != nil:
		f.Size = f.object.size()
		f.content = Section{io.NewSectionReader(f.object, 0, f.Size), f.object.closeFile}
	case f.stream != nil:
		f.content = f.addPipe(ctx, f.stream, f.stream)
	default:
		f.content = f.addPipe(ctx, stdin, nil)
	}
}

func (f *File) addPipe(ctx context.Context, r io.Reader, closer io.Closer) *pipe {
	added := newPipe(f.Name, r, closer, flow.SettingsOf(ctx))
	context.AfterFunc(ctx, added.prefetcher.Stop)
	f.pipes, f.Size = append(f.pipes, added), -1
	return added
}

func readHead(o opener) ([]byte, error) {
	r, err := o.open(true)
	if err != nil {
		return nil, err
	}
	head, err := blocks.Fill(r, make([]byte, HeadBytes))
	return head, errors.Join(err, r.Close())
}

// Open returns the bytes from their start; again says that another Open may
// follow. The reader is a Section if they can be read in any order.
func (f *File) Open(again bool) (io.ReadCloser, error) { return f.content.open(again) }

// Input returns f as the formats take it.
func (f *File) Input() blocks.Input {
	return blocks.Input{Name: f.Name, Open: f.Open, Once: f.object == nil && f.member == nil}
}

// Spool makes Open return Sections, and Size known, for a format that is read
// from its end. A pipe or a compressed file is copied to the temporary folder.
func (f *File) Spool(ctx context.Context) error {
	if _, ok := f.content.(Section); ok {
		return nil
	}
	spooled, ok := f.content.(*pipe)
	if !ok {
		r, err := f.Open(false)
		if err != nil {
			return err
		}
		spooled = f.addPipe(ctx, r, r)
		defer spooled.stopReading()
	}
	whole, err := spooled.whole()
	if err == nil {
		f.content, f.Size = Section{whole, func() {}}, whole.Size()
	}
	return err
}

// Section returns the bytes of a file after Spool.
func (f *File) Section() Section { return f.content.(Section).fromStart() }

// Suspend gives up the file's descriptor until it is read again.
func (f *File) Suspend() {
	if stored := f.outermost(); stored.object != nil {
		stored.object.closeFile()
	}
}

// Verify returns err, which may be nil, unless the file has changed: then that is the cause.
func (f *File) Verify(err error) error {
	if stored := f.outermost(); stored.object != nil {
		return cmp.Or(stored.object.verify(), err)
	}
	return err
}

// Close frees what the file holds.
func (f *File) Close() {
	f.closePipes()
	if f.member != nil {
		f.member.archive.Close()
	}
	f.Suspend()
}

func (f *File) closePipes() {
	for _, pipe := range f.pipes {
		pipe.close()
	}
}

// outermost returns the archive that holds f and lies in no other, or else f.
func (f *File) outermost() *File {
	for f.member != nil {
		f = f.member.archive
	}
	return f
}

func (f *File) faultf(format string, args ...any) error {
	return fault.At(fault.Place{File: f.Name}, "", format, args...)
}
