package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	usualAttempts = 10
	// Waits double from the first to the longest, so ten attempts take about seven seconds.
	firstWait, longestWait = 50 * time.Millisecond, 2 * time.Second
	// longestAskedWait bounds what a Retry-After header gets.
	longestAskedWait = 30 * time.Second
	// mostTimeouts ends the attempts early, as each has taken long.
	mostTimeouts = 3
)

// A failure is an error that is fit to show. It wraps nothing, so that no reader
// takes a cut connection for the end of the data.
type failure struct {
	text string
	// status is that of the answer, if there was one.
	status             int
	transient, timeout bool
	// wait is how long the server asked to be left alone.
	wait time.Duration
}

func (f *failure) Error() string { return f.text }

func (f *failure) Is(target error) bool {
	return target == fs.ErrNotExist && f.status == http.StatusNotFound ||
		target == fs.ErrPermission && (f.status == http.StatusUnauthorized || f.status == http.StatusForbidden)
}

// refusal describes an answer that is no success. details and hint may be empty.
func refusal(response *http.Response, details, hint string) *failure {
	status := response.StatusCode
	f := &failure{text: fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)), status: status}
	f.transient = slices.Contains([]int{408, 429, 500, 502, 503, 504}, status)
	if details != "" {
		f.text += " (" + scrub(details) + ")"
	}
	if hint != "" {
		f.text += "; " + hint
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		f.wait = min(time.Duration(seconds)*time.Second, longestAskedWait)
	}
	return f
}

// describe turns an error of the network into a failure.
func describe(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if inURL, ok := errors.AsType[*url.Error](err); ok {
		err = inURL.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	name, _ := errors.AsType[*net.DNSError](err)
	slow, _ := errors.AsType[net.Error](err)
	switch {
	case untrusted, errors.Is(err, http.ErrSchemeMismatch), name != nil && name.IsNotFound:
		return &failure{text: scrub(err.Error()) + "; check the address"}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return &failure{text: "the connection was cut", transient: true}
	}
	return &failure{text: scrub(err.Error()), transient: true, timeout: slow != nil && slow.Timeout()}
}

// scrub takes user info and queries out of any URL in the text of another's error.
func scrub(text string) string {
	return regexp.MustCompile(`\?[^\s"]+`).ReplaceAllString(userInfo().ReplaceAllString(text, "://"), "")
}

// retry calls try until it succeeds, fails for good, or has been called attempts times.
func retry(ctx context.Context, attempts int, try func() error) error {
	timeouts, wait := 0, firstWait
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil {
			return nil
		}
		f := describe(err)
		if f.timeout {
			timeouts++
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !f.transient:
			return f
		case attempt >= attempts || timeouts == mostTimeouts:
			return &failure{text: fmt.Sprintf("%s, at attempt %d; check the address, or try again later", f.text, attempt), status: f.status}
		}
		select {
		case <-time.After(max(f.wait, wait/2+rand.N(wait/2))):
			wait = min(2*wait, longestWait)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
