package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	zipMagic = "PK\x03\x04"
	// compoundMagic starts an xls file, and an xlsx file that is encrypted.
	compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

	// A workbook may expand to freeBytes, or to mostExpansion times its size if that is more.
	freeBytes, mostExpansion = 256 << 20, 100
	// mostEntries bounds each list of sheets, relationships or number formats.
	mostEntries = 60_000

	saveAsXLSX = "save it as xlsx or CSV in a spreadsheet program"
)

// Matches reports whether head may be the start of a workbook.
func Matches(head []byte) bool { return hasPrefix(head, zipMagic) || hasPrefix(head, compoundMagic) }

// An archive is the zip file that holds the parts of a workbook.
type archive struct {
	name string
	size int64
	// parts are found by partKey.
	parts map[string]*zip.File
	// rowLimit is the most bytes of a row, of a text or of a token of XML.
	rowLimit int
}

// partKey allows for names that differ only in case, slashes or escapes, as writers do.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func openArchive(ctx context.Context, in Input) (*archive, error) {
	a := &archive{name: in.Name, size: in.Size, parts: map[string]*zip.File{}, rowLimit: min(32<<20, flow.SettingsOf(ctx).SizeLimit())}
	if isCompound, isEncrypted := readCompound(in); isEncrypted {
		return nil, a.errorf("this workbook is encrypted; save it without a password in a spreadsheet program")
	} else if isCompound {
		return nil, a.foreign("an Excel 97-2003 workbook (xls) or another Office file of that age")
	}
	directory, err := zip.NewReader(in.File, in.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, a.errorf("its zip directory cannot be read (%v), as when a file is cut short; fetch or write it again", err)
	}
	limit, total := max(freeBytes, mostExpansion*uint64(in.Size)), uint64(0)
	for _, f := range directory.File {
		key := partKey(f.Name)
		total += min(f.UncompressedSize64, limit+1)
		if total > limit {
			return nil, a.errorf("with %s it expands past the limit of %s (the greater of %s and %d times its size); if it is sound, unzip it and zip it again with no compression",
				fault.Quote(f.Name), humanize.IBytes(limit), humanize.IBytes(freeBytes), mostExpansion)
		}
		if a.parts[key] != nil && !f.Mode().IsDir() {
			return nil, a.errorf("it has two parts named %s; %s", fault.Quote(f.Name), saveAgain)
		}
		a.parts[key] = f
	}
	return a, nil
}

// readCompound looks at the first sector of a compound file's directory, where an
// encrypted workbook names its streams.
func readCompound(in Input) (isCompound, isEncrypted bool) {
	const sectorShiftAt, directoryAt, largestShift = 30, 48, 12
	var header [directoryAt + 4]byte
	if n, _ := in.File.ReadAt(header[:], 0); !hasPrefix(header[:n], compoundMagic) {
		return false, false
	}
	shift := min(header[sectorShiftAt], largestShift)
	sector := make([]byte, 1<<largestShift)
	n, _ := in.File.ReadAt(sector, (int64(binary.LittleEndian.Uint32(header[directoryAt:]))+1)<<shift)
	names := bytes.ReplaceAll(sector[:n], []byte{0}, nil)
	return true, bytes.Contains(names, []byte("Encrypt")) || bytes.Contains(names, []byte("DataSpaces"))
}

func (a *archive) errorf(format string, args ...any) error {
	return fault.At(fault.Place{File: a.name}, "", format, args...)
}

func (a *archive) foreign(what string) error {
	return a.errorf("this is %s, which swivel does not read; %s", what, saveAsXLSX)
}

const saveAgain = "fetch it again, or open and save it in a spreadsheet program"

// explain gives its place to an error met in a part, and says that the part is damaged
// unless it is past a limit.
func explain(place fault.Place, err error) error {
	_, isLimit := errors.AsType[limitError](err)
	_, located := errors.AsType[*fault.Data](err)
	switch {
	case err == nil, located, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case isLimit:
		return fault.At(place, "", "%v", err)
	}
	return fault.At(place, "", "it is damaged: %v; %s", err, saveAgain)
}

// A part is an open file of the archive.
type part struct {
	scanner
	io.Closer
}

// cancellable ends a long reading with its context.
type cancellable struct {
	io.Reader
	ctx context.Context
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// open returns a part with its scanner at the start tag of the root.
func (a *archive) open(ctx context.Context, name string) (*part, error) {
	f := a.parts[partKey(name)]
	if f == nil {
		return nil, fmt.Errorf("its part %s is missing", fault.Quote(name))
	}
	raw, err := storage.OpenZipMember(f)
	if err != nil {
		return nil, err
	}
	const smallest = 16 // Larger reads pass the buffer by.
	buffered := bufio.NewReaderSize(cancellable{raw, ctx}, smallest)
	p := &part{scanner{source: buffered, limit: a.rowLimit}, raw}
	if mark, _ := buffered.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		p.source = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	if !p.child(0) {
		p.fail(errCutShort)
	}
	return p, nil
}

// finish reads what is left of the part, so that its checksum is tested.
func (p *part) finish() error {
	for p.next() {
	}
	return p.err
}

// read passes a part to use, and explains any error of its scanner.
func (a *archive) read(ctx context.Context, name string, use func(*scanner)) error {
	p, err := a.open(ctx, name)
	if err != nil {
		return explain(fault.Place{File: a.name}, err)
	}
	defer p.Close() //nolint:errcheck // It was only read.
	use(&p.scanner)
	return explain(fault.Place{File: a.name + ", part " + fault.Quote(name)}, p.finish())
}

func (s *scanner) checkCount(what string, count, limit int) {
	if count > limit {
		s.fail(limitError{fmt.Errorf("it has more %s than the limit of %d", what, limit)})
	}
}

// A relationship leads from one part to another. Its kind is the last word of its type.
type relationship struct{ id, kind, target string }

// relationships returns those of a part, or for "" those of the archive.
func (a *archive) relationships(ctx context.Context, of string) (all []relationship, err error) {
	folder, base := path.Split(of)
	name, size := folder+"_rels/"+base+".rels", 0
	if a.parts[partKey(name)] == nil {
		return nil, nil
	}
	err = a.read(ctx, name, func(s *scanner) {
		for range s.children {
			target, isAbsolute := strings.CutPrefix(strings.ReplaceAll(s.attribute("Target"), `\`, "/"), "/")
			if !isAbsolute {
				target = path.Join(folder, target)
			}
			all, size = append(all, relationship{s.attribute("Id"), path.Base(s.attribute("Type")), target}), size+len(s.content)
			s.checkCount("relationships", len(all), mostEntries)
			s.checkSize(size)
		}
	})
	return all, err
}

func targetOf(all []relationship, kind string) string {
	for _, r := range all {
		if r.kind == kind {
			return r.target
		}
	}
	return ""
}
