package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A part is one file or pipe of a table.
type part struct {
	foundFile
	name   string
	source plan.Source
	// text is the source as CSV, or nil.
	text *csv.Source
	// disk is nil unless the part is a regular file.
	disk  *diskFile
	pipes []*pipe
	// size is the number of bytes that the source reads, or -1 if that is unknown.
	size int64
	// empty is set if there are no bytes, after any decompression.
	empty bool

	// columns are those of the source, and then one for each of constants.
	columns   []plan.Column
	constants []*vec.Vector
	// from has the position in columns of each column of the table, or -1.
	from []int
}

// open finds the part's format and reads its columns.
func (p *part) open(ctx context.Context, opts ReadOptions) error {
	const mostLayers, leastWindow = 3, 8 << 20
	settings := flow.SettingsOf(ctx)
	o := p.origin(ctx, opts.Stdin)
	for layer := 0; ; layer++ {
		head, err := readHead(o)
		if err != nil {
			return err
		}
		c := sniffCodec(head)
		if c == noCodec {
			p.empty = len(head) == 0
			return p.openFormat(ctx, o, head, opts.CSV)
		}
		if layer == mostLayers {
			return fault.At(fault.Place{File: p.name}, "", "it is compressed more than %d times over; decompress it first", mostLayers)
		}
		o, p.size = compressed{p.name, o, c, max(leastWindow, settings.MemoryLimit/4), settings.Threads}, -1
	}
}

func (p *part) origin(ctx context.Context, stdin io.Reader) origin {
	if p.info == nil {
		p.name = "standard input"
		return p.stdinOrigin(ctx, stdin)
	}
	p.name = p.path
	if p.info.Mode().IsRegular() && (p.info.Size() > 0 || isEmpty(p.path)) {
		p.disk, p.size = &diskFile{path: p.path, info: p.info}, p.info.Size()
		return p.disk
	}
	file := &namedPipe{path: p.path}
	return p.addPipe(ctx, file, file)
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

func (p *part) stdinOrigin(ctx context.Context, stdin io.Reader) origin {
	if stdin == nil {
		stdin = os.Stdin
	}
	if file, ok := stdin.(*os.File); ok {
		info, err := file.Stat()
		if err == nil && info.Mode().IsRegular() {
			if start, err := file.Seek(0, io.SeekCurrent); err == nil && start < info.Size() {
				p.disk = &diskFile{path: p.name, info: info, start: start, borrowed: file}
				p.size = p.disk.size()
				return p.disk
			}
		}
		if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			widenPipe(file)
		}
	}
	return p.addPipe(ctx, stdin, nil)
}

// addPipe returns a pipe over r whose reads end with ctx.
func (p *part) addPipe(ctx context.Context, r io.Reader, closer io.Closer) *pipe {
	added := newPipe(p.name, r, closer, flow.SettingsOf(ctx))
	context.AfterFunc(ctx, added.ahead.stop)
	p.pipes, p.size = append(p.pipes, added), -1
	return added
}

func (p *part) openFormat(ctx context.Context, o origin, head []byte, opts csv.ReadOptions) (err error) {
	switch kind := sniffContent(head); kind {
	case arrowStream:
		p.source, err = ipc.NewSource(ctx, ipc.Input{Name: p.name, Open: o.open})
	case parquetFile, arrowFile:
		err = p.openWhole(ctx, o, kind)
	default:
		what, hint := foreignBinary(p.name, head)
		if what == "" && opts.Delimiter == 0 {
			what, hint = foreignText(head)
		}
		if what != "" {
			return fault.At(fault.Place{File: p.name}, "", "this is %s, which swivel does not read; %s", what, hint)
		}
		if strings.Contains(filepath.Dir(p.path), "=") {
			// The row's keys are in the names of its Hive folders, so it is not blank.
			opts.EmptyRows = cmp.Or(opts.EmptyRows, "keep")
		}
		p.text, err = csv.NewSource(ctx, csv.Input{Name: p.name, Open: o.open}, opts)
		p.source = p.text
	}
	if err == nil && !p.empty {
		p.columns = append(p.columns, p.source.Schema().Columns...)
	}
	return err
}

// openWhole opens a format that is read from its end.
func (p *part) openWhole(ctx context.Context, o origin, kind content) error {
	open, err := p.randomAccess(ctx, o)
	if err != nil {
		return err
	}
	p.size = open().Size()
	if kind == parquetFile {
		p.source, err = parquet.NewSource(ctx, p.name, p.size, func() (parquet.File, error) { return open(), nil })
	} else {
		p.source, err = ipc.NewSource(ctx, ipc.Input{Name: p.name, Open: func(bool) (io.ReadCloser, error) { return open(), nil }})
	}
	return err
}

// randomAccess spools o, unless it is a regular file.
func (p *part) randomAccess(ctx context.Context, o origin) (func() section, error) {
	if disk, ok := o.(*diskFile); ok {
		return disk.section, nil
	}
	spooled, ok := o.(*pipe)
	if !ok {
		r, err := o.open(false)
		if err != nil {
			return nil, err
		}
		spooled = p.addPipe(ctx, r, r)
		defer spooled.hangUp()
	}
	whole, err := spooled.whole()
	return func() section { return section{SectionReader: io.NewSectionReader(whole, 0, whole.Size())} }, err
}

// ownColumns is the number of columns that come from the source.
func (p *part) ownColumns() int { return len(p.columns) - len(p.constants) }

func (p *part) addConstant(name string, value *vec.Vector) {
	value.Shared = vec.NewShared()
	p.columns, p.constants = append(p.columns, plan.NewColumn(name, value.Type)), append(p.constants, value)
}

// rest closes the part's file until it is read again.
func (p *part) rest() {
	if p.disk != nil {
		p.disk.rest()
	}
}

// verify returns err, unless the file has changed: then that is the cause.
func (p *part) verify(err error) error {
	if p.disk != nil {
		if changed := p.disk.verify(); changed != nil {
			return changed
		}
	}
	return err
}

func (p *part) close() {
	for _, pipe := range p.pipes {
		pipe.close()
	}
	p.rest()
}
