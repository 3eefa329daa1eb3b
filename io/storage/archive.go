package storage

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// mostNesting is how many archives a file may lie in.
	mostNesting = 3
	// An archive may expand to freeExpansion bytes, or to mostExpansion times its
	// size, which is twice what deflate can reach without members that overlap.
	freeExpansion, mostExpansion = 1 << 30, 2000
	// The list of an archive's members may take one part in directoryShare of the
	// memory limit. Each entry of about 60 bytes becomes a file of some thousands.
	directoryShare = 128
)

// A memberPattern is the part of a path that leads into one or more archives.
type memberPattern struct {
	// whole is the path as the user gave it.
	whole, inside string
	// waiting counts the archives that are not yet searched.
	waiting atomic.Int64
	matched atomic.Bool
}

// cutArchive cuts path after its first folder whose name ends in .zip.
func cutArchive(path string) (archive, inside string, ok bool) {
	const extension = ".zip"
	slashed := filepath.ToSlash(path)
	for end := len(extension); end < len(path); end++ {
		if slashed[end] == '/' && strings.EqualFold(path[end-len(extension):end], extension) {
			return path[:end], slashed[end+1:], true
		}
	}
	return "", "", false
}

// leadInto narrows archives to the members that inside names.
func leadInto(archives []*File, whole, inside string) []*File {
	archives = slices.DeleteFunc(archives, func(f *File) bool { return !strings.EqualFold(path.Ext(f.Path), ".zip") })
	pattern := &memberPattern{whole: whole, inside: inside}
	pattern.waiting.Store(int64(len(archives)))
	for _, f := range archives {
		f.members = pattern
	}
	return archives
}

// Unpack is given the head of f. If that is an archive, it returns the files to read in its
// place, which may be archives again. They share f, and closing one closes it.
func (f *File) Unpack(ctx context.Context, head []byte) (members []*File, isArchive bool, err error) {
	var directory *zip.Reader
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06")) {
		if directory, err = f.readDirectory(ctx); err != nil {
			return nil, false, err
		}
	}
	switch {
	case directory != nil && !isDocument(directory):
		members, err = f.listMembers(directory)
		if len(members) == 0 {
			f.closePipes() // No member is left to do it.
		}
		return members, true, err
	case f.members != nil:
		return nil, false, f.faultf("it is not a zip archive, so it has no member %s; check the path", Display(f.members.inside))
	}
	return nil, false, nil
}

var errLargeDirectory = errors.New("the directory is too large")

// A meteredReader fails once it has read its allowance, and remembers why it failed.
type meteredReader struct {
	io.ReaderAt
	allowance int64
	err       error
}

func (r *meteredReader) ReadAt(data []byte, at int64) (n int, err error) {
	if r.allowance < 0 {
		err = errLargeDirectory
	} else {
		n, err = r.ReaderAt.ReadAt(data, at)
	}
	r.allowance -= int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

func (f *File) readDirectory(ctx context.Context) (*zip.Reader, error) {
	if err := f.Spool(ctx); err != nil {
		return nil, err
	}
	limit := max(1<<20, flow.SettingsOf(ctx).MemoryLimit/directoryShare)
	metered := &meteredReader{ReaderAt: f.Section(), allowance: limit}
	// Members find their data through this reader later, from many goroutines and with no meter.
	source := &struct{ io.ReaderAt }{metered}
	directory, err := zip.NewReader(source, f.Size)
	source.ReaderAt = metered.ReaderAt
	switch {
	case errors.Is(metered.err, errLargeDirectory):
		return nil, f.faultf("the list of its members takes more than %d bytes; raise --memory-limit, or unpack it first", limit)
	case metered.err != nil:
		return nil, metered.err
	case directory == nil: // A name that is unsafe to extract comes with an error too, and does no harm here.
		return nil, f.faultf("the zip archive or xlsx workbook is cut short or damaged (%v); fetch or write it again", err)
	}
	return directory, nil
}

// isDocument reports whether a zip is a file of Office or OpenDocument, and so no archive.
func isDocument(directory *zip.Reader) bool {
	const openDocument = "application/vnd.oasis.opendocument"
	return slices.ContainsFunc(directory.File, func(entry *zip.File) bool {
		if entry.Name != "mimetype" {
			return strings.EqualFold(entry.Name, "[Content_Types].xml")
		}
		r, err := entry.Open()
		if err != nil {
			return false
		}
		start, _ := io.ReadAll(io.LimitReader(r, int64(len(openDocument)))) // What cannot be read proves nothing.
		return r.Close() == nil && string(start) == openDocument
	})
}

// memberName returns the path of an entry below the top of its archive.
func memberName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // It has a character for every byte.
	}
	return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
}

func (f *File) listMembers(directory *zip.Reader) ([]*File, error) {
	entries := slices.DeleteFunc(directory.File, func(entry *zip.File) bool {
		return entry.Mode().IsDir() || strings.HasSuffix(entry.Name, `\`)
	})
	pattern := f.members
	if pattern == nil {
		members, err := f.choose(entries, "")
		if err == nil && len(members) == 0 {
			err = noFiles(f.Name)
		}
		return members, err
	}
	members, err := f.choose(entries, pattern.inside)
	if nested, inside, ok := cutArchive(pattern.inside); ok && err == nil && len(members) == 0 {
		members, err = f.choose(entries, nested)
		members = leadInto(members, pattern.whole, inside)
	}
	if len(members) > 0 {
		pattern.matched.Store(true)
	}
	if pattern.waiting.Add(-1) == 0 && !pattern.matched.Load() && err == nil {
		hint := "check the name"
		if len(entries) > 0 {
			hint += ", as the archive has members such as " + Display(memberName(entries[0]))
		}
		err = noMatch(pattern.whole, hint)
	}
	return members, err
}

// choose returns the members that inside names as a file, a folder or a glob, in that order.
func (f *File) choose(entries []*zip.File, inside string) (members []*File, err error) {
	inside = path.Clean("/" + inside)[1:]
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = memberName(entry)
	}
	chosen, base, err := listing{root: f.Name + "/", names: names}.pick(inside)
	named := slices.Contains(names, inside)
	if named {
		chosen, base, err = nil, path.Dir(inside), nil
		for i, name := range names {
			if name == inside {
				chosen = append(chosen, i)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	for _, i := range chosen {
		m := &File{Path: f.Path + "/" + names[i], Name: f.Name + "/" + names[i], Base: f.Base, member: f.newMember(entries[i])}
		if f.Named {
			m.Base, m.Named = f.Path+"/"+base, named
		}
		members = append(members, m)
	}
	slices.SortFunc(members, comparePaths)
	for i, m := range members {
		if i > 0 && m.Path == members[i-1].Path {
			return nil, m.faultf("the archive has two members of this name; unpack the one that you want")
		}
		if err := cmp.Or(m.checkMember(), m.countExpansion()); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// countExpansion charges a member to the outermost archive, so that nesting cannot multiply the limit.
func (f *File) countExpansion() error {
	outermost := f.outermost()
	if f.member.depth > mostNesting {
		return f.faultf("it lies in more than %d archives; unpack them first", mostNesting)
	}
	size, limit := f.member.entry.UncompressedSize64, max(freeExpansion, mostExpansion*outermost.Size)
	if size > uint64(limit) || outermost.expanded.Add(int64(size)) > limit {
		return outermost.faultf("it expands to more than %d times its size; if you trust it, unpack it first", mostExpansion)
	}
	return nil
}
