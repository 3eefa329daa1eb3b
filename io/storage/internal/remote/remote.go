// Package remote makes the requests for S3 objects and HTTP files, and repeats those that fail.
//
// Every answer must show the version of the file that the first one did, so
// that bytes of two versions never meet. Every error is rebuilt as plain text
// with no secret in it, as the errors of net/http and of the SDK quote URLs.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// HeadBytes is how much the first request for a file asks for.
const HeadBytes = 4096

// Scheme returns the scheme of path in lower case, or "" if it is not a URL.
func Scheme(path string) string {
	scheme, _, ok := strings.Cut(path, "://")
	// One letter is a drive of Windows.
	if !ok || len(scheme) < 2 || strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+") != "" {
		return ""
	}
	return strings.ToLower(scheme)
}

// userInfo also matches a password with a bare slash, as AWS keys have, where a port would be.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`://(?:[^/?#]*@|[^/?#\[]*:(?:[^/?#]*[^0-9/?#@])[^@]*@)`)
})

// Redact returns path without the user info, query and fragment of a URL. In
// the key of an object a ? is a wildcard, unless a name and a value follow.
func Redact(path string) string {
	scheme := Scheme(path)
	if scheme == "" {
		return path
	}
	if at := userInfo().FindStringIndex(path); at != nil && at[0] == len(scheme) {
		path = path[:at[0]] + "://" + path[at[1]:]
	}
	if !IsS3(path) {
		return path[:strings.IndexAny(path+"?", "?#")]
	}
	for at, c := range path {
		if name, _, ok := strings.Cut(path[at+1:], "="); c == '?' && ok && !strings.Contains(name, "/") {
			return path[:at]
		}
	}
	return path
}

// IsS3 reports whether path names a bucket, or something in one. Hadoop spells the scheme s3a.
func IsS3(path string) bool { return Scheme(path) == "s3" || Scheme(path) == "s3a" }

// A version tells one content of a file from another.
type version struct {
	// size is -1 if it is unknown.
	size           int64
	etag, modified string
}

// An answer is the bytes of a file from start.
type answer struct {
	body  io.ReadCloser
	start int64
	// partial is set if the server heeded the range.
	partial bool
	version
}

// place sets where the body lies, by a Content-Range header that may be absent.
func (a *answer) place(contentRange string, length int64) {
	var last int64
	a.size, a.partial = length, contentRange != ""
	if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &a.start, &last, &a.size); err != nil && a.partial {
		a.size = -1
	}
}

// An Object is one version of a file that can be read by ranges.
type Object struct {
	version
	// Head has the first bytes, if they came with the size.
	Head     []byte
	attempts int
	// get asks for the bytes of a Range header.
	get func(ctx context.Context, bytes string) (*answer, error)
}

// Size is the length of the file.
func (o *Object) Size() int64 { return o.size }

// ErrChanged says that a file is no longer the version that was found.
var ErrChanged error = &failure{text: "it changed while it was being read; run again when it is complete"}

func rangeHeader(start int64, size int) string {
	return fmt.Sprintf("bytes=%d-%d", start, start+int64(size)-1)
}

// Fetch fills data with the bytes from at. After a cut it asks only for the rest.
func (o *Object) Fetch(ctx context.Context, data []byte, at int64) error {
	for len(data) > 0 {
		err := retry(ctx, o.attempts, func() error {
			n, err := o.fetchSome(ctx, data, at)
			if n > 0 {
				data, at = data[n:], at+int64(n)
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Object) fetchSome(ctx context.Context, data []byte, at int64) (int, error) {
	a, err := o.get(ctx, rangeHeader(at, len(data)))
	if hasStatus(err, http.StatusNotFound, http.StatusGone, http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable) {
		return 0, ErrChanged
	} else if err != nil {
		return 0, err
	}
	defer a.body.Close() //nolint:errcheck // It was only read.
	if a.size < 0 {
		a.size = o.size
	}
	switch {
	case a.version != o.version:
		return 0, ErrChanged
	case a.start > at || a.start < 0:
		return 0, &failure{text: "the server sent other bytes than those asked for; download the file first"}
	}
	if _, err := io.CopyN(io.Discard, a.body, at-a.start); err != nil {
		return 0, err
	}
	return io.ReadFull(a.body, data)
}

// Changed asks once whether the file is another version by now. A server that does not answer proves nothing.
func (o *Object) Changed(ctx context.Context) bool {
	_, err := o.fetchSome(ctx, make([]byte, 1), 0)
	return errors.Is(err, ErrChanged)
}

// isEmpty reports whether err answers a request for the first bytes of a file that has none.
func isEmpty(err error) bool { return hasStatus(err, http.StatusRequestedRangeNotSatisfiable) }

// keepHead makes o the version that the first answer shows. What is cut off the head is fetched later.
func (o *Object) keepHead(a *answer) {
	defer a.body.Close() //nolint:errcheck // It was only read.
	o.version = a.version
	if a.start == 0 {
		o.Head, _ = io.ReadAll(io.LimitReader(a.body, min(HeadBytes, a.size)))
	}
}

// stallTimeout is how long a connection may carry nothing while it is waited for.
const stallTimeout = time.Minute

// tune fits a transport to many ranges in flight, each on a connection of its own.
func tune(t *http.Transport) *http.Transport {
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.IdleConnTimeout = 0, 128, stallTimeout/3
	t.DisableCompression = true // Offsets must count the bytes as they are stored.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: stallTimeout / 3}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
	return t
}

// A watchedConn fails when it stalls. A limit on the whole request would fail slow lines too.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(data []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(data)
}

func (c watchedConn) Write(data []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func hasStatus(err error, statuses ...int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && slices.Contains(statuses, f.status)
}
