package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/zeebo/xxh3"
)

var httpClient = sync.OnceValue(func() *http.Client {
	const mostRedirects = 10
	return &http.Client{Transport: tune(&http.Transport{Proxy: http.ProxyFromEnvironment}), CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer") // It would tell the next host the query.
		if len(earlier) > mostRedirects || next.URL.Scheme != "http" && next.URL.Scheme != "https" {
			return &failure{text: "the server's redirects do not lead to a file; check the address"}
		}
		return nil
	}}
})

// OpenURL returns a file as an object, or as a stream if its server cannot
// give ranges or does not tell one version from another. The stream ends with ctx.
func OpenURL(ctx context.Context, address string) (*Object, io.ReadCloser, error) {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
		return nil, nil, &failure{text: "it is not a valid URL; write signs such as % and / in a name or a password as %25 and %2F"}
	}
	o := &Object{attempts: usualAttempts, get: func(ctx context.Context, bytes string) (*answer, error) { return get(ctx, address, bytes) }}
	var first *answer
	err := retry(ctx, o.attempts, func() (err error) {
		first, err = o.get(ctx, rangeHeader(0, HeadBytes))
		return err
	})
	switch {
	case isEmpty(err):
		return nil, newStream(ctx, address, nil), nil
	case err != nil:
		return nil, nil, err
	case first.partial && first.size >= 0 && (first.etag != "" || first.modified != "" || first.size <= HeadBytes):
		o.keepHead(first)
		return o, nil, nil
	case first.partial:
		_ = first.body.Close() // The stream asks again, for the whole.
		return nil, newStream(ctx, address, nil), nil
	}
	return nil, newStream(ctx, address, first), nil
}

// get asks for the bytes of a Range header, or for all if that is empty.
func get(ctx context.Context, address, bytes string) (*answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "swivel")
	request.Header.Set("Accept-Encoding", "identity")
	if bytes != "" {
		request.Header.Set("Range", bytes)
	}
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, err
	}
	a := &answer{body: response.Body, version: version{etag: response.Header.Get("ETag"), modified: response.Header.Get("Last-Modified")}}
	contentRange, hint := response.Header.Get("Content-Range"), ""
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		a.place("", response.ContentLength)
		return a, nil
	case status == http.StatusPartialContent && bytes != "" && contentRange != "":
		a.place(contentRange, -1)
		return a, nil
	case status == http.StatusNotFound:
		hint = "check the address"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		hint = "check the user and password in the URL, or get a new link if it has expired"
	}
	_ = response.Body.Close() // The status says all that is shown.
	return nil, refusal(response, "", hint)
}

// A stream is a file that comes only from its start. After a cut it is fetched
// again, and goes on if the bytes up to the cut are the same.
type stream struct {
	ctx     context.Context
	cancel  context.CancelFunc
	address string
	// current is nil after a cut. version is that of the first answer.
	current *answer
	version *version
	// read counts the bytes given out, and sum hashes them.
	read int64
	sum  *xxh3.Hasher
}

func newStream(ctx context.Context, address string, first *answer) *stream {
	s := &stream{address: address, sum: xxh3.New()}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if first != nil {
		s.current, s.version = first, &first.version
		context.AfterFunc(s.ctx, func() { _ = first.body.Close() }) // It was asked for under the outer context.
	}
	return s
}

func (s *stream) Read(data []byte) (n int, err error) {
	ended := false
	err = retry(s.ctx, usualAttempts, func() (err error) {
		if s.current == nil {
			if err := s.resume(); err != nil {
				return err
			}
		}
		n, err = s.current.body.Read(data)
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			_ = s.current.body.Close() // It has failed already.
			s.current = nil
		}
		if n > 0 || ended {
			return nil
		}
		return err
	})
	s.read += int64(n)
	_, _ = s.sum.Write(data[:n]) // A hash never fails.
	if ended {
		return n, io.EOF
	}
	return n, err
}

func (s *stream) resume() error {
	a, err := get(s.ctx, s.address, "")
	if err != nil {
		return err
	}
	if s.version == nil {
		s.version = &a.version
	}
	again := xxh3.New()
	_, err = io.CopyN(again, a.body, s.read)
	if errors.Is(err, io.EOF) || a.version != *s.version || err == nil && again.Sum64() != s.sum.Sum64() {
		err = ErrChanged
	}
	if err != nil {
		_ = a.body.Close() // It was only read.
		return err
	}
	s.current = a
	return nil
}

// Close ends a Read that is waiting.
func (s *stream) Close() error {
	s.cancel()
	return nil
}
