package storage

import (
	"context"
	"net/url"
	"strings"

	"github.com/swivel-etl/swivel/io/storage/internal/remote"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// web is the store of http:// and https:// URLs, which name single files to read.
type web struct{}

func (web) find(s *search, address string) ([]*File, error) {
	if scheme := remote.Scheme(address); scheme != "http" && scheme != "https" {
		return nil, fault.Usagef("cannot read %s: a URL must start with s3://, http:// or https://; %s", Display(address), otherStores)
	}
	object, stream, err := remote.OpenURL(s.ctx, address)
	if err != nil {
		return nil, cannotFetch(address, err)
	}
	path := remote.Redact(address)
	f := &File{Path: path, Base: path[:strings.LastIndexByte(path, '/')], Named: true, stream: stream}
	if object != nil {
		f.object = s.newRemoteFile(path, object)
	}
	return []*File{f}, nil
}

const otherStores = "for a store that speaks S3's protocol, write s3:// and set AWS_ENDPOINT_URL"

// cutArchive looks only at the path of a URL, and leaves the query with the archive.
func (web) cutArchive(address string) (archive, inside string, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", "", false
	}
	parsed.Path, inside, ok = cutArchive(parsed.Path)
	if escaped, _, _ := cutArchive(parsed.RawPath); ok {
		parsed.RawPath = escaped
	}
	return parsed.String(), inside, ok
}

func (web) createFile(_ context.Context, address string) (fileOutput, error) {
	return nil, notWritable(address)
}

func (web) createFolder(_ context.Context, address string, _ *Merge) (folderOutput, error) {
	return nil, notWritable(address)
}

func (web) filesIn(*search, string) ([]*File, error) { return nil, nil }

func notWritable(address string) error {
	return fault.Usagef("cannot write %s: of URLs, only s3:// can be written; %s", Display(address), otherStores)
}
