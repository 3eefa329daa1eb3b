package loopback

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// A Fault is what a Proxy does to a request.
type Fault int

// The faults.
const (
	None Fault = iota
	// Busy answers 503, and Denied 403, in the server's place.
	Busy
	Denied
	// CutRequest closes the connection before the server is asked, and CutAnswer after.
	CutRequest
	CutAnswer
	// CutBody closes it halfway through the answer's body.
	CutBody
)

// A Proxy stands for the network before a server.
type Proxy struct {
	*httptest.Server
	// Requests counts those that came, and Bytes the bodies of their answers.
	Requests, Bytes atomic.Int64
	// MostAtOnce is the most requests that were in flight together.
	MostAtOnce atomic.Int64

	target    string
	delay     time.Duration
	transport *http.Transport
	inFlight  atomic.Int64
	choose    atomic.Pointer[func(*http.Request) Fault]
}

// NewProxy returns a proxy that holds each request for delay, and passes it to the server at the URL target.
func NewProxy(target string, delay time.Duration) *Proxy {
	p := &Proxy{target: strings.TrimPrefix(target, "http://"), delay: delay, transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}}
	p.SetFaults(func(*http.Request) Fault { return None })
	p.Server = httptest.NewServer(p)
	return p
}

// SetFaults has choose called for each later request, from many goroutines.
func (p *Proxy) SetFaults(choose func(*http.Request) Fault) { p.choose.Store(&choose) }

// Close ends the proxy and all its connections.
func (p *Proxy) Close() {
	p.CloseClientConnections()
	p.Server.Close()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Requests.Add(1)
	now := p.inFlight.Add(1)
	defer p.inFlight.Add(-1)
	for most := p.MostAtOnce.Load(); now > most && !p.MostAtOnce.CompareAndSwap(most, now); {
		most = p.MostAtOnce.Load()
	}
	time.Sleep(p.delay)
	fault := (*p.choose.Load())(r)
	switch fault {
	case Busy:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case Denied:
		w.WriteHeader(http.StatusForbidden)
		return
	case CutRequest:
		panic(http.ErrAbortHandler)
	}
	// The Host header stays, as it is signed.
	onward := r.Clone(r.Context())
	onward.URL.Scheme, onward.URL.Host, onward.RequestURI = "http", p.target, ""
	response, err := p.transport.RoundTrip(onward)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	if fault == CutAnswer {
		_, _ = io.Copy(io.Discard, response.Body) // The server is to finish its work.
		panic(http.ErrAbortHandler)
	}
	for name, values := range response.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(response.StatusCode)
	body := io.Reader(response.Body)
	if fault == CutBody {
		body = io.LimitReader(body, max(response.ContentLength/2, 20))
	}
	n, err := io.Copy(w, body)
	p.Bytes.Add(n)
	if err != nil || fault == CutBody {
		_ = http.NewResponseController(w).Flush() // The client may be gone.
		panic(http.ErrAbortHandler)
	}
}
